"""The sizes of the built-in depth network, and the inputs of its decoder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sparc_core.geometry import Array, Camera
from sparc_core.perception.encoder_config import ENCODERS, PATCH, EncoderConfig, EncoderSize
from sparc_core.perception.pictures import resampled
from sparc_core.weights_file import Weights, read_weights

CELLS = 4  # predictions along the side of a patch
FORMAT = "sparc-depth"
GRAPH = "depth-decoder"


@dataclass(frozen=True)
class DepthConfig(EncoderConfig):
    width: int = 128
    """Channels in the decoder's blocks."""

    @classmethod
    def on(cls, encoder: EncoderSize) -> Self:
        return cls(**vars(ENCODERS[encoder]))


def decoder_inputs(pixels: Array, camera: Camera) -> dict[str, Array]:
    """What `network.Decoder` takes beside the features of `pixels`, the encoder's image."""
    down, across = pixels.shape[0] // PATCH, pixels.shape[1] // PATCH
    return {
        "colour": resampled(pixels, across * CELLS, down * CELLS),
        "rays": camera.resized(across, down).ray_grid(),
    }


def read_decoder_weights(path: Path) -> Weights:
    return read_weights(path, FORMAT, "weights from `sparc train-depth`")
