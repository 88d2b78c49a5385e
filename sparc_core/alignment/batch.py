"""Aligning a whole data set, past frames that cannot be read."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from sparc_core.alignment.observation import FrameResult
from sparc_core.alignment.pipeline import Pipeline
from sparc_core.alignment.scene.builder import SceneBuilder
from sparc_core.alignment.streaming import Outcome, aligned_frames, attempt
from sparc_core.datasets.frame import Frame
from sparc_core.datasets.photos import PhotoFrame
from sparc_core.errors import InputError
from sparc_core.progress import tracked
from sparc_core.records import PosedObject, Predictions

log = logging.getLogger(__name__)


@dataclass
class FinishedPart:
    """The results of one unit of work: a frame, or a scene."""

    name: str
    frames: dict[str, list[PosedObject]]
    skipped: dict[str, str]  # frame name: why
    depth: str  # as in `Provenance`


AlignFrames = Callable[[Pipeline, Sequence[Frame]], Iterable[Outcome]]


def align_dataset(pipeline: Pipeline, scene: bool = False) -> Predictions:
    """Every frame alone or, with `scene`, each scene's views together."""
    return joined(pipeline, align_parts(pipeline, part_names(pipeline, scene), scene), scene)


def part_names(pipeline: Pipeline, scene: bool) -> Sequence[str]:
    return pipeline.dataset.scenes if scene else [frame.name for frame in pipeline.dataset]


def align_parts(
    pipeline: Pipeline,
    names: Sequence[str],
    scene: bool,
    align_keyframes: AlignFrames = aligned_frames,
) -> Iterator[FinishedPart]:
    """Each part as it is finished. An `align_keyframes` of your own can remember their results."""
    if scene:
        for name in tracked(names, "Aligning"):
            frames = pipeline.keyframes(name)
            outcomes = zip(tracked(frames, name), align_keyframes(pipeline, frames), strict=True)
            yield _finished(pipeline, name, outcomes, SceneBuilder(pipeline.aligner))
    else:
        frames = [pipeline.frame(name) for name in names]
        for pair in zip(tracked(frames, "Aligning"), aligned_frames(pipeline, frames), strict=True):
            yield _finished(pipeline, pair[0].name, [pair])


def _finished(
    pipeline: Pipeline,
    name: str,
    outcomes: Iterable[tuple[Frame, Outcome]],
    builder: SceneBuilder | None = None,
) -> FinishedPart:
    results, skipped = list[FrameResult](), {}
    for frame, outcome in outcomes:
        is_unposed = attempt(lambda f: builder is not None and f.scene_from_camera is None, frame)
        if isinstance(is_unposed, InputError):
            outcome = is_unposed
        if isinstance(outcome, InputError):
            skipped[frame.name] = str(outcome)
            continue
        if outcome.detections:
            _log_caveats(frame, outcome, bool(is_unposed))
        if builder is None:
            results.append(outcome)
        else:
            builder.add(frame, outcome)
    results = results if builder is None else builder.finish()
    objects = {each.frame: [a.result for a in each.alignments if a] for each in results}
    return FinishedPart(name, objects, skipped, pipeline.depth_source.description)


def joined(pipeline: Pipeline, parts: Iterable[FinishedPart], scene: bool) -> Predictions:
    """If nothing could be aligned, the first skipped frame's cause is raised."""
    predictions, kinds = Predictions(), set()
    for part in parts:
        predictions.frames |= part.frames
        predictions.skipped |= part.skipped
        kinds |= set(part.depth.split(" and ")) - {"none"}
    if predictions.skipped and not any(predictions.frames.values()):
        raise InputError(next(iter(predictions.skipped.values())))
    depth = " and ".join(sorted(kinds)) or "none"
    return replace(predictions, provenance=replace(pipeline.provenance(scene), depth=depth))


def _log_caveats(frame: Frame, result: FrameResult, is_unposed: bool) -> None:
    if is_unposed:
        log.warning("%s: has no camera pose, and is aligned alone", frame.name)
    if isinstance(frame, PhotoFrame) and frame.intrinsics_source == "guess":
        focal = frame.camera.fx
        log.warning("%s: guessed a focal length of %.0f px; see `intrinsics`", frame.name, focal)
    for detection, alignment in zip(result.detections, result.alignments, strict=True):
        if alignment is None and detection.certain:
            where = f"{frame.name}: the {detection.category} at {detection.box}"
            log.warning("%s is left out: it is off the image, or has no depth", where)
