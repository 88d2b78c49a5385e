"""Pictures with their true depth, from synthetic rooms or from scans."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sparc_core.datasets.frame import DepthMap, Frame
from sparc_core.geometry import Array, Camera
from sparc_core.geometry.depth import depth_normals, resample
from sparc_core.perception.pictures import fitted
from sparc_core.training.synthetic.catalogue import Catalogue
from sparc_core.training.synthetic.pictures import PICTURE_SIZE, room_pictures

PORTRAIT_SHARE = 0.12  # of synthetic rooms, which are pictured taller than wide
# A scan's depth is reduced to this longer side, in pixels, before its normals are computed.
# At full size, the slope between neighbouring pixels is mostly the sensor's noise.
SCAN_SIDE = 160


@dataclass(frozen=True, eq=False)
class DepthExample:
    color: Array  # (H, W, 3) uint8
    camera: Camera
    truth: DepthMap  # with normals
    up: Array  # (3,) in the camera's frame; zero where unknown
    furniture: Array  # booleans, as large as `truth`: where it is known to show furniture


def scanned_example(frame: Frame) -> DepthExample | None:
    """The frame, turned upright; None if it has no depth."""
    frame = frame.upright
    depth, pose = frame.depth(), frame.scene_from_camera
    if depth is None or not depth.metres.any():
        return None
    size = fitted(depth.camera.width, depth.camera.height, SCAN_SIDE)
    metres, camera = resample(depth.metres, *size), depth.camera.resized(*size)
    truth = DepthMap(metres, camera, normals=depth_normals(metres, camera))
    up = frame.scene_up @ pose.rotation if pose else np.zeros(3)
    return DepthExample(frame.color(), frame.camera, truth, up, np.zeros(metres.shape, bool))


def synthetic_examples(rng: np.random.Generator, catalogue: Catalogue) -> Iterator[DepthExample]:
    """An endless series, from one new room after another."""
    while True:
        width, height = PICTURE_SIZE
        size = (height, width) if rng.random() < PORTRAIT_SHARE else (width, height)
        for picture in room_pictures(catalogue, int(rng.integers(2**63)), 0, size):
            truth = DepthMap(picture.depth, picture.camera, normals=picture.normals)
            furniture = picture.instances >= 0
            yield DepthExample(picture.color, picture.camera, truth, picture.up, furniture)
