"""Aligning a series of frames, while another thread reads and searches the next ones."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from threadpoolctl import threadpool_limits

from sparc_core.alignment.observation import FrameResult, Observation
from sparc_core.alignment.pipeline import Pipeline
from sparc_core.datasets.frame import Frame
from sparc_core.errors import InputError
from sparc_core.perception.hub import ModelError

BOXES_IN_A_FRAME = 16  # more than most frames have
FRAMES_AHEAD = 2

Outcome = FrameResult | InputError
"""A frame's result, or why it has none."""
Given = TypeVar("Given")
Made = TypeVar("Made")


def attempt(work: Callable[[Given], Made], given: Given) -> Made | InputError:
    """Bad input is returned. A `ModelError` is raised, since every other frame would fail too."""
    try:
        return work(given)
    except ModelError:
        raise
    except InputError as error:
        return error


def aligned_frames(pipeline: Pipeline, frames: Iterable[Frame]) -> Iterator[Outcome]:
    """In order. As many frames are aligned at once as fill a batch: on a CPU, that is one."""
    at_once = max(1, pipeline.aligner.runner.boxes_at_once // BOXES_IN_A_FRAME)
    observed = _observed_ahead(pipeline, iter(frames))
    # NumPy's matrices here are small, and its idle threads would spin on the networks' cores.
    with threadpool_limits(1, user_api="blas"):
        while batch := list(islice(observed, at_once)):
            yield from _aligned(pipeline, batch)


def _observed_ahead(
    pipeline: Pipeline, frames: Iterator[Frame]
) -> Iterator[Observation | InputError]:
    # The first frame may download a model. In this thread, Ctrl+C can stop that.
    yield from (attempt(pipeline.observe, frame) for frame in islice(frames, 1))
    with ThreadPoolExecutor(max_workers=1) as thread:
        waiting = deque[Future[Observation | InputError]]()
        for frame in frames:
            waiting.append(thread.submit(attempt, pipeline.observe, frame))
            if len(waiting) > FRAMES_AHEAD:
                yield waiting.popleft().result()
        yield from (each.result() for each in waiting)


def _aligned(pipeline: Pipeline, batch: Sequence[Observation | InputError]) -> list[Outcome]:
    usable = [each for each in batch if isinstance(each, Observation)]
    results = attempt(pipeline.align_observed, usable)
    if not isinstance(results, InputError):
        return [results.pop(0) if isinstance(each, Observation) else each for each in batch]
    if len(batch) == 1:
        return [results]
    return [_aligned(pipeline, [each])[0] for each in batch]  # to find the frame at fault
