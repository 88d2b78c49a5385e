"""All that the built-in detector saw in one frame, to list or to point at. NumPy only."""

from dataclasses import dataclass

import cv2
import numpy as np

from sparc_core.geometry import Array, Box, Camera, Pose
from sparc_core.geometry.regions import box_iou
from sparc_core.records import Detection

_MASK_PIXELS = 4  # of a detection's mask, along the side of a cell
_LEAST_COVER = 0.35  # an object must cover this share of the cell under the pointer
# Added to every score, so that of two low-scored objects the one that covers more of the cell wins.
_POINTING_BONUS = 0.05
_LEAST_MATCH = 0.5  # the IoU at which a given box and a candidate's are of one object
_OTHER_CLASS_WEIGHT = 0.8  # scales that IoU for a candidate of another class


@dataclass(frozen=True, eq=False)
class FrameSegmentation:
    """N candidate objects, best first."""

    camera: Camera
    covers: Array  # (N, rows, columns): the share of each cell that the object covers
    boxes: Array  # (N, 4), in pixels
    categories: tuple[str, ...]
    scores: Array  # (N,): the chance that it is furniture of that class, in about that box
    objectness: Array  # (N,): from 0 to 1, how surely it is one whole thing, of any kind
    boxes_3d: Pose | None  # (N,), in the camera; None without depth

    def detections(self, least_score: float) -> list[Detection]:
        """Best first, with `box_id`s from 1."""
        count = np.count_nonzero(self.scores >= least_score)
        return [self.detection(index, index + 1) for index in range(count)]

    def at(self, pixel: tuple[float, float]) -> Detection | None:
        """The object at (x, y), however low its score. None on a bare wall or floor."""
        x, y = pixel[0] / self.camera.width, pixel[1] / self.camera.height
        if not (0 <= x < 1 and 0 <= y < 1 and len(self.scores)):
            return None
        rows, columns = self.covers.shape[1:]
        cover = self.covers[:, int(y * rows), int(x * columns)]
        claims = (cover >= _LEAST_COVER) * cover * (self.scores + _POINTING_BONUS)
        return self.detection(int(claims.argmax())) if claims.any() else None

    def in_box(self, box: Box, category: str) -> Detection | None:
        """The object whose own box is most like this one, however low its score."""
        matches = [
            box_iou(box, own) * (1 if its_category == category else _OTHER_CLASS_WEIGHT)
            for own, its_category in zip(self.boxes.tolist(), self.categories, strict=True)
        ]
        if max(matches, default=0) < _LEAST_MATCH:
            return None
        return self.detection(int(np.argmax(matches)))

    def detection(self, index: int, box_id: int | None = None) -> Detection:
        cover = cv2.resize(self.covers[index], None, fx=_MASK_PIXELS, fy=_MASK_PIXELS)
        return Detection(
            tuple(self.boxes[index]),
            self.categories[index],
            box_id,
            score=float(self.scores[index]),
            mask=cover >= 0.5 * cover.max(),
            certain=False,
            box_3d=self.boxes_3d and self.boxes_3d[index],
        )
