"""The 9-DoF pose of an object's box."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sparc_core.geometry.rotation import Array, matrix_from_wxyz, turn, wxyz_from_matrix
from sparc_core.geometry.transform import Rigid, affine_matrix

UNIT_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
BOX_GRID = (np.indices((5, 5, 5)).reshape(3, -1).T - 2) / 4.4
"""Points throughout the unit box."""


@dataclass(frozen=True, eq=False)
class Pose:
    """Centre, rotation and size, with +Y up and the front toward −Z; batched over leading axes.

    The quaternion is kept as given, so that a pose read from a file is written back unchanged.
    """

    center: Array  # (..., 3)
    wxyz: Array  # (..., 4)
    size: Array  # (..., 3)

    @classmethod
    def from_wxyz(cls, center: ArrayLike, wxyz: ArrayLike, size: ArrayLike) -> "Pose":
        return cls(np.array(center, float), np.array(wxyz, float), np.array(size, float))

    @classmethod
    def from_rotation(cls, center: ArrayLike, rotation: ArrayLike, size: ArrayLike) -> "Pose":
        return cls.from_wxyz(center, wxyz_from_matrix(rotation), size)

    @classmethod
    def stack(cls, poses: Sequence["Pose"]) -> "Pose":
        return cls.from_wxyz(
            [pose.center for pose in poses],
            [pose.wxyz for pose in poses],
            [pose.size for pose in poses],
        )

    @cached_property
    def rotation(self) -> Array:
        return matrix_from_wxyz(self.wxyz)

    @property
    def matrix(self) -> Array:
        """The 4×4 matrix that takes the unit box, [−0.5, 0.5]³, to this pose."""
        return affine_matrix(self.rotation * self.size[..., None, :], self.center)

    @property
    def corners(self) -> Array:
        return self.place(UNIT_CORNERS)

    def place(self, unit_points: Array) -> Array:
        """(..., N, 3) points of the unit box, at this pose."""
        scaled = unit_points * self.size[..., None, :]
        return scaled @ self.rotation.swapaxes(-1, -2) + self.center[..., None, :]

    def to_unit(self, points: Array) -> Array:
        """The inverse of `place`: normalised object coordinates."""
        return (points - self.center[..., None, :]) @ self.rotation / self.size[..., None, :]

    def holds(self, points: Array, margin: float = 0) -> Array:
        """Which of the (..., N, 3) points lie in the box, grown by `margin` metres."""
        excess = np.abs(self.to_unit(points)) - margin / self.size[..., None, :]
        return excess.max(axis=-1) <= 0.5

    def overlap(self, other: "Pose", margin: float) -> float:
        """About the share of the smaller box that lies in the other, grown by `margin` metres."""
        if np.linalg.norm(self.center - other.center) > max(*self.size, *other.size):
            return 0.0
        pairs = (self, other), (other, self)
        return max(float(a.holds(b.place(BOX_GRID), margin).mean()) for a, b in pairs)

    def transformed(self, new_from_old: Rigid) -> "Pose":
        center, rotation = new_from_old.apply(self.center), new_from_old.rotation @ self.rotation
        return Pose.from_rotation(center, rotation, np.broadcast_to(self.size, center.shape))

    def quarter_turned(self, quarters: int) -> "Pose":
        """The model faces another way inside the same box, so the box still fits the furniture."""
        rotation = self.rotation @ turn((0, 1, 0), quarters * np.pi / 2)
        size = self.size[..., ::-1] if quarters % 2 else self.size
        return Pose.from_rotation(self.center, rotation, size)

    def __getitem__(self, index: Any) -> "Pose":
        return Pose(self.center[index], self.wxyz[index], self.size[index])

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Pose)
            and np.array_equal(self.center, other.center)
            and np.array_equal(self.wxyz, other.wxyz)
            and np.array_equal(self.size, other.size)
        )
