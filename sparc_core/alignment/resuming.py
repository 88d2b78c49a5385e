"""Aligning a data set into a file: resumably, and across the processes of `torchrun`."""

import hashlib
import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

from sparc_core.alignment.batch import align_parts, joined, part_names
from sparc_core.alignment.journal import Journal
from sparc_core.alignment.observation import FrameResult
from sparc_core.alignment.pipeline import Pipeline
from sparc_core.alignment.streaming import Outcome, aligned_frames, attempt
from sparc_core.datasets.frame import Frame
from sparc_core.errors import InputError
from sparc_core.extras import require
from sparc_core.formats.predictions import write_predictions
from sparc_core.records import Predictions

log = logging.getLogger(__name__)


def align_to_file(pipeline: Pipeline, output: Path, scene: bool = False) -> Predictions | None:
    """Run it again to resume. Under `torchrun` the first process writes; the others give None."""
    pipeline.inputs.check(output)
    rank, processes = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
    group = _join_processes() if processes > 1 else None
    work = part_names(pipeline, scene)
    with Journal(output, _signature(pipeline, scene), rank) as journal:
        earlier, share = journal.read(), work[rank::processes]
        parts = [earlier[name] for name in share if name in earlier]
        if parts:
            log.warning("resuming: %d of %d were done", len(parts), len(share))
        left = [name for name in share if name not in earlier]
        for part in align_parts(pipeline, left, scene, partial(_remembered, journal)):
            parts.append(part)
            journal.add(part)
    if group:
        from accelerate.utils import gather_object

        parts = gather_object(parts)
        group.destroy_process_group()
    if rank:
        return None
    by_name = {part.name: part for part in parts}
    try:
        predictions = joined(pipeline, (by_name[name] for name in work), scene)
    except InputError:
        journal.discard()
        raise
    write_predictions(output, predictions)
    journal.discard()
    return predictions


def _remembered(journal: Journal, pipeline: Pipeline, frames: Sequence[Frame]) -> Iterator[Outcome]:
    """A scene's frames, from the journal as far as a stopped run got."""
    earlier = {frame.name: journal.take_frame(frame.name) for frame in frames}
    new = aligned_frames(pipeline, [frame for frame in frames if not earlier[frame.name]])
    for frame in frames:
        if result := earlier.pop(frame.name):
            yield attempt(partial(_with_depth, pipeline, frame), result)
            continue
        outcome = next(new)
        if isinstance(outcome, FrameResult):
            journal.add_frame(outcome)
        yield outcome


def _with_depth(pipeline: Pipeline, frame: Frame, result: FrameResult) -> FrameResult:
    if pipeline.has_given_boxes and not result.detections:
        return result
    return replace(result, depth=pipeline.depth(frame, result.detections))


def _join_processes() -> Any:
    require("train", "aligning in several processes")
    import torch
    from accelerate import PartialState

    # This also picks the process's GPU. One share of the work may end hours before another.
    return PartialState(cpu=not torch.cuda.is_available(), timeout=timedelta(days=1))


def _signature(pipeline: Pipeline, scene: bool) -> str:
    """Changes with the options, the weights, and the files that the options name."""
    options, aligner = pipeline.options, pipeline.aligner
    named = (Path(value) for value in vars(options).values() if isinstance(value, Path | str))
    stamps = [(path.resolve(), path.stat().st_mtime_ns) for path in filter(os.path.exists, named)]
    facts = (pipeline.dataset.path.resolve(), options, stamps, aligner.weights_name, scene)
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
