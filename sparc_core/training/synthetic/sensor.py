"""Exact depth, spoiled as a sensor or a depth network would spoil it."""

import cv2
import numpy as np

from sparc_core.geometry import Array
from sparc_core.geometry.raycast import Hits

SENSOR_WIDTH = 160  # the image width at which the faults' sizes in pixels are given
NEAREST = 0.4  # metres; a sensor measures nothing nearer


def smooth_noise(rng: np.random.Generator, shape: tuple[int, ...], cells: int) -> Array:
    """Smooth noise of about unit spread, with so many cells across the image."""
    coarse = rng.standard_normal((max(2, cells * 3 // 4), cells), dtype=np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def sensed(rng: np.random.Generator, hits: Hits, facing: Array, harshness: float) -> Array:
    """Depth as a structured-light sensor measures it, from perfect (`harshness` 0) to poor (1).

    `facing` is the cosine between each ray and its surface's normal.
    """
    depth, shape = hits.distance, hits.distance.shape
    pixel = shape[1] / SENSOR_WIDTH
    rows, columns = np.indices(shape, np.float32)
    ragged = [
        axis + 0.4 * harshness * pixel * smooth_noise(rng, shape, 70) for axis in (columns, rows)
    ]
    depth = cv2.remap(depth, ragged[0], ragged[1], cv2.INTER_NEAREST, None, cv2.BORDER_REPLICATE)
    if rng.random() < 0.5:  # near things look thicker than they are
        depth = np.where(
            smooth_noise(rng, shape, 30) > -0.3, cv2.erode(depth, np.ones((2, 2))), depth
        )
    if rng.random() < 0.3 * harshness:  # and the thinnest vanish
        depth = cv2.medianBlur(depth, 3)
    jump = cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, np.ones((2, 2))) > 0.08 * depth
    patches = smooth_noise(rng, shape, 24)
    # Holes: at jumps in depth, at grazing angles, and in random patches.
    lost = jump & (
        smooth_noise(rng, shape, 50) < rng.uniform(-2.5, 0.8) * harshness - 1 + harshness
    )
    lost |= facing < harshness * (rng.uniform(0.05, 0.22) + 0.06 * patches)
    lost |= smooth_noise(rng, shape, 10) + 0.4 * patches > rng.uniform(1.6, 3.5) / max(
        harshness, 0.1
    )
    dark = rng.random(hits.mesh.max() + 2) < 0.07 * harshness  # black or shiny things
    lost |= dark[hits.mesh] & (patches > rng.uniform(-1.2, 0.5))
    lost |= (depth < NEAREST) | (depth > rng.uniform(4.5, 10))
    if rng.random() < 0.6 * harshness:  # the rim that registration to the colour camera leaves
        left, right, top, bottom = (rng.integers(0, 4, 4) * pixel).astype(int)
        lost |= (columns < left) | (columns >= shape[1] - right)
        lost |= (rows < top) | (rows >= shape[0] - bottom)
    noise = 0.0011 * depth * smooth_noise(rng, shape, 80) + 0.003 * smooth_noise(rng, shape, 6)
    return np.where(lost, 0, depth * (1 + harshness * noise)).astype(np.float32)


def inpainted(rng: np.random.Generator, depth: Array) -> Array:
    """A sensor's depth as some data sets store it: holes filled from around them, then smoothed."""
    if not depth.any():
        return depth
    _, nearest = cv2.distanceTransformWithLabels(
        (depth == 0).view(np.uint8), cv2.DIST_L1, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    filled = depth[depth > 0][nearest - 1]
    filled = np.where(depth > 0, depth, cv2.blur(filled, (9, 9)))
    return cv2.GaussianBlur(filled, (0, 0), rng.uniform(0.3, 1) * depth.shape[1] / SENSOR_WIDTH)


def estimated(rng: np.random.Generator, hits: Hits, error: float) -> Array:
    """Depth as a network estimates it: blurred and warped by a relative `error`, at true scale."""
    shape = hits.distance.shape
    truth = np.log(np.maximum(hits.distance, 0.2))
    # Each thing stands a little too near or too far as a whole.
    log = truth + rng.normal(0, 0.25 * error, hits.mesh.max() + 2).astype(np.float32)[hits.mesh]
    if rng.random() < 0.6:
        log = cv2.medianBlur(log, 5)
    log = cv2.GaussianBlur(log, (0, 0), rng.uniform(0.4, 1.2 + 14 * error))
    broad = cv2.blur(log, (31, 31))
    log = broad + (log - broad) * (1 - rng.uniform(0, 3.5) * error)
    log += (log - log.mean()) * rng.normal(-error, 1.2 * error)
    for cells, share in ((2, 0.5), (4, 0.3), (9, 0.1), (20, 0.025)):
        log += share * error * smooth_noise(rng, shape, cells)
    return np.exp(log - np.median(log - truth)).astype(np.float32)
