"""How far poses are from the truth, for the losses and for validation."""

import math

import torch
from torch import Tensor

from sparc_core.geometry import rotation_error
from sparc_core.geometry.symmetry import nearest_turn
from sparc_core.model.poses import Poses, turn_about
from sparc_core.training.aligner.examples import Examples


def nearest_equivalent(poses: Poses, truth: Poses, symmetry: Tensor) -> tuple[Poses, Tensor]:
    """The truth, turned about its up axis by the multiple of 360° / `symmetry` that brings it
    nearest to `poses`; and that (B,) angle in radians.

    It stays the same box in space, so an odd number of quarter turns swaps its width and depth.
    """
    angle = nearest_turn(poses.rotation, truth.rotation, symmetry, torch)
    swapped = (angle.abs() - math.pi / 2).abs() < math.pi / 4
    size = torch.where(swapped[:, None], truth.size.flip(1), truth.size)
    return Poses(truth.center, truth.rotation @ turn_about(1, angle), size), angle


def pose_errors(poses: Poses, examples: Examples) -> Tensor:
    """(B, 3), in the order of `MATCH_LIMITS`: metres, degrees, and the mean relative size error."""
    truth = examples.truth
    degrees = rotation_error(poses.rotation, truth.rotation, examples.symmetry, torch)
    metres = (poses.center - truth.center).norm(dim=1)
    return torch.stack([metres, degrees, (poses.size / truth.size - 1).abs().mean(1)], 1)
