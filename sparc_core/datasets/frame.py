"""Frames and data sets, whatever their layout. Nothing is read until it is asked for."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from sparc_core.geometry import Array, Camera, Rigid
from sparc_core.geometry.camera import NEAREST
from sparc_core.geometry.image_turn import ImageTurn

DepthKind = Literal["sensor", "sparse", "estimate", "anchored"]
Z_UP = np.array([0.0, 0.0, 1.0])
Z_UP.flags.writeable = False


@dataclass(frozen=True, eq=False)
class DepthMap:
    """Z-depth of the same view as the colour image, at a resolution of its own."""

    metres: Array  # (H, W) float32; 0 where unknown
    camera: Camera
    # "sparse" is filled in between a few measured points. "estimate" has the right shape but an
    # uncertain scale; "anchored" is an estimate whose scale is settled: by a true length, by the
    # frame's objects, or by a depth network that has already judged it from them.
    source: DepthKind = "sensor"
    normals: Array | None = None  # (H, W, 3), facing the camera; else derived from the depth
    uncertainty: Array | None = None  # (H, W) standard deviation in metres
    scale_spread: float = 0.5  # of an "estimate": the standard deviation of its scale's log

    def at(self, points: Array) -> Array:
        """The depth at the pixel of each (..., 3) point in the camera; 0 if unknown or unseen."""
        cells, is_seen = self._cells(points)
        return self.metres[cells] * is_seen

    def normals_at(self, points: Array) -> Array:
        assert self.normals is not None
        return self.normals[self._cells(points)[0]]

    def sees_past(self, points: Array, margin: float) -> Array:
        """Which points are in empty space, with a surface at least `margin` metres behind."""
        return self.at(points) > np.maximum(points[..., 2], 0) + margin

    def turned(self, turn: ImageTurn) -> "DepthMap":
        if not turn:
            return self
        normals = None if self.normals is None else self.normals @ turn.transform.rotation.T
        return replace(
            self,
            metres=turn.image(self.metres),
            camera=turn.camera(self.camera),
            normals=None if normals is None else turn.image(normals.astype(np.float32)),
            uncertainty=None if self.uncertainty is None else turn.image(self.uncertainty),
        )

    def _cells(self, points: Array) -> tuple[tuple[Array, Array], Array]:
        """The nearest rows and columns, and whether each point is in the image.

        One axis at a time, which is three times as fast as `Camera.project` and `Camera.sees`.
        """
        camera, depth = self.camera, np.maximum(points[..., 2], NEAREST)
        row = np.rint(points[..., 1] / depth * camera.fy + camera.cy)
        column = np.rint(points[..., 0] / depth * camera.fx + camera.cx)
        near_row, near_column = row.clip(0, camera.height - 1), column.clip(0, camera.width - 1)
        is_seen = (points[..., 2] > NEAREST) & (row == near_row) & (column == near_column)
        return (near_row.astype(int), near_column.astype(int)), is_seen


class Frame(ABC):
    """One image. Its members raise `InputError` where a file is bad."""

    name: str  # the colour image's path, relative to the path that was opened, with "/"
    scene: str

    @property
    @abstractmethod
    def camera(self) -> Camera:
        """The colour image's intrinsics."""

    @property
    @abstractmethod
    def scene_from_camera(self) -> Rigid | None:
        """Into the capture's own world. None where there is no pose, or tracking was lost.

        Raises `InputError` where the poses contradict the depth.
        """

    @abstractmethod
    def color(self) -> Array:
        """(H, W, 3) uint8 RGB."""

    @abstractmethod
    def depth(self) -> DepthMap | None:
        """The depth stored with the frame, if any."""

    @property
    def has_color(self) -> bool:
        """False where the colour is missing, and `color` gives a picture of the depth."""
        return True

    @property
    def has_depth(self) -> bool:
        return self.depth() is not None

    @property
    def scene_up(self) -> Array:
        """The unit vector that points up in the capture's own world."""
        return Z_UP

    @property
    def upright_turn(self) -> ImageTurn:
        """The turn that stands the stored image upright."""
        return ImageTurn()

    @cached_property
    def upright(self) -> "Frame":
        """The frame as networks and people should see it. Results refer to the stored one."""
        return _UprightFrame(self) if self.upright_turn else self

    def with_focal_length(self, pixels: float | None) -> "Frame":
        """A photo with a focal length that a person has set. A calibrated frame keeps its own."""
        return self


class StoredFrame(Frame):
    """A frame exactly as its recorder stored it, before any check."""

    @property
    def stored_pose(self) -> Rigid | None:
        """In the layout's own convention, which `scene_from_camera` has already converted."""
        return self.scene_from_camera

    @abstractmethod
    def depth_units(self) -> float:
        """The units per metre that its depth is read in."""

    @abstractmethod
    def intrinsics_file(self, kind: str) -> str:
        """Where the "color" or "depth" intrinsics come from, for messages."""


class _UprightFrame(Frame):
    def __init__(self, stored: Frame) -> None:
        self.name, self.scene = stored.name, stored.scene
        self._stored, self._turn = stored, stored.upright_turn

    @property
    def camera(self) -> Camera:
        return self._turn.camera(self._stored.camera)

    @property
    def scene_from_camera(self) -> Rigid | None:
        pose = self._stored.scene_from_camera
        return pose and pose @ self._turn.inverse().transform

    @property
    def scene_up(self) -> Array:
        return self._stored.scene_up

    def color(self) -> Array:
        return self._turn.image(self._stored.color())

    def depth(self) -> DepthMap | None:
        depth = self._stored.depth()
        return depth and depth.turned(self._turn)


class Dataset(ABC):
    """Scenes of frames. A scene's frames are listed when first asked for."""

    path: Path
    layout: str

    @property
    @abstractmethod
    def scenes(self) -> Sequence[str]: ...

    @abstractmethod
    def frames(self, scene: str) -> Sequence[Frame]:
        """In the order of their numbers."""

    def stored_frames(self, scene: str) -> Sequence[Frame]:
        """The frames before any check, which are quicker to count."""
        return self.frames(scene)

    def notes(self, scene: str) -> list[str]:
        """What the scene's reader assumed or left out."""
        return []

    @abstractmethod
    def find(self, name: str) -> Frame | None:
        """The frame that a boxes or predictions file means by `name`."""

    def __iter__(self) -> Iterator[Frame]:
        for scene in self.scenes:
            yield from self.frames(scene)


def split_frame_name(name: str) -> tuple[str, str]:
    """The scene that a frame's name gives, which may be empty, and its file name."""
    *folders, file_name = name.replace("\\", "/").split("/")
    return next((each for each in folders[::-1] if each not in ("color", ".")), ""), file_name
