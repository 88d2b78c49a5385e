"""Symmetry about an object's up axis."""

from enum import IntEnum
from types import ModuleType
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

Values = TypeVar("Values", bound=Any)  # an array, or a tensor


class Symmetry(IntEnum):
    """The value is the fold: how many turns about +Y look the same."""

    NONE = 1
    HALF = 2
    QUARTER = 4
    ROUND = 36  # the benchmark's stand-in for any angle


def nearest_turn(found: Values, truth: Values, fold: ArrayLike, xp: ModuleType = np) -> Values:
    """Radians about its +Y that take the rotation `truth` to its copy nearest to `found`.

    `xp` is the arrays' library: NumPy, or PyTorch for tensors on any device.
    """
    relative = truth.swapaxes(-1, -2) @ found
    heading = xp.arctan2(
        relative[..., 0, 2] - relative[..., 2, 0], relative[..., 0, 0] + relative[..., 2, 2]
    )
    step = 2 * np.pi / xp.asarray(fold)
    return xp.round(heading / step) * step


def rotation_error(
    found: Values, truth: Values, fold: ArrayLike = Symmetry.NONE, xp: ModuleType = np
) -> Values:
    """Degrees between rotation matrices, under the symmetry; batched over leading axes."""
    relative = truth.swapaxes(-1, -2) @ found
    angle = nearest_turn(found, truth, fold, xp)
    trace = (
        relative[..., 1, 1]
        + xp.cos(angle) * (relative[..., 0, 0] + relative[..., 2, 2])
        + xp.sin(angle) * (relative[..., 0, 2] - relative[..., 2, 0])
    )
    return xp.rad2deg(xp.arccos(xp.clip((trace - 1) / 2, -1, 1)))
