"""The detector's network: a small head on the frozen image encoder.

It has two stages. First every cell of a grid predicts its class, an embedding, and the 2D and 3D
boxes of the object that it lies on. Then each of some seed cells gathers the cells that agree with
it into a mask, and predicts that object's class, boxes and their quality from the whole mask.

Tensors have their channels last. A box is its low corner, then its high corner: in 2D as shares of
the image's sides, and in 3D in metres in the level frame, before the turn about its own centre.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sparc_core.geometry import Array
from sparc_core.graphs.source import GraphSource
from sparc_core.perception.detection import inputs
from sparc_core.perception.detection.config import FIRST_CLASS, GRAPH, DetectorConfig
from sparc_core.perception.detection.decoding import UNCALIBRATED
from sparc_core.perception.detection.grouping import (
    EMBEDDING,
    OBJECT_WIDTH,
    SIDES,
    Evidence,
    Gathered,
    Gatherer,
    side_lengths,
)
from sparc_core.perception.detection.inputs import CELLS, MAP_PIXELS
from sparc_core.perception.detection.layers import mean_places, pick, zeroed
from sparc_core.perception.detection.trunk import CELL_WIDTH, Trunk
from sparc_core.weights_file import Weights

PROBED_LAYERS = 2  # the encoder's last layers, whose features say most about an object's class
_VOTES = (4, 3, 3, 2, SIDES, EMBEDDING)  # the widths of what `_votes` reads from a cell
_CORRECTIONS = (SIDES, 2, 2)  # of the sides; then the heading, and the quality

# What an output of one means. Stored weights depend on these.
_REACH = 0.12  # from a cell to a side of its 2D box, in image sides
_OFFSET = _HALF_SIZE = 0.4  # from a cell's point to its 3D box's centre, and on to a face; metres
_CORRECTION = 0.1  # of a side, as a share of its box
_PROBE_GAIN, _HEADING_GAIN, _LOG_SIZE_GAIN = 0.25, 0.5, 0.5
_MAX_LOG_LENGTH, _MAX_LOG_WEIGHT = 3, 6  # keep the exponentials finite


class DetectorOutput(NamedTuple):
    """`probe_logits` are (B, patches, labels), the `cell_` fields (B, cells, ...), and the rest
    (B, seeds, ...). A heading is the cosine and sine of four times the 3D box's turn."""

    probe_logits: Tensor  # of a linear classifier on the encoder's features
    cell_logits: Tensor
    cell_boxes: Tensor
    cell_boxes_3d: Tensor
    cell_headings: Tensor
    logits: Tensor
    boxes: Tensor
    boxes_3d: Tensor
    headings: Tensor
    quality: Tensor  # logits of the expected overlap with the truth, in 2D and in 3D
    first_masks: Tensor  # (B, seeds, cells) logits
    masks: Tensor  # the same, after the second round


