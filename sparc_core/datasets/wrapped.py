"""A frame that changes some facts of another, and passes its colour image on."""

from typing import Generic, TypeVar

from sparc_core.datasets.frame import Frame
from sparc_core.geometry import Array

Stored = TypeVar("Stored", bound=Frame)


class WrappedFrame(Frame, Generic[Stored]):
    def __init__(self, stored: Stored) -> None:
        self.name, self.scene, self.stored = stored.name, stored.scene, stored

    def color(self) -> Array:
        return self.stored.color()

    @property
    def has_color(self) -> bool:
        return self.stored.has_color

    @property
    def has_depth(self) -> bool:
        return self.stored.has_depth
