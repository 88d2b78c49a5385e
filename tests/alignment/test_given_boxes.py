"""What the detector adds to boxes that a person gave."""

from dataclasses import replace

import numpy as np
import pytest

import sparc_core as sparc
from sparc_core.alignment import pipeline as pipeline_module
from sparc_core.geometry.regions import mask_at
from sparc_core.perception.hub import ModelError
from sparc_core.records import Detection
from tests.commands import ROOM_BOXES, ROOM_FRAMES, ROOM_TRUTH


def opened(**options):
    return sparc.open(ROOM_FRAMES, boxes=ROOM_BOXES, annotations=ROOM_TRUTH, **options)


def sofa_of(pipeline):
    frame = next(iter(pipeline.dataset))
    return frame, next(each for each in pipeline.truth(frame) if each.category == "sofa")


@pytest.mark.parametrize("depth", ["sensor", "estimate"])
def test_a_box_gets_its_objects_mask_and_3d_box_and_is_otherwise_unchanged(depth):
    pipeline = opened(depth=depth)
    frame, truth = sofa_of(pipeline)
    found = pipeline.align_frame(frame).detections
    assert list(found) == pipeline.given_detections(frame)
    sofa = next(each for each in found if each.category == "sofa")
    assert sofa.box_3d.overlap(truth.pose, 0) > 0.4
    middle = frame.camera.project(truth.pose.center[None])
    assert mask_at(sofa.mask, middle / (frame.camera.width, frame.camera.height)).all()
    assert sofa.mask.mean() < 0.4


def test_what_the_detector_cannot_know_is_left_alone():
    pipeline = opened()
    frame, truth = sofa_of(pipeline)
    own_mask = np.ones((3, 4), bool)
    boxes = [
        Detection(truth.box, "sofa", mask=own_mask),
        Detection(truth.box, "piano"),
        Detection((0, 0, 12, 12), "sofa"),
    ]
    masked, piano, nothing = pipeline.align_frame(frame, boxes, "none").detections
    assert masked.mask is own_mask and masked.box_3d
    assert piano.mask is not None and piano.box_3d is None
    assert nothing.mask is None and nothing.box_3d is None


def test_the_network_follows_the_mask():
    pipeline = opened()
    frame, _ = sofa_of(pipeline)
    sofa = next(b for b in pipeline.observe(frame).detections if b.category == "sofa")
    on_object = []
    for mask in (sofa.mask, ~sofa.mask):
        views = pipeline.aligner.views(frame, [replace(sofa, mask=mask)], frame.depth())
        on_object.append(pipeline.aligner.runner.search(views, 0)[0].result.on_object.mean())
    assert on_object[0] > on_object[1] + 0.02


def test_without_the_encoder_boxes_are_aligned_alone_after_one_warning(monkeypatch, caplog):
    tries = []

    def offline(*arguments):
        tries.append(arguments)
        raise ModelError("cannot be downloaded")

    monkeypatch.setattr(pipeline_module, "open_detector", offline)
    alone = sparc.align(opened(boxes_alone=True))
    assert not tries
    assert sparc.align(opened()).predictions.frames == alone.predictions.frames
    assert len(tries) == caplog.text.count("cannot be downloaded") == 1