class DetectorNet(nn.Module):
    calibration: Tensor
    """The weights of `decoding`'s cues in the score: a row for photos, and one for depth."""

    def __init__(self, config: DetectorConfig) -> None:
        super().__init__()
        self.config, self._probed = config, PROBED_LAYERS * config.layer_width
        # A row for each label: the weights of the probe, of cells and of objects, each with a bias.
        self._columns = [self._probed + 1, CELL_WIDTH + 1, OBJECT_WIDTH + 1]
        self.label_weights = nn.Parameter(torch.zeros(config.labels, sum(self._columns)))
        self.register_buffer("calibration", torch.tensor([UNCALIBRATED.tolist()] * 2))
        self.trunk = Trunk(config.channels)
        self.votes = nn.Linear(CELL_WIDTH, sum(_VOTES))
        self.from_seed = nn.Linear(CELL_WIDTH, OBJECT_WIDTH)
        self.gatherers = nn.ModuleList([Gatherer(), Gatherer()])
        self.corrections = zeroed(nn.Linear(OBJECT_WIDTH, sum(_CORRECTIONS)))

    def with_classes(self, classes: Iterable[str]) -> "DetectorNet":
        """A copy with an untrained label for each of `classes` that this network lacks."""
        known = self.config.classes
        added = tuple(name for name in classes if name not in known)
        grown, state = DetectorNet(replace(self.config, classes=known + added)), self.state_dict()
        rows = functional.pad(state["label_weights"], (0, 0, 0, len(added)))
        grown.load_state_dict(state | {"label_weights": rows})
        return grown

    def forward(
        self,
        features: Tensor,
        view: Tensor,
        geometry: Tensor,
        classifier: Tensor | None = None,
        seeds: Tensor | None = None,
    ) -> DetectorOutput:
        """`classifier` is `label_weights`, as an input: so one graph serves any set of classes.

        `seeds` are (B, seeds) indices of cells. Default: each patch's likeliest furniture.
        """
        weights = self.label_weights if classifier is None else classifier
        of_patches, of_cells, of_objects = weights.split(self._columns, 1)
        probed = features[..., -self._probed :].flatten(1, 2)
        grid = self.trunk(features, view, geometry)
        state, places = grid.flatten(1, 2), mean_places(view, geometry, MAP_PIXELS // CELLS)
        cell_logits = _classified(state, of_cells)
        if seeds is None:
            seeds = _best_in_each_patch(cell_logits, grid.shape[1], grid.shape[2])

        cells, boxes, cell_headings = self._votes(state, places)
        found = Gathered(
            self.from_seed(pick(state, seeds)).float(),
            pick(cells.keys, seeds),
            pick(cells.sides, seeds),
        )
        found, first_masks = self.gatherers[0](found, cells)
        found, masks = self.gatherers[1](found, cells)
        summary = functional.layer_norm(found.state, (OBJECT_WIDTH,))
        shifts, headings, quality = self.corrections(summary).float().split(_CORRECTIONS, -1)
        sides = found.sides + _CORRECTION * shifts * side_lengths(found.sides)
        return DetectorOutput(
            probe_logits=_PROBE_GAIN * _classified(probed, of_patches),
            cell_logits=cell_logits,
            cell_boxes=boxes[..., :4],
            cell_boxes_3d=boxes[..., 4:],
            cell_headings=_HEADING_GAIN * cell_headings,
            logits=_classified(summary, of_objects),
            boxes=sides[..., :4],
            boxes_3d=sides[..., 4:],
            headings=_HEADING_GAIN * headings,
            quality=quality,
            first_masks=first_masks,
            masks=masks,
        )

    def _votes(self, state: Tensor, places: Tensor) -> tuple[Evidence, Tensor, Tensor]:
        """Also each cell's 2D and 3D box, not yet cut to the image, and its heading."""
        votes = self.votes(state).float().split(_VOTES, -1)
        log_reach, offset, log_size, headings, log_weights, embeddings = votes
        position, point = places[..., :2], places[..., 2:]
        reach = _REACH * log_reach.clamp(max=_MAX_LOG_LENGTH).exp()
        box = torch.cat([position - reach[..., :2], position + reach[..., 2:]], -1)
        centre = point + _OFFSET * offset
        half = _HALF_SIZE * (_LOG_SIZE_GAIN * log_size).clamp(max=_MAX_LOG_LENGTH).exp()
        box_3d = torch.cat([centre - half, centre + half], -1)
        sides = torch.cat([box.clamp(0, 1), box_3d], -1)
        keys = torch.cat([embeddings, sides[..., :4], centre], -1)
        weights = log_weights.clamp(-_MAX_LOG_WEIGHT, _MAX_LOG_WEIGHT).exp()
        return Evidence(state, keys, places, sides, weights), torch.cat([box, box_3d], -1), headings


def network_with(weights: Weights) -> DetectorNet:
    config = weights.sizes(DetectorConfig)
    return weights.loaded_into(lambda _: DetectorNet(config))


def graph_source() -> GraphSource:
    network, rows, columns = DetectorNet(DetectorConfig()), 5, 7
    size = 1, rows * MAP_PIXELS, columns * MAP_PIXELS
    rng = np.random.default_rng(0)

    def random(shape: tuple[int, ...]) -> Array:
        return rng.random(shape, np.float32)

    example = {
        "features": random((1, rows, columns, network.config.channels)),
        "view": random((*size, inputs.VIEW_CHANNELS)),
        "geometry": random((*size, inputs.GEOMETRY_CHANNELS)),
        "classifier": 0.1 * random(network.label_weights.shape),
    }
    free_axes = {"features": (1, 2), "view": (1, 2), "geometry": (1, 2), "classifier": (0,)}
    return GraphSource(GRAPH, network, example, free_axes)


def _classified(values: Tensor, weights: Tensor) -> Tensor:
    return functional.linear(values, weights[:, :-1], weights[:, -1]).float()


def _best_in_each_patch(logits: Tensor, rows: int, columns: int) -> Tensor:
    furniture = logits[..., FIRST_CLASS:].amax(-1) - logits.logsumexp(-1)
    _, indices = functional.max_pool2d(
        furniture.reshape(-1, 1, rows, columns), CELLS, return_indices=True
    )
    return indices.flatten(1)
