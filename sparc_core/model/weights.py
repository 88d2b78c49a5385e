"""SPARC-Net's weights file: safetensors, with the preset, its sizes and the recipe inside."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import msgspec

from sparc_core.model.network import AlignmentNet
from sparc_core.model.object_net import ObjectNet, ObjectNetConfig
from sparc_core.weights_file import read_weights, write_weights

FORMAT = "sparc-net"


def build_net(preset: str, sizes: object) -> AlignmentNet:
    """`sizes` maps fields of the preset's configuration to values that replace its defaults."""
    if preset == "paper":
        from sparc_core.model.paper_net import PaperNet, PaperNetConfig

        return PaperNet(msgspec.convert(sizes, PaperNetConfig))
    return ObjectNet(msgspec.convert(sizes, ObjectNetConfig))


def save_net(net: AlignmentNet, path: Path, recipe: object) -> None:
    write_weights(path, FORMAT, net, {"preset": net.preset, "sizes": net.config, "recipe": recipe})


def load_net(path: Path, sampling: Mapping[str, object] | None = None) -> AlignmentNet:
    """`sampling` replaces the stored image size and counts of points."""

    def build(stored: Mapping[str, str]) -> AlignmentNet:
        sizes = msgspec.json.decode(stored["sizes"], type=dict)
        return build_net(stored["preset"], sizes | dict(sampling or {}))

    return read_weights(path, FORMAT, "SPARC-Net weights; `sparc train` writes those", build)


def describe_weights(path: Path) -> str:
    """The file's name and a digest, which tells two runs' weights apart."""
    return f"{path.name} ({hashlib.sha256(path.read_bytes()).hexdigest()[:8]})"
