"""What a network is given: frames, boxes and CAD surfaces, as one batch of tensors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, get_args

import cv2
import numpy as np
import torch
from torch import Tensor

from sparc_core.cad.surface import GRID, SURFACE_POINTS, Surface
from sparc_core.datasets.frame import DepthKind, DepthMap
from sparc_core.geometry import Array, Camera
from sparc_core.geometry.camera import NEAREST
from sparc_core.geometry.depth import depth_normals, resample
from sparc_core.geometry.layout import Layout, estimate_layout
from sparc_core.model.poses import Poses

SOURCES: tuple[DepthKind, ...] = get_args(DepthKind)


@dataclass(frozen=True, eq=False)
class FrameMaps:
    """A frame at the network's resolution."""

    maps: Array  # (H, W, 4 or 7): depth, normal and, for networks that use it, colour
    camera: Camera
    layout: Layout
    source: DepthKind

    @property
    def depth(self) -> DepthMap:
        return DepthMap(self.maps[..., 0], self.camera, self.source, self.maps[..., 1:4])

    @classmethod
    def of(
        cls,
        depth: DepthMap,
        size: tuple[int, int],
        color: Array | None = None,
        layout: Layout | None = None,
    ) -> "FrameMaps":
        metres, camera = resample(depth.metres, *size), depth.camera.resized(*size)
        metres = np.where(np.isfinite(metres), metres, 0).clip(0).astype(np.float32, copy=False)
        # The network without colour has only ever seen normals that were derived from depth.
        given = None if color is None else depth.normals
        normals = depth_normals(metres, camera) if given is None else resample(given, *size)
        layers = [metres, normals.astype(np.float32, copy=False)]
        if color is not None:
            layers.append(cv2.resize(color, size, interpolation=cv2.INTER_AREA) / np.float32(255))
        return cls(
            cv2.merge(layers), camera, layout or estimate_layout(metres, camera), depth.source
        )


class Shapes(NamedTuple):
    """The surfaces of M models."""

    samples: Tensor  # (M, SURFACE_POINTS, 6): point and normal in the unit box
    nearest: Tensor  # (M, GRID³): the sample nearest to each cell

    @classmethod
    def of(cls, surfaces: Sequence[Surface]) -> "Shapes":
        samples = np.stack([np.hstack([surface.points, surface.normals]) for surface in surfaces])
        nearest = np.stack([surface.nearest for surface in surfaces])
        return cls(torch.from_numpy(samples), torch.from_numpy(nearest))

    def closest(self, shape: Tensor, unit_points: Tensor) -> Tensor:
        """For (B, 3, N) points, the (B, 6, N) samples nearest to them on each row's shape."""
        x, y, z = (unit_points * GRID + GRID / 2).long().clamp_(0, GRID - 1).unbind(1)
        first = shape[:, None]
        sample = self.nearest.take(((first * GRID + x) * GRID + y) * GRID + z)
        return torch.embedding(self.samples.view(-1, 6), first * SURFACE_POINTS + sample).mT


class Batch(NamedTuple):
    """B boxes. Points are (B, 3, N) and pixels (B, 2, N), since long last axes run fastest."""

    maps: Tensor  # (F, H, W, C)
    shapes: Shapes
    frame: Tensor  # (B,) into `maps`
    shape: Tensor  # (B,) into `shapes`
    category: Tensor  # (B,) into CATEGORIES
    source: Tensor  # (B,) into SOURCES
    focal: Tensor  # (B, 2, 1)
    principal: Tensor  # (B, 2, 1), measured from the image's corner as boxes are
    box: Tensor  # (B, 2, 2): x and y of its low and its high corner, in the maps' pixels
    up: Tensor  # (B, 3)
    floor: Tensor  # (B,) the camera's height; 0 where unknown

    @classmethod
    def of(
        cls,
        frames: Sequence[FrameMaps],
        shapes: Shapes,
        frame: Sequence[int],
        shape: Sequence[int],
        category: Sequence[int],
        boxes: Array,
    ) -> "Batch":
        """`boxes` are (B, 4), as shares of the image's width and height."""
        rows = [frames[index] for index in frame]
        cameras = np.array([(r.camera.fx, r.camera.fy, r.camera.cx, r.camera.cy) for r in rows])
        size = (rows[0].camera.width, rows[0].camera.height)
        indices = (frame, shape, category, [SOURCES.index(row.source) for row in rows])
        numbers = (
            cameras[:, :2, None],
            cameras[:, 2:, None] + 0.5,
            (boxes.reshape(-1, 2, 2) * size).swapaxes(1, 2),
            [row.layout.up for row in rows],
            [row.layout.floor or 0 for row in rows],
        )
        return cls(
            torch.from_numpy(np.stack([each.maps for each in frames])),
            shapes,
            *(torch.from_numpy(np.array(part, np.int64)) for part in indices),
            *(torch.from_numpy(np.array(part, np.float32, order="C")) for part in numbers),
        )

    def take(self, rows: Tensor) -> "Batch":
        return Batch(self.maps, self.shapes, *(part[rows] for part in self[2:]))

    def to(self, device: torch.device) -> "Batch":
        shapes = Shapes(*(part.to(device) for part in self.shapes))
        return Batch(self.maps.to(device), shapes, *(part.to(device) for part in self[2:]))

    @property
    def extent(self) -> Tensor:
        """(2, 1): the maps' width and height."""
        return self.focal.new_tensor([[self.maps.shape[2]], [self.maps.shape[1]]])

    def placed(self, poses: Poses, count: int) -> tuple[Tensor, Tensor]:
        """The first (B, 6, N) samples of each row's model, and their points at its pose."""
        surface, size = self.shapes.samples[self.shape, :count].mT, poses.size[..., None]
        return surface, torch.baddbmm(
            poses.center[..., None], poses.rotation, surface[:, :3] * size
        )

    def project(self, points: Tensor) -> Tensor:
        return torch.addcmul(
            self.principal, points[:, :2] / points[:, 2:].clamp(NEAREST), self.focal
        )

    def rays(self, pixels: Tensor) -> Tensor:
        return torch.constant_pad_nd((pixels - self.principal) / self.focal, (0, 0, 0, 1), 1.0)

    def read(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """The (B, C, N) values of the maps at the nearest pixels, and those pixels' centres."""
        _, height, width, channels = self.maps.shape
        cells = torch.minimum(pixels.nan_to_num().clamp_(0).floor_(), self.extent - 1)
        column, row = cells.long().unbind(1)
        index = (self.frame[:, None] * height + row) * width + column
        return torch.embedding(self.maps.view(-1, channels), index).mT, cells + 0.5
