"""Which depth a frame gets."""

from sparc_core.datasets.frame import DepthMap, Frame
from sparc_core.errors import InputError
from sparc_core.options import DataOptions


class DepthSource:
    def __init__(self, options: DataOptions, device: str = "auto") -> None:
        self._options, self._device = options, device
        self.description = "sensor"

    def sensor(self, frame: Frame) -> DepthMap | None:
        return frame.depth()

    def depth(self, frame: Frame) -> DepthMap:
        depth = self.sensor(frame)
        if depth is None:
            raise InputError(f"{frame.name}: no sensor depth")
        return depth
