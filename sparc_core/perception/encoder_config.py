"""Which image encoder a network is built on, and the size at which it sees an image."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from sparc_core.geometry import Array
from sparc_core.perception.pictures import resampled

PATCH = 14  # pixels along the side of a patch
GRAPH = "encoder"
_WIDEST_ASPECT = 8  # a longer strip is squeezed to this


@dataclass(frozen=True)
class EncoderConfig:
    """The configuration of each network that reads the encoder's features extends this one."""

    encoder: str = "facebook/dinov2-small"
    """The Hugging Face name or the folder of a DINOv2 model."""
    layers: tuple[int, ...] = (5, 8, 10, 12)
    """The layers whose outputs are joined into a patch's features, counted from 1."""
    layer_width: int = 384
    """Channels in one layer's output."""
    patches: Annotated[int, Meta(ge=8, le=10_000)] = 300
    """About how many patches cover an image, whatever its size."""

    @property
    def channels(self) -> int:
        return self.layer_width * len(self.layers)

    def graph(self, name: str) -> str | None:
        """The shipped graph `name` for this encoder, or None if the encoder has other sizes."""
        for size, known in ENCODERS.items():
            if (self.layers, self.layer_width) == (known.layers, known.layer_width):
                return f"{name}-{size}"
        return None

    def patch_grid(self, width: int, height: int) -> tuple[int, int]:
        """Patches across and down, for an image of this size."""
        stretch = math.sqrt(min(max(width / height, 1 / _WIDEST_ASPECT), _WIDEST_ASPECT))
        side = math.sqrt(self.patches)
        return round(side * stretch), round(side / stretch)

    def pixels(self, image: Array) -> Array:
        """The (H, W, 3) image, resized to whole patches."""
        across, down = self.patch_grid(image.shape[1], image.shape[0])
        return resampled(image, across * PATCH, down * PATCH)


EncoderSize = Literal["small", "base"]
ENCODERS: dict[EncoderSize, EncoderConfig] = {
    "small": EncoderConfig(),
    "base": EncoderConfig("facebook/dinov2-base", layers=(8, 10, 12), layer_width=768),
}
"""The encoders that have a shipped graph."""
