"""True masks, spoiled as a detector would spoil them."""

from dataclasses import dataclass

import cv2
import numpy as np

from sparc_core.geometry import Array
from sparc_core.training.synthetic.sensor import smooth_noise


@dataclass(frozen=True)
class MaskErrors:
    """Lengths are in pixels of the mask."""

    merged_share: float = 0.2
    """How often the mask also holds a thing that touches the object."""
    cut_share: float = 0.2
    """How often it lacks the part of the object that lies beyond a random line."""
    most_cut: float = 0.6
    """The largest share of the object that is lost in that way."""
    blur: tuple[float, float] = (0.6, 2.0)
    """Blurring and then thresholding loses thin parts, and fills gaps."""
    threshold: tuple[float, float] = (0.3, 0.55)
    most_warp: float = 1.2
    warp_cells: int = 12


ERRORS = MaskErrors()


def detected_mask(rng: np.random.Generator, instances: Array, instance: int) -> Array | None:
    """Booleans for the pixels of `instances` that a detector might give to that `instance`."""
    mask = instances == instance
    if not mask.any():
        return None
    if rng.random() < ERRORS.cut_share:
        rows, columns = np.nonzero(mask)
        along = rng.normal() * rows + rng.normal() * columns
        lost = along.argsort()[: int(len(along) * rng.uniform(0, ERRORS.most_cut))]
        mask[rows[lost], columns[lost]] = False
    if rng.random() < ERRORS.merged_share:
        touching = instances[cv2.dilate(mask.view(np.uint8), np.ones((3, 3))) > 0]
        if len(others := touching[(touching != instance) & (touching > 0)]):
            mask |= instances == rng.choice(others)
    soft = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), rng.uniform(*ERRORS.blur))
    warp = rng.uniform(0, ERRORS.most_warp)
    y, x = (
        axis + warp * smooth_noise(rng, mask.shape, ERRORS.warp_cells)
        for axis in np.indices(mask.shape, np.float32)
    )
    soft = cv2.remap(soft, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return np.asarray(soft > rng.uniform(*ERRORS.threshold) * soft.max())
