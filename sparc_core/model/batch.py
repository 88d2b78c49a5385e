"""A network's inputs as tensors, with the lookups into images and surfaces that tokens need."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sparc_core.cad.surface import GRID, SURFACE_POINTS, Surface
from sparc_core.geometry import Array
from sparc_core.geometry.camera import NEAREST
from sparc_core.model.inputs import (
    SURFACE,
    EngineInputs,
    FrameMaps,
    Masks,
    box_rows,
    surface_tables,
)
from sparc_core.model.poses import Poses
from sparc_core.model.priors import Priors

Tensors = dict[str, Tensor]


class Shapes(NamedTuple):
    """The surfaces of M models."""

    samples: Tensor  # (M, SURFACE_POINTS, SURFACE.width)
    nearest: Tensor  # (M, GRID³): the index of the sample nearest to each cell of the unit box

    @classmethod
    def of(cls, surfaces: Sequence[Surface]) -> "Shapes":
        return cls(*map(torch.from_numpy, surface_tables(surfaces).values()))

    def closest(self, shape: Tensor, unit_points: Tensor) -> Tensor:
        """The (B, SURFACE.width, N) samples of the (B,) shapes nearest to (B, 3, N) points."""
        cells = (unit_points * GRID + GRID / 2).long().clamp_(0, GRID - 1)
        model = shape[:, None]
        cell = model * GRID**3 + (cells * cells.new_tensor([[GRID**2], [GRID], [1]])).sum(1)
        sample = torch.embedding(self.nearest.view(-1, 1), cell)[..., 0]
        return torch.embedding(
            self.samples.view(-1, SURFACE.width), model * SURFACE_POINTS + sample
        ).mT


class Batch(NamedTuple):
    """B boxes. Points are (B, 3, N) and pixels (B, 2, N), as a long last axis is fastest."""

    maps: Tensor  # (frames, H, W, channels of MAPS)
    shapes: Shapes
    frame: Tensor  # (B,) indices into `maps`
    shape: Tensor  # (B,) indices into `shapes`
    category: Tensor  # (B,); this and the next two are the fields of `Priors`
    usual_size: Tensor  # (B, 3)
    proportions: Tensor  # (B, 3)
    source: Tensor  # (B,) indices into SOURCES
    focal: Tensor  # (B, 2, 1)
    principal: Tensor  # (B, 2, 1), measured from the image's corner as boxes are
    box: Tensor  # (B, 2, 2): x and y of its low and its high corner, in the maps' pixels
    up: Tensor  # (B, 3) against gravity, in the camera's frame
    floor: Tensor  # (B,) the camera's height above the floor; 0 where unknown
    mask: Tensor  # (B, rows, columns) over the image: 1 on the object, −1 off it, 0 where unknown

    @classmethod
    def of(
        cls,
        frames: Sequence[FrameMaps],
        shapes: Shapes,
        frame: Sequence[int],
        shape: Sequence[int],
        priors: Priors,
        boxes: Array,
        masks: Masks,
    ) -> "Batch":
        rows = box_rows([frames[index] for index in frame], frame, shape, priors, boxes, masks)
        maps = torch.from_numpy(np.stack([each.maps for each in frames]))
        return cls(maps, shapes, **{name: torch.from_numpy(row) for name, row in rows.items()})

    @classmethod
    def from_named(cls, given: Tensors) -> "Batch":
        """From the tensors of `EngineInputs.named`."""
        shapes = Shapes(given["surface"], given["nearest"])
        return cls(given["maps"], shapes, *(given[name] for name in cls._fields[2:]))

    def as_inputs(self) -> EngineInputs:
        tables = {"maps": self.maps, "surface": self.shapes.samples, "nearest": self.shapes.nearest}
        rows = dict(zip(self._fields[2:], self[2:], strict=True))
        return EngineInputs(
            *({name: each.numpy() for name, each in part.items()} for part in (tables, rows))
        )

    @property
    def extent(self) -> Tensor:
        """(2, 1): the maps' width and height."""
        return self.focal.new_tensor([[self.maps.shape[2]], [self.maps.shape[1]]])

    def placed(self, poses: Poses, count: int) -> tuple[Tensor, Tensor]:
        """The first `count` surface samples of each box's model, as (B, SURFACE.width, count), and
        their (B, 3, count) points in the camera's frame."""
        surface = self.shapes.samples[:, :count].index_select(0, self.shape).mT
        scaled = poses.rotation * poses.size[:, None]
        return surface, torch.baddbmm(poses.center[..., None], scaled, surface[:, SURFACE["point"]])

    def project(self, points: Tensor) -> Tensor:
        """Points in the camera's frame to pixels."""
        return torch.addcmul(
            self.principal, points[:, :2] / points[:, 2:].clamp(NEAREST), self.focal
        )

    def rays(self, pixels: Tensor) -> Tensor:
        """Pixels to points at a depth of one."""
        return torch.constant_pad_nd((pixels - self.principal) / self.focal, (0, 0, 0, 1), 1.0)

    def in_mask(self, pixels: Tensor) -> Tensor:
        """The (B, 1, N) values of each box's mask at its (B, 2, N) pixels."""
        _, rows, columns = self.mask.shape
        size = self.focal.new_tensor([[columns], [rows]])
        _, offsets = _nearest_cells(pixels * (size / self.extent), size)
        return self.mask.flatten(1).gather(1, offsets)[:, None]

    def read(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """The (B, C, N) values of the maps at the nearest pixels, and those pixels' centres."""
        _, height, width, channels = self.maps.shape
        cells, offsets = _nearest_cells(pixels, self.extent)
        index = self.frame[:, None] * (height * width) + offsets
        return torch.embedding(self.maps.view(-1, channels), index).mT, cells + 0.5


def _nearest_cells(pixels: Tensor, size: Tensor) -> tuple[Tensor, Tensor]:
    """The (B, 2, N) cells of a grid of (2, 1) columns and rows, and their (B, N) flat indices."""
    # Unlike `clamp`, `where` also replaces NaN.
    cells = torch.minimum(pixels.where(pixels > 0, 0).floor_(), size - 1)
    return cells, torch.addcmul(cells[:, 0], cells[:, 1], size[0]).long()
