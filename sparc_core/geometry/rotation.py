"""Conversions between forms of a rotation, batched over leading axes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

Array = NDArray[Any]


def matrix_from_wxyz(wxyz: ArrayLike) -> Array:
    """The quaternion may have any length but zero."""
    return Rotation.from_quat(np.array(wxyz, float), scalar_first=True).as_matrix()


def wxyz_from_matrix(matrix: ArrayLike) -> Array:
    """The matrix must be a rotation, to within rounding."""
    rotation = Rotation.from_matrix(np.array(matrix, float), assume_valid=True)
    return rotation.as_quat(True, scalar_first=True)


def turn(axis: ArrayLike, radians: ArrayLike) -> Array:
    """The matrix of a right-handed turn about a unit axis."""
    return Rotation.from_rotvec(np.asarray(radians, float)[..., None] * axis).as_matrix()


def unit(vectors: Array) -> Array:
    """Vectors scaled to length one along the last axis; zero stays zero."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return vectors / np.maximum(lengths, 1e-12)[..., None]


def upright(up: Array, back: Array) -> Array:
    """The rotation whose +Y is `up`, and whose +Z is as near to `back` as that allows."""
    right = unit(np.cross(up, back))
    return np.stack([right, np.broadcast_to(up, right.shape), np.cross(right, up)], axis=-1)
