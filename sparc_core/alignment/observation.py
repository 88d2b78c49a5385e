"""What the pipeline is told about one frame, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from sparc_core.alignment.trace import Alignment
from sparc_core.datasets.frame import DepthMap, Frame
from sparc_core.records import Detection


@dataclass(frozen=True)
class FrameSettings:
    """A person's choices for one frame. None leaves a choice to the pipeline."""

    depth: Literal["sensor", "estimate"] | None = None
    focal_length: float | None = None  # of a photo, in pixels
    median_depth: float | None = None  # in metres; it fixes the scale of estimated depth

    def applied_to(self, frame: Frame) -> Frame:
        return frame.with_focal_length(self.focal_length)


class Observation(NamedTuple):
    """All that is known of a frame before its boxes are aligned."""

    frame: Frame
    detections: Sequence[Detection]
    depth: DepthMap | None  # it may be None without detections


@dataclass(frozen=True, eq=False)
class FrameResult:
    """A frame's alignments. It names its frame, so that it can pass between processes."""

    frame: str
    detections: Sequence[Detection]
    depth: DepthMap | None  # that was aligned against; it may be None without detections
    alignments: Sequence[Alignment | None]  # None where a box is off the image or has no depth


def median_depth(depth: DepthMap) -> float:
    """In metres. A map with no known depth counts as one metre."""
    known = depth.metres[depth.metres > 0]
    return float(np.median(known)) if known.size else 1.0
