"""Dense depth from sparse points, alone or as the correction of an estimate.

Each pixel fits a plane to the nearby points that seem to lie on its own surface. Inverse depth is
linear in the pixel on any plane, so floors and walls come out exact. An estimate tells the
surfaces apart, and gives the relief between the points.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt
from scipy.spatial import KDTree

from sparc_core.datasets.frame import DepthMap, Frame
from sparc_core.geometry import Array
from sparc_core.perception.pictures import resampled, shrunk

_LONGEST_SIDE = 256
_NEIGHBOURS = 10


@dataclass(frozen=True)
class P:
    colour: float = 12  # Lab distance that counts as one spacing of the points
    step: float = 0.05
    same: float = 0.06
    reach: float = 1.0
    slope: float = 0.05
    relief: float = 1e-3
    voters: int = 1


def complete(points: Array, frame: Frame, estimate: DepthMap | None = None, p: P = P()) -> DepthMap:
    """`points` (N, 3) are in the camera's frame, and all inside the image."""
    image, camera = shrunk(frame, _LONGEST_SIDE)
    size = camera.width, camera.height
    spacing = np.sqrt(camera.width * camera.height / len(points))
    pixels = camera.project(points)
    columns, rows = np.rint(pixels).astype(int).clip(0, np.subtract(size, 1)).T
    at_points = rows * camera.width + columns

    colour = cv2.cvtColor(image.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
    relief = _log_depth(estimate, size).ravel()
    places = np.indices(size[::-1])[::-1].reshape(2, -1).T / spacing
    features = np.column_stack([places, colour.reshape(-1, 3) / p.colour, relief / p.step])
    count = min(_NEIGHBOURS, len(points))
    distance, near = KDTree(features[at_points]).query(features, k=range(1, count + 1))

    # What each neighbour says of the pixel's depth, if the estimate is right between the two.
    rise = relief[:, None] - relief[at_points][near]
    said = np.log(points[:, 2])[near] + rise
    reference = np.median(said[:, : p.voters], axis=1, keepdims=True)
    weights = np.exp(-0.5 * (distance**2 - distance[:, :1] ** 2) / p.reach**2) + 1e-3
    weights = weights / (1 + ((said - reference) / p.same) ** 2) ** 2
    weights /= weights.max(axis=1, keepdims=True)

    offsets = pixels[near] / spacing - places[:, None]
    terms = np.dstack([np.ones_like(rise), offsets, rise])
    ridge = np.diag([0, p.slope, p.slope, p.relief])
    inverse = np.exp(reference - said)
    weighted = (terms * weights[..., None]).transpose(0, 2, 1)
    fit = np.linalg.solve(weighted @ terms + ridge, weighted @ inverse[..., None])
    metres = np.exp(reference[:, 0]) / fit[:, 0, 0].clip(0.7, 1.4)
    misfit = (inverse - (terms @ fit)[..., 0]) ** 2
    spread = np.sqrt(np.average(misfit, axis=1, weights=weights)) + 0.01 * distance[:, 0]

    def as_map(values: Array) -> Array:
        return values.reshape(size[::-1]).astype(np.float32)

    return DepthMap(as_map(metres), camera, "sparse", uncertainty=as_map(metres * spread))


def _log_depth(estimate: DepthMap | None, size: tuple[int, int]) -> Array:
    if estimate is None or not estimate.metres.any():
        return np.zeros(size[::-1])
    nearest_known = distance_transform_edt(
        estimate.metres <= 0, return_distances=False, return_indices=True
    )
    return resampled(np.log(estimate.metres[tuple(nearest_known)]), *size)
