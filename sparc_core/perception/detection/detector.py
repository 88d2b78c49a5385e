"""What the pipeline needs of a detector, and how one is opened by name."""

from pathlib import Path
from typing import Protocol, runtime_checkable

from sparc_core.cad.classes import CATEGORIES
from sparc_core.datasets.frame import DepthMap, Frame
from sparc_core.extras import require
from sparc_core.geometry import Box
from sparc_core.perception.detection.config import BUILTIN
from sparc_core.records import Detection


class Detector(Protocol):
    """Finds furniture in one image."""

    @property
    def classes(self) -> tuple[str, ...]:
        """The classes that it can find."""

    def detect(self, frame: Frame, depth: DepthMap | None) -> list[Detection]:
        """The objects in an upright frame, best first, with `box_id`s from 1.

        `depth` is the frame's measured or estimated depth, as its `source` says; or None.
        """


class Segmentation(Protocol):
    """One frame's objects by pixel. It can be pickled, and needs only NumPy."""

    def at(self, pixel: tuple[float, float]) -> Detection | None:
        """The object at (x, y), however low its score. None on a bare wall or floor."""

    def in_box(self, box: Box, category: str) -> Detection | None:
        """The object whose own box is most like this one, however low its score."""


@runtime_checkable
class Segmenter(Protocol):
    """A detector that can also say what is under the pointer, as the built-in one can."""

    def segment(self, frame: Frame, depth: DepthMap | None) -> Segmentation:
        """Takes the same arguments as `Detector.detect`."""


def is_builtin_network(name: str) -> bool:
    """Whether `open_detector` gives the built-in detector, with the shipped or other weights."""
    return name == BUILTIN or name.lower().endswith(".safetensors") or Path(name).is_file()


def open_detector(name: str, device: str = "auto") -> Detector:
    """`name` is "builtin", a file from `sparc train-detector`, or a Hugging Face name or folder."""
    if is_builtin_network(name):
        from sparc_core.perception.detection.builtin import BuiltinDetector

        return BuiltinDetector(name, device)
    require("hub", f"the detector {name}")
    from sparc_core.perception.detection.hub import HubDetector

    return HubDetector(name, device)


def missing_classes(detector: Detector) -> tuple[str, ...]:
    """The built-in classes that a detector cannot find."""
    return tuple(name for name in CATEGORIES if name not in detector.classes)
