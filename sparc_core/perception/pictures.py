"""Resizing photos for the networks."""

import cv2

from sparc_core.datasets.frame import Frame
from sparc_core.datasets.photos import PhotoFrame
from sparc_core.geometry import Array, Camera


def fitted(width: int, height: int, longest: int) -> tuple[int, int]:
    """The size with the same aspect whose longer side is at most `longest`."""
    scale = min(1.0, longest / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def shrunk(frame: Frame, longest: int) -> tuple[Array, Camera]:
    """The frame's colours with no side over `longest`, and their camera."""
    size = fitted(frame.camera.width, frame.camera.height, longest)
    color = frame.color(longest) if isinstance(frame, PhotoFrame) else frame.color()
    return resampled(color, *size), frame.camera.resized(*size)


def resampled(image: Array, width: int, height: int) -> Array:
    shrinking = width * height < image.shape[0] * image.shape[1]
    method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    return cv2.resize(image, (width, height), interpolation=method)
