"""Symmetry about an object's up axis."""

from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from sparc_core.geometry.rotation import Array


class Symmetry(IntEnum):
    """The value is the fold: how many turns about +Y look the same."""

    NONE = 1
    HALF = 2
    QUARTER = 4
    ROUND = 36  # the benchmark's stand-in for any angle


def nearest_turn(found: Array, truth: Array, fold: ArrayLike) -> Array:
    """Radians about its +Y that take the rotation `truth` to its copy nearest to `found`."""
    relative = truth.swapaxes(-1, -2) @ found
    heading = np.arctan2(
        relative[..., 0, 2] - relative[..., 2, 0], relative[..., 0, 0] + relative[..., 2, 2]
    )
    step = 2 * np.pi / np.asarray(fold)
    return np.round(heading / step) * step


def rotation_error(found: Array, truth: Array, fold: ArrayLike = Symmetry.NONE) -> Array:
    """Degrees between rotation matrices, under the symmetry; batched over leading axes."""
    relative = truth.swapaxes(-1, -2) @ found
    angle = nearest_turn(found, truth, fold)
    trace = (
        relative[..., 1, 1]
        + np.cos(angle) * (relative[..., 0, 0] + relative[..., 2, 2])
        + np.sin(angle) * (relative[..., 0, 2] - relative[..., 2, 0])
    )
    return np.degrees(np.arccos(np.clip((trace - 1) / 2, -1, 1)))
