"""Scoring the detector on held-back examples, and fitting its scores to them."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from sparc_core.geometry import Array
from sparc_core.perception.detection.config import FIRST_CLASS
from sparc_core.perception.detection.decoding import (
    UNCALIBRATED,
    DecodingConfig,
    merge_guesses,
    read_guesses,
    sigmoid,
)
from sparc_core.perception.detection.network import DetectorNet
from sparc_core.training.detector.examples import SLOTS
from sparc_core.training.loop.encoded import EncodedExamples

LEAST_IOU = 0.5  # of a detection's box with that of an object of its class, for it to be right
LEAST_SHARE = 0.004  # of the image; finding a smaller object is right, but missing it is no fault
_BATCH_SIZE = 4
_PULL_TO_UNCALIBRATED = 3.0  # keeps the fit sound when there are few examples


@dataclass(frozen=True, eq=False)
class Matches:
    """Every candidate in some examples, N in all."""

    cues: Array  # (N, cues)
    labels: Array  # (N,)
    right: Array  # (N,) booleans
    counted: Array  # (N,) booleans; false for those that found an object under LEAST_SHARE
    true_labels: Array  # of each object that should be found

    def calibration(self) -> Array:
        """The cues' weights, by logistic regression: a score is then the chance of being right."""

        def cost(weights: Array) -> tuple[float, Array]:
            logits, moved = self.cues @ weights, weights - UNCALIBRATED
            entropy = (np.logaddexp(0, logits) - self.right * logits).sum()
            slope = self.cues.T @ (sigmoid(logits) - self.right)
            pull = _PULL_TO_UNCALIBRATED * moved
            return entropy + pull @ moved / 2, slope + pull

        return np.asarray(minimize(cost, UNCALIBRATED, jac=True).x)

    def mean_average_precision(self, calibration: Array) -> float:
        order = np.argsort(-self.cues @ calibration)
        order, precisions = order[self.counted[order]], []
        for label, total in zip(*np.unique(self.true_labels, return_counts=True), strict=True):
            right = self.right[order][self.labels[order] == label]
            precision = right.cumsum() / np.arange(1, len(right) + 1)
            precisions.append(np.maximum.accumulate(precision[::-1])[::-1][right].sum() / total)
        return float(np.mean(precisions or [0]))

    def recall(self, calibration: Array) -> float:
        """The share of the objects that `detect` would find."""
        kept = sigmoid(self.cues @ calibration) >= DecodingConfig().least_score
        return float((self.right & self.counted & kept).sum() / max(len(self.true_labels), 1))


def match_examples(network: DetectorNet, examples: EncodedExamples, with_depth: bool) -> Matches:
    device, parts, config = network.label_weights.device, [], DecodingConfig()
    for batch in examples.in_order(_BATCH_SIZE):
        inputs = batch["features"], batch["view"], batch["geometry"] * with_depth
        found = network(*(values.to(device).float() for values in inputs))
        arrays = {name: values.numpy(force=True) for name, values in found._asdict().items()}
        for row, slots in enumerate(batch["slots"].numpy()):
            outputs = {name: values[row] for name, values in arrays.items()}
            guesses = read_guesses(outputs, batch["features"].shape[1], config)
            merged, cues = merge_guesses(guesses, config)
            labels, boxes = batch["labels"][row].numpy(), batch["boxes"][row].numpy()
            is_large = np.bincount(slots.ravel(), minlength=SLOTS) >= LEAST_SHARE * slots.size
            overlaps = _overlaps(merged.boxes, boxes) * (merged.labels[:, None] == labels)
            matched = _matched_slots(overlaps, cues @ UNCALIBRATED)
            right = matched >= 0
            wanted = labels[is_large & (labels >= FIRST_CLASS)]
            parts.append((cues, merged.labels, right, ~right | is_large[matched], wanted))
    return Matches(*map(np.concatenate, zip(*parts, strict=True)))


def _overlaps(boxes: Array, others: Array) -> Array:
    """(N, M) IoUs."""
    low = np.maximum(boxes[:, None, :2], others[:, :2])
    high = np.minimum(boxes[:, None, 2:], others[:, 2:])
    shared = (high - low).clip(0).prod(axis=2)
    areas, other_areas = ((each[:, 2:] - each[:, :2]).prod(axis=1) for each in (boxes, others))
    return shared / (areas[:, None] + other_areas - shared + 1e-9)


def _matched_slots(overlaps: Array, scores: Array) -> Array:
    """For each candidate its object, or −1. The better candidates choose first."""
    matched = np.full(len(scores), -1)
    for index in np.argsort(-scores):
        if overlaps[index].max() >= LEAST_IOU:
            matched[index] = overlaps[index].argmax()
            overlaps[:, matched[index]] = 0
    return matched
