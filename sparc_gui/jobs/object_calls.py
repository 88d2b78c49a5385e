"""Calls of the worker process that weigh one object against all the frames that show it.

Objects are in their scene's frame.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

from sparc_core.alignment.pipeline import Pipeline
from sparc_core.alignment.scene.one_object import FrameBox, ObjectAligner
from sparc_core.alignment.trace import Hold
from sparc_core.annotation.proposals import Proposal
from sparc_core.geometry.regions import box_around_mask, box_iou
from sparc_core.perception.detection.detector import Segmenter
from sparc_core.perception.hub import ModelError
from sparc_core.records import Detection, PosedObject

MAX_BOXES = 8  # of one object, spread over the scan
SCORE_NOISE = 0.02  # an old pose is kept only if it scores better than the new one by more
MIN_OUTLINE_IOU = 0.75  # between an object's box and the detector's, for its masks to be used

NamedBoxes = Sequence[tuple[str, Detection]]
"""Each box after its frame's name."""


@dataclass(frozen=True)
class SceneQuery:
    start: PosedObject
    boxes: NamedBoxes  # at least one; with only one, the other frames are searched for the object
    hold: Hold
    choose_model: bool
    rival: PosedObject | None  # returned in place of the result, if it fits better


@lru_cache(1)
def object_aligner(pipeline: Pipeline) -> ObjectAligner:
    return ObjectAligner(pipeline)


def frames_to_encode(pipeline: Pipeline, query: SceneQuery) -> list[str]:
    """Those in which `refine_in_all_views` will want the detector's masks."""
    box, *others = _frame_boxes(pipeline, query.boxes)
    if others or not _is_outlined(pipeline, box):
        return []
    found = object_aligner(pipeline).other_boxes(box.frame, query.start, with_masks=False)
    return [each.frame.name for each in found]


def encode(pipeline: Pipeline, name: str) -> None:
    """The encoder keeps the features, which are most of a segmentation's cost."""
    frame = pipeline.frame(name)
    pipeline.segment(frame, pipeline.measured_depth(frame))


def refine_in_all_views(pipeline: Pipeline, query: SceneQuery) -> PosedObject:
    aligner, boxes = object_aligner(pipeline), _frame_boxes(pipeline, query.boxes)
    frame = boxes[0].frame
    if len(boxes) == 1:
        boxes += aligner.other_boxes(
            frame, query.start, with_masks=_is_outlined(pipeline, boxes[0])
        )
    posed = aligner.on_floor(
        frame, aligner.refine(query.start, boxes, query.hold, query.choose_model)
    )
    posed = replace(posed, pose=query.hold.applied(posed.pose, query.start.pose))
    if query.rival and _fits_better(aligner, query.rival, posed, boxes):
        return query.rival
    return posed


def on_floor(pipeline: Pipeline, proposal: Proposal) -> Proposal:
    """A proposal whose frame has no camera pose has no scene, and so stays as it is."""
    if proposal.frame is not None:
        return proposal
    frame = pipeline.frame(proposal.boxes[0][0])
    return replace(proposal, posed=object_aligner(pipeline).on_floor(frame, proposal.posed))


def with_better_pose(
    pipeline: Pipeline, proposal: Proposal, old_poses: Mapping[int, PosedObject]
) -> Proposal:
    """The proposal, or the pose that most of its boxes had, if that fits them better."""
    had = [old_poses[box.id] for _, box in proposal.boxes if box.id and box.id in old_poses]
    old = max(had, key=lambda posed: sum(each is posed for each in had), default=None)
    if old is None or old.category != proposal.posed.category:
        return proposal
    boxes = _frame_boxes(pipeline, proposal.boxes)
    if not _fits_better(object_aligner(pipeline), old, proposal.posed, boxes):
        return proposal
    return replace(proposal, posed=replace(old, object_id=proposal.posed.object_id))


def has_masks(pipeline: Pipeline) -> bool:
    with suppress(ModelError):
        return isinstance(pipeline.detector, Segmenter)
    return False


def _is_outlined(pipeline: Pipeline, box: FrameBox) -> bool:
    """Whether the detector sees the object as its box does.

    If it takes two neighbours for one here, its masks would join them in the other frames too.
    """
    if (mask := box.detection.mask) is not None:
        outline = box_around_mask(mask, box.frame.camera)
        is_own = not box.detection.certain or box_iou(outline, box.detection.box) > MIN_OUTLINE_IOU
        return is_own and has_masks(pipeline)
    frame, (x1, y1, x2, y2) = box.frame, box.detection.box
    masks = pipeline.segment(frame, pipeline.measured_depth(frame)) if has_masks(pipeline) else None
    found = masks.at(((x1 + x2) / 2, (y1 + y2) / 2)) if masks else None
    return found is not None and box_iou(found.box, box.detection.box) > MIN_OUTLINE_IOU


def _fits_better(
    aligner: ObjectAligner, old: PosedObject, new: PosedObject, boxes: Sequence[FrameBox]
) -> bool:
    return aligner.score(old, boxes) > aligner.score(new, boxes) + SCORE_NOISE


def _frame_boxes(pipeline: Pipeline, boxes: NamedBoxes) -> list[FrameBox]:
    some = boxes[:: (len(boxes) - 1) // MAX_BOXES + 1]
    return [FrameBox(pipeline.frame(name), detection) for name, detection in some]
