"""Regions of an image: 2D boxes and masks."""

import cv2
import numpy as np

from sparc_core.geometry.camera import Box, Camera
from sparc_core.geometry.rotation import Array


def box_iou(first: Box, second: Box) -> float:
    """The intersection over the union."""
    width = max(min(first[2], second[2]) - max(first[0], second[0]), 0)
    height = max(min(first[3], second[3]) - max(first[1], second[1]), 0)
    areas = sum((x2 - x1) * (y2 - y1) for x1, y1, x2, y2 in (first, second))
    return width * height / max(areas - width * height, 1e-9)


def box_around_mask(mask: Array, camera: Camera) -> Box:
    """In the pixels of the image that the mask covers."""
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    across, down = camera.width / mask.shape[1], camera.height / mask.shape[0]
    return x * across, y * down, (x + width) * across, (y + height) * down


def mask_at(mask: Array, shares: Array) -> Array:
    """The mask's values at (N, 2) places, given as shares of the image's width and height."""
    cells = (shares[:, ::-1] * mask.shape).astype(int).clip(0, np.subtract(mask.shape, 1))
    return mask[cells[:, 0], cells[:, 1]]
