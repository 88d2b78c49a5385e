"""The detector's losses. Cells that nobody has labelled have no weight in any of them."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from sparc_core.perception.detection import inputs
from sparc_core.perception.detection.config import CLUTTER, FIRST_CLASS
from sparc_core.perception.detection.inputs import CELLS
from sparc_core.perception.detection.layers import pick
from sparc_core.perception.detection.network import DetectorOutput
from sparc_core.training.detector.config import DetectorLossWeights
from sparc_core.training.loop.encoded import Batch

_LABEL_SMOOTHING = 0.02
_OBJECT_LABEL_WEIGHT = 0.5  # against that of the cells' labels
_FIRST_MASK_WEIGHT = 0.5  # against that of the final mask
_MASK_ENTROPY_WEIGHT = 0.5  # against that of the Dice loss
_MASK_ADDED_AREA = 40  # cells, so that the smallest objects do not dominate the cross-entropy


class _Targets(NamedTuple):
    """The objects of some cells, each (B, cells, ...)."""

    labels: Tensor
    boxes: Tensor
    boxes_3d: Tensor
    headings: Tensor
    weights: Tensor
    weights_2d: Tensor  # zero for the background
    weights_3d: Tensor  # zero also for clutter, and without depth


def detector_losses(
    found: DetectorOutput, batch: Batch, weights: DetectorLossWeights
) -> dict[str, Tensor]:
    cells = _targets(batch, batch["owners"], batch["weights"])
    slots = batch["owners"].gather(1, batch["seeds"])
    seeds = _targets(batch, slots, (batch["weights"].gather(1, batch["seeds"]) > 0).float())

    cell_2d, _ = _box_losses(_within_image(found.cell_boxes, cells.boxes), cells.boxes)
    cell_3d, _ = _box_losses(found.cell_boxes_3d, cells.boxes_3d)
    seed_2d, overlap_2d = _box_losses(_within_image(found.boxes, seeds.boxes), seeds.boxes)
    seed_3d, overlap_3d = _box_losses(found.boxes_3d, seeds.boxes_3d)
    masks = pick(batch["cover"], slots)
    first_mask, _ = _mask_losses(found.first_masks, masks)
    mask, mask_overlap = _mask_losses(found.masks, masks)
    is_object = seeds.labels >= CLUTTER
    overlaps = torch.stack([(overlap_2d * mask_overlap).sqrt(), overlap_3d], -1).detach()
    quality = functional.binary_cross_entropy_with_logits(
        found.quality, overlaps * is_object[..., None], reduction="none"
    )
    losses = {
        "probe": _probe_loss(found.probe_logits, cells, batch["features"].shape[1]),
        "label": _label_loss(found.cell_logits, cells)
        + _OBJECT_LABEL_WEIGHT * _label_loss(found.logits, seeds),
        "box": _mean(cell_2d, cells.weights_2d) + _mean(seed_2d, seeds.weights_2d),
        "box_3d": _mean(cell_3d, cells.weights_3d) + _mean(seed_3d, seeds.weights_3d),
        "heading": _heading_loss(found.cell_headings, cells) + _heading_loss(found.headings, seeds),
        "mask": _mean(_FIRST_MASK_WEIGHT * first_mask + mask, seeds.weights_2d),
        "quality": _mean(quality[..., 0], seeds.weights) + _mean(quality[..., 1], seeds.weights_3d),
    }
    return {name: getattr(weights, name) * loss for name, loss in losses.items()}


def _targets(batch: Batch, slots: Tensor, weights: Tensor) -> _Targets:
    labels = batch["labels"].gather(1, slots).clamp(min=0)
    has_depth = batch["geometry"][..., inputs.IS_MEASURED].flatten(1).amax(1, keepdim=True)
    return _Targets(
        labels,
        pick(batch["boxes"], slots),
        pick(batch["boxes_3d"], slots),
        pick(batch["headings"], slots),
        weights,
        weights * (labels >= CLUTTER),
        weights * (labels >= FIRST_CLASS) * has_depth,
    )


def _mean(losses: Tensor, weights: Tensor) -> Tensor:
    return (losses * weights).sum() / (weights.sum() + 1e-3)


def _label_loss(logits: Tensor, targets: _Targets) -> Tensor:
    losses = functional.cross_entropy(
        logits.flatten(0, 1),
        targets.labels.flatten(),
        reduction="none",
        label_smoothing=_LABEL_SMOOTHING,
    )
    return _mean(losses, targets.weights.flatten())


def _probe_loss(logits: Tensor, cells: _Targets, rows: int) -> Tensor:
    """Each patch is judged on the labels of all its cells."""

    def by_patch(values: Tensor) -> Tensor:
        grid = values.view(len(values), rows, CELLS, -1, CELLS)
        return grid.transpose(2, 3).reshape(len(values), -1, CELLS * CELLS)

    losses = -logits.log_softmax(-1).gather(-1, by_patch(cells.labels))
    return _mean(losses, by_patch(cells.weights))


def _heading_loss(headings: Tensor, targets: _Targets) -> Tensor:
    return _mean((headings - targets.headings).abs().sum(-1), targets.weights_3d)


def _within_image(boxes: Tensor, truth: Tensor) -> Tensor:
    """Where the image's border cuts an object, a side beyond that border is right."""
    return torch.where((truth <= 0) | (truth >= 1), boxes.clamp(0, 1), boxes)


def _box_losses(boxes: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """One minus the generalised IoU, and the IoU, of boxes in any number of dimensions."""
    # With the coordinates first, each step works on long runs of memory.
    (low, high), (true_low, true_high) = (
        each.movedim(-1, 0).contiguous().chunk(2) for each in (boxes, truth)
    )

    def volume(lengths: Tensor) -> Tensor:
        first, *rest = lengths.relu()
        for length in rest:
            first = first * length
        return first

    inner = high.minimum(true_high) - low.maximum(true_low)
    lengths, true_lengths = high - low, true_high - true_low
    shared, hull = volume(inner), volume(lengths + true_lengths - inner) + 1e-7
    union = volume(lengths) + volume(true_lengths) - shared + 1e-7
    return 2 - shared / union - union / hull, shared / union


def _mask_losses(logits: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """The Dice loss plus a cross-entropy that is scaled by the object's area; and the IoU."""
    masks, area = logits.sigmoid(), truth.sum(-1)
    shared = (masks * truth).sum(-1)
    total = (masks * masks).sum(-1) + (truth * truth).sum(-1) + 0.1
    entropy = functional.binary_cross_entropy_with_logits(logits, truth, reduction="none").sum(-1)
    loss = 1 - 2 * shared / total + _MASK_ENTROPY_WEIGHT * entropy / (area + _MASK_ADDED_AREA)
    return loss, shared / (total - shared)
