"""Labelled frames, prepared once into a folder and then read one at a time.

`frames.bin` and `objects.bin` are arrays of fixed-size records. `shapes.bin` is a safetensors file.
"""

import shutil
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from safetensors.torch import load_file, save_file

from sparc_core.cad.model import CadModel
from sparc_core.cad.surface import Surface, surface_of
from sparc_core.datasets.frame import DepthMap
from sparc_core.errors import InputError
from sparc_core.geometry import Array, Camera
from sparc_core.geometry.depth import resample
from sparc_core.geometry.gravity import Gravity, estimate_gravity
from sparc_core.model.batch import Shapes
from sparc_core.model.inputs import MASK_SIZE, SOURCES
from sparc_core.model.priors import network_index
from sparc_core.records import PosedObject

CACHE_VERSION = 3  # part of every cache's key: raise it when the records or the rooms change
MILLIMETRE = 0.001  # the unit of stored depth
NORMAL_STEPS = 127  # a stored normal's components run from minus this to this
OBJECT = np.dtype(
    [
        ("frame", "i8"),  # its number in the cache
        ("category", "i8"),  # its class's `network_index`
        ("kind", "i8"),  # a checksum of its class's name, which tells hidden classes apart
        ("shape", "i8"),  # an index into the cache's shapes
        ("symmetry", "i8"),
        ("instance", "i8"),  # its number in its frame's `instances`
        ("box", "f4", 4),  # left, top, right and bottom, as shares of the image
        ("center", "f4", 3),
        ("rotation", "f4", (3, 3)),
        ("size", "f4", 3),
        ("model_size", "f4", 3),  # in the unit of the model's file
    ]
)


@dataclass(frozen=True, eq=False)
class LabelledFrame:
    camera: Camera  # of the image that the objects' boxes refer to
    depth: DepthMap
    color: Array | None
    objects: Sequence[tuple[PosedObject, CadModel]]
    instances: Array | None = None
    """At any size, if known: 1 plus the `object_id` of each pixel's thing; 0 for bare surfaces."""


class CachedFrame(NamedTuple):
    depth: DepthMap
    color: Array | None
    gravity: Gravity
    instances: Array  # at MASK_SIZE; all zero if unknown


def _frame_record(size: tuple[int, int], color: bool) -> np.dtype:
    width, height = size
    return np.dtype(
        [
            ("intrinsics", "f8", 4),
            ("up", "f4", 3),
            ("floor", "f4"),
            ("source", "i4"),
            ("millimetres", "u2", (height, width)),
            ("instances", "u2", MASK_SIZE[::-1]),
            ("color", "u1", (height, width, 3 * color)),
            ("normals", "i1", (height, width, 3 * color)),  # predicted ones, or else zeros
        ]
    )


def _pack(frame: LabelledFrame, size: tuple[int, int], color: bool) -> Array:
    metres, camera = resample(frame.depth.metres, *size), frame.depth.camera.resized(*size)
    gravity, record = estimate_gravity(metres, camera), np.zeros((), _frame_record(size, color))
    record["intrinsics"] = camera.fx, camera.fy, camera.cx, camera.cy
    record["up"], record["floor"] = gravity.up, gravity.floor or 0
    record["source"] = SOURCES.index(frame.depth.source)
    record["millimetres"] = np.round(metres * (1 / MILLIMETRE)).clip(0, np.iinfo(np.uint16).max)
    if frame.instances is not None:
        record["instances"] = resample(frame.instances.astype(np.uint16), *MASK_SIZE)
    if frame.color is not None:
        record["color"] = cv2.resize(frame.color, size, interpolation=cv2.INTER_AREA)
        if frame.depth.normals is not None:
            record["normals"] = np.round(NORMAL_STEPS * resample(frame.depth.normals, *size))
    return record


def write_cache(
    folder: Path, frames: Iterable[LabelledFrame], size: tuple[int, int], color: bool
) -> None:
    """The folder appears only once it is complete. A failure leaves nothing behind."""
    draft = folder.with_name(folder.name + ".partial")
    try:
        draft.mkdir(parents=True, exist_ok=True)  # a killed run may have left it
        _write_files(draft, frames, size, color)
        draft.replace(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _write_files(
    folder: Path, frames: Iterable[LabelledFrame], size: tuple[int, int], color: bool
) -> None:
    rows, shapes = [], dict[str, tuple[int, Surface]]()
    with (folder / "frames.bin").open("wb") as file:
        for number, frame in enumerate(frame for frame in frames if frame.objects):
            file.write(_pack(frame, size, color).tobytes())
            extent = (frame.camera.width, frame.camera.height) * 2
            for posed, model in frame.objects:
                key = f"{posed.cad}{posed.shape}"
                if key not in shapes:
                    shapes[key] = len(shapes), surface_of(model.deformed(posed.shape))
                kind = zlib.crc32(posed.category.encode())
                labels = (number, network_index(posed.category), kind, shapes[key][0])
                pose = (posed.pose.center, posed.pose.rotation, posed.pose.size)
                box, instance = np.divide(posed.box or 0, extent), 1 + (posed.object_id or 0)
                row = (*labels, posed.symmetry, instance, box, *pose)
                rows.append(np.array((*row, model.stored_box.size), OBJECT).tobytes())
    if not rows:
        raise InputError(
            "there are no examples: no frame has a labelled object whose centre is in the image "
            "and whose surface is near the frame's depth"
        )
    (folder / "objects.bin").write_bytes(b"".join(rows))
    surfaces = Shapes.of([surface for _, surface in shapes.values()])
    save_file(surfaces._asdict(), folder / "shapes.bin")


class Cache:
    def __init__(self, folder: Path, size: tuple[int, int], color: bool) -> None:
        self._frames, self._size = folder / "frames.bin", size
        self._record = _frame_record(size, color)
        self.objects = np.fromfile(folder / "objects.bin", OBJECT)
        tensors: dict[str, torch.Tensor] = load_file(folder / "shapes.bin")
        self.shapes = Shapes(**tensors)

    def frame(self, number: int) -> CachedFrame:
        # A memory map would make every frame ever read count toward this process's memory.
        offset = int(number) * self._record.itemsize
        record = np.fromfile(self._frames, self._record, 1, offset=offset)[0]
        fx, fy, cx, cy = record["intrinsics"].tolist()
        metres = record["millimetres"] * np.float32(MILLIMETRE)
        normals = record["normals"] / np.float32(NORMAL_STEPS) if record["normals"].any() else None
        camera = Camera(fx, fy, cx, cy, *self._size)
        depth = DepthMap(metres, camera, SOURCES[record["source"]], normals)
        gravity = Gravity(record["up"], float(record["floor"]) or None)
        color = record["color"] if record["color"].size else None
        return CachedFrame(depth, color, gravity, record["instances"])
