"""The decoder of the built-in depth network, in PyTorch. It reads the image encoder's features.

It gives two distributions for every pixel: a Gaussian over log-depth, and an angular
von Mises-Fisher distribution over the normal.
"""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sparc_core.geometry import Camera
from sparc_core.graphs.source import GraphSource
from sparc_core.perception.depth.config import (
    CELLS,
    FORMAT,
    GRAPH,
    DepthConfig,
    decoder_inputs,
    read_decoder_weights,
)
from sparc_core.perception.encoder_config import PATCH, EncoderSize
from sparc_core.weights_file import Weights, write_weights

# Stored weights depend on all of these constants.
_OUTPUT_CHANNELS = (1, 1, 3, 1)  # log-depth, its sigma, the normal, its kappa
_FINE_WIDTH = 48  # channels in the layers that add detail from the colours
# Gains that bring each input to about unit variance, and start the outputs near their priors.
_FEATURE_GAIN, _RAY_GAIN, _GRAVITY_GAIN, _OUTPUT_GAIN = 0.4, 3, 2, 0.25
_MID_GREY, _COLOUR_SPREAD = 128, 64
_USUAL_DEPTH = 2  # metres
_USUAL_UP = (0, -1, -0.4)  # in a camera that looks a little down
_USUAL_SIGMA, _USUAL_KAPPA, _MIN_SIGMA_OR_KAPPA = 0.1, 3, 0.01
_MIN_DESCENT = 0.1  # metres per metre of depth; flatter rays meet the floor too far away to matter


class Prediction(NamedTuple):
    log_depth: Tensor  # (B, H, W)
    sigma: Tensor  # (B, H, W): the standard deviation of log-depth, given the right scale
    normals: Tensor  # (B, 3, H, W)
    kappa: Tensor  # (B, H, W): the normal's concentration
    up: Tensor  # (B, 3): against gravity


class _Block(nn.Module):
    """A residual pair of convolutions, which also sees the mean over the whole image."""

    def __init__(self, width: int, dilation: int = 1) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.near = nn.Conv2d(width, width, 3, padding=dilation, dilation=dilation)
        self.whole = nn.Conv2d(width, width, 1)
        self.out = nn.Conv2d(width, width, 1)

    def forward(self, x: Tensor) -> Tensor:
        normed = self.norm(x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)
        mixed = self.near(normed) + self.whole(normed.mean((2, 3), keepdim=True))
        return x + self.out(functional.relu(mixed))


class Decoder(nn.Module):
    """It first finds which way is up, then coarse maps, and then adds detail from the colours."""

    def __init__(self, config: DepthConfig) -> None:
        super().__init__()
        self.config, width, outputs = config, config.width, sum(_OUTPUT_CHANNELS)
        self.project = nn.Conv2d(config.channels, width, 1)
        self.from_rays = nn.Conv2d(3, width, 1)
        self.early = nn.Sequential(_Block(width), _Block(width, 2))
        self.up_votes = nn.Conv2d(width, 3 + 1, 1)  # a direction, and its weight
        self.from_gravity = nn.Conv2d(3 + 1 + 1, width, 1)  # see `_gravity_cues`
        self.late = nn.Sequential(*(_Block(width, dilation) for dilation in (1, 4, 2, 1)))
        self.coarse = nn.Conv2d(width, outputs, 1)
        self.to_half = nn.ConvTranspose2d(width, _FINE_WIDTH, 2, stride=2)
        self.from_colour = nn.Conv2d(3, _FINE_WIDTH, 4, stride=2, padding=1)
        self.fine = nn.Sequential(
            nn.ReLU(),
            nn.Conv2d(_FINE_WIDTH, _FINE_WIDTH, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(_FINE_WIDTH, outputs * 2**2, 3, padding=1),
            nn.PixelShuffle(2),
        )

    def forward(self, features: Tensor, colour: Tensor, rays: Tensor) -> Prediction:
        """Channels last: the encoder's features, the uint8 image with CELLS pixels to a patch,
        and each patch's ray at a depth of one."""
        features, colour, rays = (x.permute(0, 3, 1, 2) for x in (features, colour, rays))
        lens = self.from_rays(_RAY_GAIN * _lens_cues(rays))
        x = self.early(_FEATURE_GAIN * self.project(features) + lens)

        directions, weights = self.up_votes(x).float().flatten(2).split([3, 1], dim=1)
        up = (directions * weights.softmax(2)).sum(2) + directions.new_tensor(_USUAL_UP)
        up = functional.normalize(up, dim=1)
        x = self.late(x + self.from_gravity(_GRAVITY_GAIN * _gravity_cues(up, rays)))

        coarse = functional.interpolate(self.coarse(x).float(), scale_factor=CELLS, mode="bilinear")
        detail = self.from_colour((colour.float() - _MID_GREY) / _COLOUR_SPREAD)
        maps = coarse + self.fine(self.to_half(x) + detail)
        log_depth, sigma, normals, kappa = maps.split(list(_OUTPUT_CHANNELS), dim=1)
        return Prediction(
            log_depth=_OUTPUT_GAIN * log_depth[:, 0] + math.log(_USUAL_DEPTH),
            sigma=_MIN_SIGMA_OR_KAPPA + _USUAL_SIGMA * functional.softplus(sigma[:, 0]),
            normals=functional.normalize(normals, dim=1),
            kappa=_MIN_SIGMA_OR_KAPPA + _USUAL_KAPPA * functional.softplus(kappa[:, 0]),
            up=up,
        )


def _lens_cues(rays: Tensor) -> Tensor:
    """Each ray's x and y, and the log of their spread, which gives the field of view."""
    spread = rays[:, :2].std((2, 3)).norm(dim=1).log()[:, None, None, None]
    return torch.cat([rays[:, :2], spread.expand_as(rays[:, :1])], dim=1)


def _gravity_cues(up: Tensor, rays: Tensor) -> Tensor:
    """The up direction, how fast each ray descends, and the log-depth at which it would meet a
    level surface one metre below the camera."""
    up = up[..., None, None].expand_as(rays)
    descent = -(rays * up).sum(1, keepdim=True)
    return torch.cat([up, descent, -descent.clamp(min=_MIN_DESCENT).log()], dim=1)


def save_decoder(path: Path, decoder: Decoder, recipe: object) -> None:
    write_weights(path, FORMAT, decoder, {"sizes": decoder.config, "recipe": recipe})


def load_decoder(path: Path) -> Decoder:
    return decoder_with(read_decoder_weights(path))


def decoder_with(weights: Weights) -> Decoder:
    return weights.loaded_into(lambda _: Decoder(weights.sizes(DepthConfig)))


def graph_source(size: EncoderSize) -> GraphSource:
    config, (count, down, across) = DepthConfig.on(size), (2, 5, 7)
    rng = np.random.default_rng(0)
    pixels = rng.integers(256, size=(down * PATCH, across * PATCH, 3), dtype=np.uint8)
    one = {"features": rng.standard_normal((down, across, config.channels), np.float32)}
    one |= decoder_inputs(pixels, Camera.centred(100, across * PATCH, down * PATCH))
    example = {name: np.stack([values] * count) for name, values in one.items()}
    free_axes = dict.fromkeys(example, (0, 1, 2))
    return GraphSource(f"{GRAPH}-{size}", Decoder(config), example, free_axes)
