"""Batches of poses as tensors, and the one way in which they are updated."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from sparc_core.geometry import Pose
from sparc_core.geometry.rotation import CROSS

SMALLEST, LARGEST = 0.02, 10.0  # an object's side, in metres


class Poses(NamedTuple):
    """In the camera's frame."""

    center: Tensor  # (B, 3)
    rotation: Tensor  # (B, 3, 3)
    size: Tensor  # (B, 3)

    def to_pose(self) -> Pose:
        return Pose.from_rotation(*(part.numpy(force=True) for part in self))

    def take(self, index: Any) -> "Poses":
        return Poses(*(part[index] for part in self))

    def where(self, chosen: Tensor, others: "Poses") -> "Poses":
        """These poses in the `chosen` rows, and the others elsewhere."""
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
        size = (poses.size + self.growth).clamp(SMALLEST, LARGEST)
        return Poses(poses.center + self.shift, poses.rotation @ self.turn, size)


# Importing roma for the turns below would add a second to every start.
_CROSS = torch.tensor(CROSS, dtype=torch.float32).flatten(1)


def crossing(vectors: Tensor) -> Tensor:
    """(B, 3, 3): for each vector, the matrix that takes its cross product with another."""
    return (vectors @ _CROSS.to(vectors.device)).view(-1, 3, 3)


def small_turn(rotvec: Tensor) -> Tensor:
    """(B, 3, 3) by Cayley's map, which is near the exponential and takes far fewer operations."""
    cross = crossing(rotvec)
    shrink = 1 + rotvec.square().sum(1)[:, None, None] / 4
    return torch.baddbmm(cross, cross, cross, alpha=0.5) / shrink + torch.eye(
        3, device=rotvec.device
    )


def turn_about(axis: int, radians: Tensor) -> Tensor:
    """(..., 3, 3) turns about the x, y or z axis."""
    cross, angle = _CROSS[axis].view(3, 3).to(radians.device), radians[..., None, None]
    return (
        torch.eye(3, device=radians.device)
        + angle.sin() * cross
        + (1 - angle.cos()) * (cross @ cross)
    )
