"""Running a detector on the upright frame, with results for the frame as it is stored."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from sparc_core.datasets.frame import DepthMap, Frame
from sparc_core.geometry import Camera
from sparc_core.geometry.image_turn import ImageTurn
from sparc_core.geometry.regions import box_iou
from sparc_core.perception.detection.detector import Detector, Segmentation, Segmenter
from sparc_core.records import Detection

# Overlaps of two 2D boxes.
SAME_BOX_IOU = 0.75  # a new box repeats a known one
SAME_OBJECT_IOU = 0.4  # a detector's box repeats a known one of its class


@dataclass(frozen=True)
class StoredSegmentation:
    """The `Segmentation` of an upright frame, for the frame as it is stored. It can be pickled."""

    upright: Segmentation
    turn: ImageTurn
    camera: Camera  # of the stored image

    def at(self, pixel: tuple[float, float]) -> Detection | None:
        x, y, _, _ = self.turn.box((*pixel, *pixel), self.camera)
        return self._stored(self.upright.at((x, y)))

    def completed(self, given: Detection, classes: Collection[str]) -> Detection:
        """With the mask of the object in its box and, for the detector's `classes`, its 3D box."""
        box = self.turn.box(given.box, self.camera)
        if (found := self._stored(self.upright.in_box(box, given.category))) is None:
            return given
        mask = found.mask if given.mask is None else given.mask
        return replace(given, mask=mask, box_3d=found.box_3d if given.category in classes else None)

    def _stored(self, found: Detection | None) -> Detection | None:
        return found and found.turned(self.turn.inverse(), self.turn.camera(self.camera))


def detect(detector: Detector, frame: Frame, depth: DepthMap | None) -> list[Detection]:
    if not frame.has_color:  # detectors see false objects in a picture of the depth
        return []
    turn, upright = frame.upright_turn, frame.upright
    found = detector.detect(upright, depth and depth.turned(turn))
    return [replace(each.turned(turn.inverse(), upright.camera), certain=False) for each in found]


def segment(segmenter: Segmenter, frame: Frame, depth: DepthMap | None) -> StoredSegmentation:
    turn = frame.upright_turn
    upright = segmenter.segment(frame.upright, depth and depth.turned(turn))
    return StoredSegmentation(upright, turn, frame.camera)


def not_among(found: Sequence[Detection], known: Sequence[Detection]) -> list[Detection]:
    return [new for new in found if not any(_repeats(new, old) for old in known)]


def _repeats(new: Detection, known: Detection) -> bool:
    is_rival = not new.certain and new.category == known.category
    return box_iou(new.box, known.box) > (SAME_OBJECT_IOU if is_rival else SAME_BOX_IOU)
