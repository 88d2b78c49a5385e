"""Rounding a linear layer's weights to integers, which multiply about three times as fast."""

import numpy as np

from sparc_core.geometry import Array

# A graph takes such a weight as two arrays, whose names end in these.
STEPS, SCALES = ":steps", ":scales"
# Weights get seven bits. With eight, sums overflow on x86 processors that lack VNNI.
_LARGEST_STEP = 63
_LEAST_SCALE = 1e-12


def quantised(name: str, weight: Array) -> dict[str, Array]:
    """An (outputs, inputs) weight, as (inputs, outputs) integers and a scale for each output."""
    scales = np.maximum(np.abs(weight).max(axis=1) / _LARGEST_STEP, _LEAST_SCALE, dtype=np.float32)
    steps = np.rint(weight / scales[:, None]).astype(np.int8)
    return {name + STEPS: np.ascontiguousarray(steps.T), name + SCALES: scales}
