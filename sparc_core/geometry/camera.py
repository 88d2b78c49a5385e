"""The pinhole camera."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sparc_core.geometry.rotation import Array

NEAREST = 0.05  # metres; nothing nearer is seen

Box = tuple[float, float, float, float]
"""x1, y1, x2, y2 in pixels, as in COCO: the whole image is (0, 0, width, height)."""


@dataclass(frozen=True)
class Camera:
    """Intrinsics, with the image size that they belong to. Pixel centres are whole numbers."""

    fx: float
    fy: float
    cx: float
    cy: float
    width: int
    height: int

    @classmethod
    def from_matrix(cls, matrix: ArrayLike, width: int, height: int) -> "Camera":
        k = np.asarray(matrix, float).tolist()
        return cls(k[0][0], k[1][1], k[0][2], k[1][2], width, height)

    @classmethod
    def centred(cls, focal: float, width: int, height: int) -> "Camera":
        return cls(focal, focal, (width - 1) / 2, (height - 1) / 2, width, height)

    @property
    def off_centre(self) -> float:
        """How far the principal point is from the image's middle, in image sizes."""
        shares = (self.cx + 0.5) / self.width, (self.cy + 0.5) / self.height
        return max(abs(share - 0.5) for share in shares)

    @property
    def matrix(self) -> Array:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    def resized(self, width: int, height: int) -> "Camera":
        """The camera of the same view at another size; each axis scales on its own."""
        sx, sy = width / self.width, height / self.height
        cx, cy = (self.cx + 0.5) * sx - 0.5, (self.cy + 0.5) * sy - 0.5
        return Camera(self.fx * sx, self.fy * sy, cx, cy, width, height)

    def project(self, points: ArrayLike) -> Array:
        """(..., 3) points in front of the camera, to (..., 2) pixels."""
        xyz = np.asarray(points)
        return xyz[..., :2] / xyz[..., 2:] * (self.fx, self.fy) + (self.cx, self.cy)

    def rays(self, pixels: ArrayLike) -> Array:
        """(..., 2) pixels, to the (..., 3) points that they show at a depth of one."""
        xy = (np.asarray(pixels, float) - (self.cx, self.cy)) / (self.fx, self.fy)
        return np.concatenate([xy, np.ones_like(xy[..., :1])], axis=-1)

    def ray_grid(self) -> Array:
        """(height, width, 3): the ray of every pixel."""
        rays = np.ones((self.height, self.width, 3), np.float32)
        rays[..., 0] = (np.arange(self.width) - self.cx) / self.fx
        rays[..., 1] = (np.arange(self.height)[:, None] - self.cy) / self.fy
        return rays

    def clip(self, box: Box) -> Box | None:
        """The part of a box that is in the image, or None where less than a pixel is."""
        x1, y1 = max(box[0], 0.0), max(box[1], 0.0)
        x2, y2 = min(box[2], float(self.width)), min(box[3], float(self.height))
        return (x1, y1, x2, y2) if x2 - x1 >= 1 and y2 - y1 >= 1 else None

    def sees(self, points: Array) -> Array:
        """Which of the (..., 3) points are in front of the camera and inside its image."""
        ahead = points[..., 2] > NEAREST
        pixels = self.project(np.where(ahead[..., None], points, 1)) + 0.5
        return ahead & ((pixels >= 0) & (pixels <= (self.width, self.height))).all(axis=-1)

    def box_around(self, points: Array) -> Box | None:
        """The image's box around those of the (N, 3) points that it shows."""
        pixels = self.project(points[self.sees(points)]) + 0.5
        if not len(pixels):
            return None
        (x1, y1), (x2, y2) = pixels.min(axis=0).tolist(), pixels.max(axis=0).tolist()
        return self.clip((x1, y1, x2, y2))
