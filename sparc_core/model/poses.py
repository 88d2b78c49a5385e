"""Batches of poses as tensors, their updates, and the rotations that those need."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from sparc_core.geometry.rotation import CROSS

MIN_SIDE, MAX_SIDE = 0.02, 10.0  # of an object's box, in metres


class Poses(NamedTuple):
    """B poses, in the camera's frame."""

    center: Tensor  # (B, 3)
    rotation: Tensor  # (B, 3, 3)
    size: Tensor  # (B, 3)

    def to_unit(self, points: Tensor) -> Tensor:
        """(B, 3, N) points in the camera's frame, in each pose's unit box."""
        return self.rotation.mT @ (points - self.center[..., None]) / self.size[..., None]

    def take(self, index: Any) -> "Poses":
        return Poses(*(part[index] for part in self))

    def where(self, chosen: Tensor, others: "Poses") -> "Poses":
        """These poses in the `chosen` rows, and `others` in the rest."""
        return Poses(
            *(
                torch.where(chosen.view(-1, *[1] * (mine.ndim - 1)), mine, other)
                for mine, other in zip(self, others, strict=True)
            )
        )


class Update(NamedTuple):
    shift: Tensor  # (B, 3), added to the centre
    turn: Tensor  # (B, 3, 3), applied on the right
    growth: Tensor  # (B, 3), added to the size

    def applied_to(self, poses: Poses) -> Poses:
        size = (poses.size + self.growth).clamp(MIN_SIDE, MAX_SIDE)
        return Poses(poses.center + self.shift, poses.rotation @ self.turn, size)


# roma has the functions below, but takes a second to import.
_CROSS = torch.tensor(CROSS, dtype=torch.float32).flatten(1)


def cross_matrix(vectors: Tensor) -> Tensor:
    """(B, 3, 3) matrices such that `cross_matrix(a) @ b` is the cross product of a and b."""
    return (vectors @ _CROSS.to(vectors.device)).view(-1, 3, 3)


def small_turn(rotvec: Tensor) -> Tensor:
    """(B, 3) rotation vectors as (B, 3, 3) matrices, by the Cayley map.

    For small angles it is close to the exponential map, and it takes far fewer operations.
    """
    cross = cross_matrix(rotvec)
    divisor = 1 + rotvec.square().sum(1)[:, None, None] / 4
    identity = torch.eye(3, device=rotvec.device)
    return torch.baddbmm(cross, cross, cross, alpha=0.5) / divisor + identity


def turn_about(axis: int, radians: Tensor) -> Tensor:
    """(..., 3, 3) rotations about the x, y or z axis: `axis` is 0, 1 or 2."""
    cross, angle = _CROSS[axis].view(3, 3).to(radians.device), radians[..., None, None]
    return (
        torch.eye(3, device=radians.device)
        + angle.sin() * cross
        + (1 - angle.cos()) * (cross @ cross)
    )
