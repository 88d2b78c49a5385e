"""DINOv2, the vision transformer behind `perception.encoder`, in PyTorch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sparc_core.geometry import Array
from sparc_core.graphs.source import GraphSource
from sparc_core.perception.encoder_config import ENCODERS, GRAPH, PATCH, EncoderSize

_HEAD_WIDTH = 64  # channels in an attention head, in every size of DINOv2
_MLP_RATIO = 4
_NORM_EPSILON = 1e-6
_IMAGENET_MEAN, _IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
# A few inputs of these layers are hundreds of times the rest, which 8 bits would round to zero.
_LAYERS_WITH_OUTLIERS = {"small": set(), "base": {"layer.8.fc2", "layer.11.fc2"}}


class Encoded(NamedTuple):
    features: Tensor  # (B, down, across, layers × width)


class _Layer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm1, self.norm2 = (nn.LayerNorm(width, _NORM_EPSILON) for _ in range(2))
        self.query, self.key, self.value, self.dense = (nn.Linear(width, width) for _ in range(4))
        self.fc1 = nn.Linear(width, _MLP_RATIO * width)
        self.fc2 = nn.Linear(_MLP_RATIO * width, width)
        self.layer_scale1, self.layer_scale2 = (nn.Parameter(torch.ones(width)) for _ in range(2))

    def forward(self, tokens: Tensor) -> Tensor:
        precision = self.query.weight.dtype
        normed = self.norm1(tokens).to(precision)
        query, key, value = (
            project(normed).unflatten(2, (-1, _HEAD_WIDTH)).transpose(1, 2)
            for project in (self.query, self.key, self.value)
        )
        attended = functional.scaled_dot_product_attention(query, key, value)
        tokens = tokens + self.layer_scale1 * self.dense(attended.transpose(1, 2).flatten(2))
        hidden = functional.gelu(self.fc1(self.norm2(tokens).to(precision)))
        return tokens + self.layer_scale2 * self.fc2(hidden)


class Dinov2(nn.Module):
    """The first `max(layers)` layers. It returns the normalised patch tokens after `layers`."""

    def __init__(self, width: int, layers: Sequence[int]) -> None:
        super().__init__()
        self._returned_layers = layers
        self.projection = nn.Conv2d(3, width, PATCH, stride=PATCH)
        self.cls_token = nn.Parameter(torch.zeros(1, 1, width))
        self.layer = nn.ModuleList(_Layer(width) for _ in range(max(layers)))
        self.layernorm = nn.LayerNorm(width, _NORM_EPSILON)

    def use_bfloat16(self) -> None:
        """For the layers' matrix products. The norms and the residual sums stay in float32."""
        for module in self.modules():
            if isinstance(module, nn.Linear):
                module.bfloat16()

    def forward(self, pixels: Tensor, positions: Tensor) -> Encoded:
        """`pixels` is (B, H, W, 3) uint8, in whole patches. `positions` is (1 + patches, width):
        the position embeddings of the class token and of this grid."""
        mean, std = positions.new_tensor(_IMAGENET_MEAN), positions.new_tensor(_IMAGENET_STD)
        patches = self.projection(((pixels.float() / 255 - mean) / std).permute(0, 3, 1, 2))
        count, _, down, across = patches.shape
        tokens = torch.cat([self.cls_token.expand(count, -1, -1), patches.flatten(2).mT], dim=1)
        states = [tokens + positions]
        for layer in self.layer:
            states.append(layer(states[-1]))
        features = torch.cat([self.layernorm(states[n][:, 1:]) for n in self._returned_layers], 2)
        return Encoded(features.unflatten(1, (down, across)))


def graph_source(size: EncoderSize) -> GraphSource:
    config, (down, across) = ENCODERS[size], (3, 5)
    rng = np.random.default_rng(0)
    example: dict[str, Array] = {
        "pixels": rng.integers(256, size=(2, down * PATCH, across * PATCH, 3), dtype=np.uint8),
        "positions": rng.standard_normal((1 + down * across, config.layer_width), np.float32),
    }
    free_axes = {"pixels": (0, 1, 2), "positions": (0,)}
    module = Dinov2(config.layer_width, config.layers)
    layers = {name for name, each in module.named_modules() if isinstance(each, nn.Linear)}
    quantised = {f"{name}.weight" for name in layers - _LAYERS_WITH_OUTLIERS[size]}
    return GraphSource(f"{GRAPH}-{size}", module, example, free_axes, quantised=quantised)
