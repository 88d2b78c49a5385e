"""Depth, normals and their uncertainty from a decoder that `sparc train-depth` wrote."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sparc_core.datasets.frame import DepthMap
from sparc_core.geometry import Array, Camera
from sparc_core.geometry.rotation import unit
from sparc_core.graphs.runtime import load_runner
from sparc_core.perception.depth.config import (
    GRAPH,
    DepthConfig,
    decoder_inputs,
    read_decoder_weights,
)
from sparc_core.perception.depth.normal_fusion import fuse
from sparc_core.perception.encoder import shared_encoder
from sparc_core.perception.pictures import resampled

if TYPE_CHECKING:
    from torch import nn

_ENLARGEMENT = 4  # of the decoder's maps


class BuiltinDepth:
    def __init__(self, path: Path, device: str) -> None:
        weights = read_decoder_weights(path)

        def build() -> "nn.Module":
            from sparc_core.perception.depth.network import decoder_with

            return decoder_with(weights)

        self._config = weights.sizes(DepthConfig)
        self._decoder = load_runner(self._config.graph(GRAPH), weights.arrays, build, device)
        self._encoder = shared_encoder(self._config, device)

    def __call__(self, image: Array, camera: Camera) -> DepthMap:
        """The mean of the estimates for the image and for its mirror image."""
        pixels = self._config.pixels(image)
        direct = self._maps(pixels, camera)
        mirrored = self._maps(pixels[:, ::-1], replace(camera, cx=camera.width - 1 - camera.cx))
        mirrored["normals"][0] *= -1
        mean = {name: (direct[name] + mirrored[name][..., ::-1]) / 2 for name in direct}

        normals = unit(mean["normals"].transpose(1, 2, 0))
        height, width = normals.shape[:2]
        log_depth = fuse(mean["log_depth"], normals, camera.resized(width, height))

        size = _ENLARGEMENT * width, _ENLARGEMENT * height
        metres = np.exp(resampled(log_depth, *size))
        uncertainty = metres * resampled(mean["sigma"], *size)
        normals = unit(resampled(normals, *size))
        return DepthMap(metres, camera.resized(*size), "estimate", normals, uncertainty)

    def _maps(self, pixels: Array, camera: Camera) -> dict[str, Array]:
        inputs = {"features": self._encoder.encode(pixels), **decoder_inputs(pixels, camera)}
        outputs = self._decoder({name: values[None] for name, values in inputs.items()})
        return {name: outputs[name][0] for name in ("log_depth", "sigma", "normals")}
