"""A cage that bends a model inside its box: a few planes slide, and the box stays as it is."""

import numpy as np

from sparc_core.geometry import Array

Shape = tuple[float, ...]
"""How far each plane of the cage has slid, in box sizes. Empty for an undeformed model."""

CAGE_NAMES = ("sides", "low", "middle", "high", "front", "back")
# Less than half the gap between two planes, so that they keep their order and nothing folds.
CAGE_LIMIT = 0.11


def deform(unit_points: Array, shape: Shape) -> Array:
    """(N, 3) points of the unit box, bent by the cage. Left and right stay mirror images."""
    if not shape:
        return unit_points
    sides, low, middle, high, front, back = np.clip(shape, -CAGE_LIMIT, CAGE_LIMIT)
    slides = ((-sides, 0, sides), (low, middle, high), (front, (front + back) / 2, back))
    planes = np.linspace(-0.5, 0.5, 5)
    shifts = [np.interp(unit_points[:, axis], planes, (0, *slides[axis], 0)) for axis in range(3)]
    return unit_points + np.stack(shifts, axis=1).astype(unit_points.dtype)
