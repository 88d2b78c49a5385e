"""Nearest neighbours among so few points that a tree would not repay its building."""

import numpy as np

from sparc_core.geometry.rotation import Array


def nearest(points: Array, samples: Array) -> Array:
    """For each of the (N, D) points, the index of the nearest of the (M, D) samples."""
    points, samples = points.astype(np.float32, copy=False), samples.astype(np.float32, copy=False)
    closeness = points @ samples.T
    closeness -= (samples**2).sum(axis=1) / 2
    return closeness.argmax(axis=1)
