"""A cage that bends a model inside its box: a few planes slide, and the box stays as it is."""

import numpy as np
from numpy.typing import ArrayLike

from sparc_core.geometry import Array, Symmetry
from sparc_core.geometry.rotation import unit

Shape = tuple[float, ...]
"""How far each plane of the cage has slid, in box sizes. Empty for an undeformed model."""

CAGE_NAMES = ("sides", "low", "middle", "high", "front", "back")
CAGE_LIMIT = 0.2
_MOST_CLOSING = 0.22  # of the quarter of a box between two level planes, so that nothing folds


def limited(shape: ArrayLike) -> Array:
    """The shape as it takes effect: no plane slides too far, or past the middle one."""
    sides, low, middle, high, front, back = np.clip(shape, -CAGE_LIMIT, CAGE_LIMIT)
    low, high = min(low, middle + _MOST_CLOSING), max(high, middle - _MOST_CLOSING)
    return np.array([sides, low, middle, high, front, back])


def keeping(symmetry: Symmetry) -> Array:
    """(6, 6): it takes a shape to the nearest one that leaves a model as symmetric as it was."""
    sides, low, middle, high, front, back = np.eye(len(CAGE_NAMES))
    upright_planes = {
        Symmetry.NONE: [sides, front, back],
        Symmetry.HALF: [sides, back - front],
        Symmetry.QUARTER: [sides + back - front],
        Symmetry.ROUND: [],
    }
    ways = unit(np.array([low, middle, high, *upright_planes[symmetry]]))
    return ways.T @ ways


def deform(unit_points: Array, shape: Shape) -> Array:
    """(N, 3) points of the unit box, bent by the cage. Left and right stay mirror images."""
    if not shape:
        return unit_points
    sides, low, middle, high, front, back = limited(shape)
    slides = ((-sides, 0, sides), (low, middle, high), (front, (front + back) / 2, back))
    planes = np.linspace(-0.5, 0.5, 5)
    shifts = [np.interp(unit_points[:, axis], planes, (0, *slides[axis], 0)) for axis in range(3)]
    return unit_points + np.stack(shifts, axis=1).astype(unit_points.dtype)
