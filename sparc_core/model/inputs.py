"""What a network is given: frames, boxes and CAD surfaces, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import cv2
import numpy as np

from sparc_core.cad.surface import Surface
from sparc_core.datasets.frame import DepthKind, DepthMap
from sparc_core.geometry import Array, Camera
from sparc_core.geometry.depth import depth_normals, resample
from sparc_core.geometry.gravity import Gravity, estimate_gravity
from sparc_core.model.layout import ChannelLayout
from sparc_core.model.priors import Priors

SOURCES: tuple[DepthKind, ...] = get_args(DepthKind)
"""The kinds of depth that a network has an input for. Stored weights depend on their order."""
MAPS = ChannelLayout(depth=1, normal=3, color=3)  # a pixel; `color` only for networks that use it
SURFACE = ChannelLayout(point=3, normal=3)  # a sample of a CAD model's surface, in its unit box
MASK_SIZE = (80, 60)  # the width and height of an object's mask, which covers the whole image
Arrays = dict[str, Array]
Masks = Sequence[Array | None]
"""For each box, booleans of any size that cover the image; or None if it has no mask."""


@dataclass(frozen=True, eq=False)
class FrameMaps:
    """A frame at the network's resolution."""

    maps: Array  # (H, W, channels of MAPS)
    camera: Camera
    gravity: Gravity
    source: DepthKind

    @property
    def depth(self) -> DepthMap:
        metres, normals = self.maps[..., MAPS["depth"].start], self.maps[..., MAPS["normal"]]
        return DepthMap(metres, self.camera, self.source, normals)

    @classmethod
    def of(
        cls,
        depth: DepthMap,
        size: tuple[int, int],
        color: Array | None = None,
        gravity: Gravity | None = None,
    ) -> "FrameMaps":
        metres, camera = resample(depth.metres, *size), depth.camera.resized(*size)
        metres = np.where(np.isfinite(metres), metres, 0).clip(0).astype(np.float32, copy=False)
        # The network without colour was trained only on normals computed from depth.
        given = None if color is None else depth.normals
        normals = depth_normals(metres, camera) if given is None else resample(given, *size)
        layers = [metres, normals.astype(np.float32, copy=False)]
        if color is not None:
            layers.append(cv2.resize(color, size, interpolation=cv2.INTER_AREA) / np.float32(255))
        return cls(
            cv2.merge(layers), camera, gravity or estimate_gravity(metres, camera), depth.source
        )


@dataclass(frozen=True, eq=False)
class EngineInputs:
    """B boxes, as the arrays that `model.batch.Batch` describes."""

    tables: Arrays  # the frames' maps and the models' surfaces, which boxes may share
    rows: Arrays  # one row for each box; `frame` and `shape` index the tables

    @classmethod
    def of(
        cls,
        frames: Sequence[FrameMaps],
        surfaces: Sequence[Surface],
        priors: Priors,
        boxes: Array,
        masks: Masks,
    ) -> "EngineInputs":
        """Each box has its own frame and surface. A frame that several share is stored once."""
        places = {frame: place for place, frame in enumerate(dict.fromkeys(frames))}
        indices = [places[frame] for frame in frames], range(len(boxes))
        rows = box_rows(frames, *indices, priors, boxes, masks)
        maps = np.stack([frame.maps for frame in places])
        return cls({"maps": maps, **surface_tables(surfaces)}, rows)

    @property
    def count(self) -> int:
        return len(self.rows["box"])

    @property
    def named(self) -> Arrays:
        return self.tables | self.rows

    def take(self, rows: Array) -> "EngineInputs":
        return EngineInputs(self.tables, {name: values[rows] for name, values in self.rows.items()})


def surface_tables(surfaces: Sequence[Surface]) -> Arrays:
    return {
        "surface": np.array([np.hstack([each.points, each.normals]) for each in surfaces]),
        "nearest": np.array([each.nearest for each in surfaces]),
    }


def box_rows(
    seen_in: Sequence[FrameMaps],
    frame: Sequence[int],
    shape: Sequence[int],
    priors: Priors,
    boxes: Array,
    masks: Masks,
) -> Arrays:
    """`EngineInputs.rows`. Each argument has one item for each box, and `seen_in` has its frame.

    `boxes` is (B, 4): left, top, right and bottom, as shares of the image's width and height.
    """
    cameras = [each.camera for each in seen_in]
    source = [SOURCES.index(each.source) for each in seen_in]
    indices = {"frame": frame, "shape": shape, "source": source}
    numbers = {
        "focal": [([camera.fx], [camera.fy]) for camera in cameras],
        "principal": [([camera.cx + 0.5], [camera.cy + 0.5]) for camera in cameras],
        "box": (boxes.reshape(-1, 2, 2) * (cameras[0].width, cameras[0].height)).swapaxes(1, 2),
        "up": [each.gravity.up for each in seen_in],
        "floor": [each.gravity.floor or 0 for each in seen_in],
        "mask": [_signed(mask) for mask in masks],
    }
    return (
        {name: np.array(values, np.int64) for name, values in indices.items()}
        | {name: np.array(values, np.float32, order="C") for name, values in numbers.items()}
        | priors._asdict()
    )


def _signed(mask: Array | None) -> Array:
    """At `MASK_SIZE`: 1 on the object and −1 off it, or all zero without a mask."""
    if mask is None:
        return np.zeros(MASK_SIZE[::-1], np.float32)
    return resample(mask.astype(np.uint8), *MASK_SIZE) * np.float32(2) - 1
