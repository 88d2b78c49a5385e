"""SPARC-Net's weights file, and the choice of the engine that runs it."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from sparc_core.devices import has_fast_bfloat16, is_cpu, pick_device
from sparc_core.extras import require
from sparc_core.graphs.runtime import OTHER_SIZES
from sparc_core.model.compiled import CompiledEngine, fits_graphs
from sparc_core.model.engine import Engine
from sparc_core.model.migrations import MIGRATIONS
from sparc_core.model.sizes import ObjectNetConfig
from sparc_core.weights_file import Weights, read_weights, reading, write_weights

if TYPE_CHECKING:
    from sparc_core.model.network import AlignmentNet

FORMAT, VERSION = "sparc-net", 3
Sampling = Mapping[str, object]
"""An image size and counts of points, to replace the stored ones."""


def build_net(preset: str, sizes: object) -> "AlignmentNet":
    """`sizes` maps fields of the preset's configuration to values that replace its defaults."""
    if preset == "paper":
        from sparc_core.model.paper.network import PaperNet, PaperNetConfig

        return PaperNet(msgspec.convert(sizes, PaperNetConfig))
    from sparc_core.model.object_net import ObjectNet

    return ObjectNet(msgspec.convert(sizes, ObjectNetConfig))


def save_net(net: "AlignmentNet", path: Path, recipe: object) -> None:
    fields = {"preset": net.preset, "sizes": net.config, "recipe": recipe}
    write_weights(path, FORMAT, net, fields, version=VERSION)


def load_net(path: Path) -> "AlignmentNet":
    return _built(_read(path), {})


def load_engine(path: Path, device: str = "auto", sampling: Sampling | None = None) -> Engine:
    """ONNX Runtime for the default network on a CPU; PyTorch for any other network or device."""
    weights = _read(path)
    default_sizes = weights.fields.get("sizes") == msgspec.json.encode(ObjectNetConfig()).decode()
    if is_cpu(device) and default_sizes and not sampling and fits_graphs(weights.arrays):
        return CompiledEngine(weights.arrays)
    require("train", f"{path}: {OTHER_SIZES}")
    from sparc_core.model.steps import TorchEngine

    picked = pick_device(device)
    net = _built(weights, sampling or {}).to(picked)
    if has_fast_bfloat16(picked):
        net.use_half_precision()
    return TorchEngine(net)


def describe_weights(path: Path) -> str:
    """The file's name and a digest, which tells two runs' weights apart."""
    return f"{path.name} ({hashlib.sha256(path.read_bytes()).hexdigest()[:8]})"


def _read(path: Path) -> Weights:
    weights = read_weights(path, FORMAT, "SPARC-Net weights; `sparc train` writes those", VERSION)
    if "embed.0.bias" in weights.arrays:  # the default network
        for migrate in MIGRATIONS[int(weights.fields["version"]) - 1 :]:
            with reading(path):
                migrate(weights.arrays)
    return weights


def _built(weights: Weights, sampling: Sampling) -> "AlignmentNet":
    def build(stored: Mapping[str, str]) -> "AlignmentNet":
        sizes = msgspec.json.decode(stored["sizes"], type=dict)
        return build_net(stored["preset"], sizes | dict(sampling))

    return weights.loaded_into(build)
