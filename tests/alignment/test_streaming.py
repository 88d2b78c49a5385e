"""Frames in batches, as on a GPU, against the same frames one by one."""

from dataclasses import replace

import pytest

from sparc_core.alignment.pipeline import Pipeline
from sparc_core.alignment.streaming import BOXES_IN_A_FRAME, FRAMES_AHEAD, aligned_frames
from sparc_core.errors import InputError


def test_a_batch_gives_each_frame_its_own_result_or_fault():
    room = Pipeline()
    frames = list(room.dataset)
    boxes = {frame.name: room.detections(frame) for frame in frames}
    boxes[frames[1].name] = []
    boxes[frames[4].name] = [replace(boxes[frames[4].name][0], cad="03001627/absent")]
    pipeline = Pipeline(boxes=boxes)
    pipeline.aligner.runner.boxes_at_once = 3 * BOXES_IN_A_FRAME
    outcomes = list(aligned_frames(pipeline, frames))
    assert isinstance(outcomes.pop(4), InputError)
    for frame, outcome in zip(frames[:4] + frames[5:], outcomes, strict=True):
        assert outcome.frame == frame.name
        for batched, alone in zip(outcome.alignments, pipeline.align(frame), strict=True):
            assert batched.result.cad == alone.result.cad
            assert batched.result.pose.corners == pytest.approx(alone.result.pose.corners, abs=0.01)


def test_only_a_few_frames_are_read_ahead():
    pipeline = Pipeline()
    waiting = iter(10 * list(pipeline.dataset))
    outcomes = aligned_frames(pipeline, waiting)
    next(outcomes), next(outcomes)
    outcomes.close()
    assert len(list(waiting)) == 10 * len(list(pipeline.dataset)) - 2 - FRAMES_AHEAD
