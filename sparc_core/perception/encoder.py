"""The frozen DINOv2 image encoders, which the depth network and the detector read."""

import hashlib
import re
import threading
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING

import cv2
import numpy as np
import safetensors.numpy
from cachetools import LRUCache

from sparc_core.datasets.frame import Frame
from sparc_core.devices import has_fast_bfloat16, pick_device
from sparc_core.geometry import Array, Camera
from sparc_core.graphs.runtime import Runner, TorchRunner, load_runner
from sparc_core.perception.encoder_config import GRAPH, PATCH, EncoderConfig
from sparc_core.perception.hub import model_folder, using
from sparc_core.perception.pictures import shrunk

if TYPE_CHECKING:
    from sparc_core.perception.dinov2 import Dinov2

_LONGEST_SIDE = 800  # of the image that the networks start from; more than they look at
_KEPT_BYTES = 64 * 2**20  # of recent encodings: about 35 images
# The parts of the hub's weight names that `dinov2.Dinov2`, with its flatter modules, leaves out.
_NESTING = re.compile(
    r"\b(dinov2|embeddings|patch_embeddings|encoder|attention|output|mlp)\.|\.lambda1"
)


def network_image(frame: Frame) -> tuple[Array, Camera]:
    """The frame's colours and their camera. Networks that start from these share an encoding."""
    return shrunk(frame, _LONGEST_SIDE)


def shared_encoder(config: EncoderConfig, device: str = "auto") -> "Encoder":
    """The process's one encoder of this kind. The first call loads it, or downloads it."""
    return _shared(EncoderConfig(config.encoder, config.layers, config.layer_width), device)


class Encoder:
    """Its methods take uint8 RGB images in whole patches, as `EncoderConfig.pixels` makes them.

    `for_training` uses PyTorch in bfloat16 where the hardware has it, which is faster and
    rounds the features a little. Safe to share between threads.
    """

    def __init__(
        self, config: EncoderConfig, device: str = "auto", for_training: bool = False
    ) -> None:
        folder = model_folder(config.encoder)
        with using(config.encoder):
            stored = safetensors.numpy.load_file(folder / "model.safetensors")
            weights = {
                _NESTING.sub("", name): weight.astype(np.float32, copy=False)
                for name, weight in stored.items()
            }
            self._positions = weights["position_embeddings"][0]
            self._run = _load(config, weights, device, for_training)
        self._positions_for = cache(self._resized_positions)
        self._recent: LRUCache[object, Array] = LRUCache(_KEPT_BYTES, lambda each: each.nbytes)
        self._lock = threading.Lock()

    def encode(self, pixels: Array) -> Array:
        """One (H, W, 3) image's read-only features, (down, across, channels). The latest are kept,
        so that the next network to ask for them does not wait."""
        key = pixels.shape, hashlib.sha256(pixels.tobytes()).digest()
        with self._lock:
            if key not in self._recent:
                self._recent[key] = self.encode_batch(pixels[None])[0]
                self._recent[key].flags.writeable = False
            return self._recent[key]

    def encode_batch(self, pixels: Array) -> Array:
        """(B, H, W, 3) images to (B, down, across, channels) float32 features. None is kept."""
        positions = self._positions_for(pixels.shape[1] // PATCH, pixels.shape[2] // PATCH)
        inputs = {"pixels": np.ascontiguousarray(pixels), "positions": positions}
        return self._run(inputs)["features"]

    def _resized_positions(self, down: int, across: int) -> Array:
        """The class token's position embedding, then the patches', resized to this grid."""
        side = round((len(self._positions) - 1) ** 0.5)
        square = self._positions[1:].reshape(side, side, -1)
        # As matrices, because OpenCV cannot resize an image of so many channels.
        rows, columns = (
            cv2.resize(np.eye(side), (side, count), interpolation=cv2.INTER_CUBIC)
            for count in (down, across)
        )
        grid = np.einsum("yi,xj,ijc->yxc", rows, columns, square, optimize=True)
        return np.vstack([self._positions[:1], grid.reshape(down * across, -1)], dtype=np.float32)


_shared = cache(Encoder)


def _load(
    config: EncoderConfig, weights: Mapping[str, Array], device: str, for_training: bool
) -> Runner:
    def build() -> "Dinov2":
        import torch

        from sparc_core.perception.dinov2 import Dinov2

        with torch.device("meta"):
            module = Dinov2(config.layer_width, config.layers)
        tensors = {name: torch.from_numpy(weights[name]) for name in module.state_dict()}
        module.load_state_dict(tensors, assign=True)
        return module

    if for_training and has_fast_bfloat16(pick_device(device)):
        module = build()
        module.use_bfloat16()
        return TorchRunner(module, device)
    return load_runner(config.graph(GRAPH), weights, build, device)
