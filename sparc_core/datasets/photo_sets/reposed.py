"""Wrappers that give a frame, or a data set's frames, other camera poses."""

import threading
from abc import abstractmethod
from collections.abc import Sequence

from sparc_core.datasets.frame import Dataset, DepthMap, Frame
from sparc_core.datasets.wrapped import WrappedFrame
from sparc_core.geometry import Camera
from sparc_core.geometry.image_turn import ImageTurn


class ReposedFrame(WrappedFrame[Frame]):
    """A subclass gives the pose and the up direction."""

    @property
    def camera(self) -> Camera:
        return self.stored.camera

    def depth(self) -> DepthMap | None:
        return self.stored.depth()

    @property
    def upright_turn(self) -> ImageTurn:
        return self.stored.upright_turn


class ReposedDataset(Dataset):
    """A scene's frames are replaced when they are first asked for. Safe to share by threads."""

    def __init__(self, stored: Dataset) -> None:
        self.path, self.layout, self.stored = stored.path, stored.layout, stored
        self._frames: dict[str, dict[str, Frame]] = {}
        self._lock = threading.Lock()

    @abstractmethod
    def _reposed(self, frames: Sequence[Frame]) -> Sequence[Frame]:
        """Those frames of a scene that change, under the same names."""

    @property
    def scenes(self) -> Sequence[str]:
        return self.stored.scenes

    def frames(self, scene: str) -> Sequence[Frame]:
        return list(self._by_name(scene).values())

    def stored_frames(self, scene: str) -> Sequence[Frame]:
        return self.stored.stored_frames(scene)

    def notes(self, scene: str) -> list[str]:
        return self.stored.notes(scene)

    def find(self, name: str) -> Frame | None:
        frame = self.stored.find(name)
        return frame and self._by_name(frame.scene)[frame.name]

    def _by_name(self, scene: str) -> dict[str, Frame]:
        with self._lock:
            if scene not in self._frames:
                frames = self.stored.frames(scene)
                self._frames[scene] = {f.name: f for f in (*frames, *self._reposed(frames))}
            return self._frames[scene]
