"""More shapes from few: a model with other proportions."""

from dataclasses import replace

import numpy as np

from sparc_core.cad.cage import CAGE_NAMES
from sparc_core.cad.model import CadModel, StoredBox
from sparc_core.geometry import Symmetry

BEND = 0.055  # how far a plane of the cage usually slides, in box sizes
STRETCH = (0.17, 0.09, 0.14)  # the usual change in the log of the width, height and depth


def variant(model: CadModel, number: int, rng: np.random.Generator) -> CadModel:
    """Bent and stretched, in ways that keep its symmetry."""
    sides, low, middle, high, front, back = rng.normal(0, BEND, len(CAGE_NAMES))
    stretch = np.exp(rng.normal(0, STRETCH))
    if model.symmetry != Symmetry.NONE:
        front = -back
    if model.symmetry in (Symmetry.QUARTER, Symmetry.ROUND):
        sides, stretch[0] = back, stretch[2]
    if model.symmetry == Symmetry.ROUND:
        sides = front = back = 0
    size = tuple((model.stored_box.size * stretch).tolist())
    bent = model.deformed((sides, low, middle, high, front, back))
    return replace(bent, id=f"{model.id}-variant-{number}", stored_box=StoredBox((0, 0, 0), size))
