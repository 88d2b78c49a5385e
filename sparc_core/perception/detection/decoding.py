"""From the network's many overlapping guesses to one candidate for each object. NumPy only."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparc_core.geometry import Array, Pose, turn
from sparc_core.perception.detection.config import BACKGROUND, FIRST_CLASS
from sparc_core.perception.detection.inputs import CELLS

_LEAST_SIZE = 0.02  # of a 3D box, in metres
_LEAST_SUPPORT = 0.02


@dataclass(frozen=True)
class DecodingConfig:
    least_score: float = 0.15
    """`detect` leaves out an object with a lower score."""
    class_weights: tuple[float, float, float] = (0.6, 0.15, 0.25)
    """Three sets of class probabilities are multiplied, with these exponents: the whole object's,
    the mean of its cells', and the mean of the linear probe's."""
    same_object: float = 0.6
    """Two guesses whose masks have this IoU are one object."""
    most_background: float = 0.9
    """A guess that is this likely to be a wall or the floor is dropped."""


class Cues(NamedTuple):
    """What a candidate's score is made from. The score's logit is a weighted sum of these."""

    class_logit: float | Array
    quality_logit: float | Array
    quality_3d_logit: float | Array
    taken: float | Array
    """The share of its mask that better candidates claim. It is high for a part, or a double."""
    log_support: float | Array
    """Of the guesses that lie inside its mask, the share that found the same object."""
    log_area: float | Array
    bias: float | Array


UNCALIBRATED = np.array(Cues(0.7, 1.0, 0.0, taken=-3.0, log_support=0.5, log_area=0.0, bias=-0.5))
"""The cues' weights until training has fitted them."""


@dataclass(frozen=True, eq=False)
class Guesses:
    """N objects, as the network gives them."""

    masks: Array  # (N, rows, columns): the share of each cell that the object covers
    boxes: Array  # (N, 4), as shares of the image's sides
    probabilities: Array  # (N, labels)
    quality: Array  # (N, 2): the expected overlap with the truth, in 2D and in 3D
    boxes_3d: Array  # (N, 6), in the level frame
    headings: Array  # (N, 2)

    @property
    def labels(self) -> Array:
        """Each one's likeliest class of furniture, as a label."""
        return FIRST_CLASS + self.probabilities[:, FIRST_CLASS:].argmax(axis=1)

    @property
    def class_probability(self) -> Array:
        return self.probabilities[:, FIRST_CLASS:].max(axis=1)

    @property
    def objectness(self) -> Array:
        return self.quality[:, 0] * (1 - self.probabilities[:, BACKGROUND])

    def poses(self, level_from_camera: Array) -> Pose:
        """The 3D boxes, in the camera."""
        low, high = self.boxes_3d[:, :3], self.boxes_3d[:, 3:]
        turns = turn((0, 1, 0), np.arctan2(self.headings[:, 1], self.headings[:, 0]) / 4)
        centres, sizes = (low + high) / 2 @ level_from_camera, (high - low).clip(_LEAST_SIZE)
        return Pose.from_rotation(centres, level_from_camera.T @ turns, sizes)

    def averaged(self, weights: Array) -> "Guesses":
        """A mean for each row of the (M, N) weights."""
        return Guesses(*(np.tensordot(weights, values, 1) for values in vars(self).values()))


def read_guesses(outputs: Mapping[str, Array], rows: int, config: DecodingConfig) -> Guesses:
    """`outputs` are the network's for one image, whose grid of patches has so many rows."""
    masks = sigmoid(outputs["masks"])
    shares = masks * masks + 1e-9
    shares /= shares.sum(axis=1, keepdims=True)
    patches = _softmax(outputs["probe_logits"]).reshape(rows, -1, outputs["logits"].shape[1])
    probe = patches.repeat(CELLS, axis=0).repeat(CELLS, axis=1).reshape(masks.shape[1], -1)
    of_cells = shares @ _softmax(outputs["cell_logits"])
    opinions = np.array([_softmax(outputs["logits"]), of_cells, shares @ probe])
    probabilities = _softmax(np.tensordot(config.class_weights, np.log(opinions + 1e-6), 1))
    kept = probabilities[:, BACKGROUND] < config.most_background
    return Guesses(
        masks.reshape(len(masks), rows * CELLS, -1)[kept],
        outputs["boxes"][kept].clip(0, 1),
        probabilities[kept],
        sigmoid(outputs["quality"][kept]),
        outputs["boxes_3d"][kept],
        outputs["headings"][kept],
    )


def merge_guesses(guesses: Guesses, config: DecodingConfig) -> tuple[Guesses, Array]:
    """The mean of each group of guesses at one object, and for each mean a row of `Cues`."""
    regions = (_flat(guesses.masks) > 0.5).astype(np.float32)
    weights = _groups(guesses, regions, config.same_object)
    merged = guesses.averaged(weights)
    masks = _flat(merged.masks)
    # Clutter claims little, or a heap of clothes would hide the chair under it.
    claims = masks * np.sqrt(merged.probabilities[:, FIRST_CLASS:].sum(axis=1, keepdims=True))
    claimed = np.maximum.accumulate(np.vstack([0 * masks[:1], claims[:-1]]))
    inside = masks @ regions.T > 0.5 * regions.sum(axis=1)
    support = np.count_nonzero(weights, axis=1) / inside.sum(axis=1).clip(1)
    cues = Cues(
        class_logit=_logit(merged.class_probability),
        quality_logit=_logit(merged.quality[:, 0]),
        quality_3d_logit=_logit(merged.quality[:, 1]),
        taken=np.minimum(masks, claimed).sum(axis=1) / masks.sum(axis=1),
        log_support=np.log(support.clip(_LEAST_SUPPORT, 1)),
        log_area=np.log(masks.mean(axis=1)),
        bias=np.ones(len(masks)),
    )
    return merged, np.array(cues).T


def _groups(guesses: Guesses, regions: Array, least_iou: float) -> Array:
    """(groups, guesses) weights. The best guess that is still free starts each group."""
    shared, areas = regions @ regions.T, regions.sum(axis=1)
    overlaps = shared / (areas[:, None] + areas - shared + 1e-6)
    quality = guesses.quality[:, 0] + 1e-6
    free, groups = areas > 0, []
    for best in np.argsort(-quality * np.sqrt(guesses.class_probability)):
        if free[best]:
            members = free & (overlaps[best] > least_iou)
            groups.append(members * overlaps[best] * quality**2)
            free &= ~members
    weights = np.array(groups, np.float32).reshape(len(groups), len(regions))
    return weights / weights.sum(axis=1, keepdims=True)


def _flat(masks: Array) -> Array:
    count, rows, columns = masks.shape
    return masks.reshape(count, rows * columns)


# SciPy has these three, but importing it would slow every start.
def sigmoid(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def _logit(probabilities: Array) -> Array:
    probabilities = probabilities.clip(1e-3, 1 - 1e-3)
    return np.log(probabilities / (1 - probabilities))


def _softmax(logits: Array) -> Array:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)
