"""Metres, OpenCV camera axes, and transforms named `a_from_b`. See docs/formats.md."""

from sparc_core.geometry.camera import Box, Camera
from sparc_core.geometry.pose import Pose
from sparc_core.geometry.rotation import Array, matrix_from_wxyz, turn, wxyz_from_matrix
from sparc_core.geometry.symmetry import Symmetry, rotation_error
from sparc_core.geometry.transform import Rigid

__all__ = [
    "Array",
    "Box",
    "Camera",
    "Pose",
    "Rigid",
    "Symmetry",
    "matrix_from_wxyz",
    "rotation_error",
    "turn",
    "wxyz_from_matrix",
]
