"""Training the depth and normal decoder on encoded examples."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from sparc_core.geometry import Array
from sparc_core.perception.depth.network import Decoder, Prediction, save_decoder
from sparc_core.training.depth.losses import depth_losses, depth_metrics, normal_metrics
from sparc_core.training.loop.encoded import Batch, EncodedExamples
from sparc_core.training.loop.optimizers import muon_and_adamw
from sparc_core.training.loop.task import Task, Validation

VALIDATION_BATCH_SIZE = 8
STD_SAMPLE_SIZE = 32  # examples from which each feature channel's standard deviation is measured
PICTURE_MAX_DEPTH = 6  # metres at the far end of the validation picture's colour scale


@dataclass(frozen=True)
class FeatureNoise:
    """Real photos' features differ from those of synthetic pictures. This noise, drawn for each
    example and channel, keeps the decoder from relying on any one channel."""

    dropout: float = 0.1
    """The share of channels that are set to zero."""
    shift: float = 0.3
    """The standard deviation of an added offset, as a share of the channel's own."""


NOISE = FeatureNoise()


class DepthTask(Task):
    network: Decoder

    def __init__(
        self,
        decoder: Decoder,
        training: EncodedExamples,
        validation: EncodedExamples,
        record: object,
    ) -> None:
        """`record` says how the run was made, and is stored with its weights."""
        self.network = decoder
        self._training, self._validation, self._record = training, validation, record
        sample = training.draw(np.random.default_rng(0), STD_SAMPLE_SIZE)["features"].float()
        self._channel_std = sample.std((0, 1, 2))

    def optimizers(self, learning_rate: float) -> list[torch.optim.Optimizer]:
        return muon_and_adamw(self.network, learning_rate, convolutions=True)

    def batch(self, rng: np.random.Generator, size: int) -> Batch:
        batch = self._training.draw(rng, size)
        shape = (size, 1, 1, len(self._channel_std))
        kept = torch.from_numpy((rng.random(shape) > NOISE.dropout) / (1 - NOISE.dropout))
        shift = torch.from_numpy(rng.normal(0, NOISE.shift, shape)) * self._channel_std
        batch["features"].mul_(kept.bfloat16()).add_(shift.bfloat16())
        return batch

    def losses(self, network: nn.Module, batch: Batch) -> Iterator[dict[str, Tensor]]:
        predicted = network(batch["features"].float(), batch["colour"], batch["rays"])
        targets = (batch[name] for name in ("metres", "normals", "up", "furniture"))
        yield depth_losses(Prediction(*predicted), *targets)

    def validate(self) -> Validation:
        device, figures = next(self.network.parameters()).device, defaultdict(list)
        pictures: dict[str, Array] = {}
        for batch in self._validation.in_order(VALIDATION_BATCH_SIZE):
            inputs = batch["features"].float(), batch["colour"], batch["rays"]
            predicted = self.network(*(values.to(device) for values in inputs))
            metres = predicted.log_depth.exp().cpu()
            normals = predicted.normals.permute(0, 2, 3, 1).cpu()
            for row in range(len(metres)):
                measures = depth_metrics(metres[row], batch["metres"][row])
                measures |= normal_metrics(normals[row], batch["normals"][row])
                for name, value in measures.items():
                    figures[name].append(value)
            if not pictures:
                sheet = _contact_sheet(batch, metres, normals)
                pictures["colour, depth, truth, normals, truth"] = sheet
        means = {name: float(np.nanmean(values)) for name, values in figures.items()}
        return Validation(means, pictures)

    def save(self, path: Path, figures: dict[str, float]) -> None:
        save_decoder(path, self.network, {"settings": self._record, "validation": figures})


def _contact_sheet(batch: Batch, metres: Tensor, normals: Tensor) -> Array:
    """A row for each example: its colours, then its predicted and true depth and normals."""

    def coloured(depth: Tensor) -> Array:
        levels = (depth.flatten(0, 1) * 255 / PICTURE_MAX_DEPTH).clamp(0, 255).byte().numpy()
        return cv2.applyColorMap(levels, cv2.COLORMAP_TURBO)[..., ::-1]

    normal_maps = [
        (127 - 127 * each).flatten(0, 1).byte().numpy() for each in (normals, batch["normals"])
    ]
    colour = batch["colour"].flatten(0, 1).numpy()
    return np.hstack([colour, coloured(metres), coloured(batch["metres"]), *normal_maps])
