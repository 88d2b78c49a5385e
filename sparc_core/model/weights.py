"""SPARC-Net's weights file: safetensors, with the preset, its sizes and the recipe inside."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import msgspec
import safetensors.torch
import torch

from sparc_core.errors import InputError
from sparc_core.files import write_atomically
from sparc_core.model.network import AlignmentNet
from sparc_core.model.object_net import ObjectNet, ObjectNetConfig

FORMAT, VERSION = "sparc-net", "1"


def build_net(preset: str, sizes: object) -> AlignmentNet:
    """`sizes` maps fields of the preset's configuration to values that replace its defaults."""
    if preset == "paper":
        from sparc_core.model.paper_net import PaperNet, PaperNetConfig

        return PaperNet(msgspec.convert(sizes, PaperNetConfig))
    return ObjectNet(msgspec.convert(sizes, ObjectNetConfig))


def save_net(net: AlignmentNet, path: Path, recipe: object) -> None:
    metadata = {
        "format": FORMAT,
        "version": VERSION,
        "preset": net.preset,
        "sizes": msgspec.json.encode(net.config).decode(),
        "recipe": msgspec.json.encode(recipe, enc_hook=str).decode(),
    }
    # Cloned, because safetensors refuses the paper's shared blocks.
    tensors = {name: tensor.cpu().clone() for name, tensor in net.state_dict().items()}
    write_atomically(path, safetensors.torch.save(tensors, metadata))


def load_net(path: Path, sampling: Mapping[str, object] | None = None) -> AlignmentNet:
    """`sampling` replaces the stored image size and counts of points."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            if metadata.get("format") != FORMAT:
                raise InputError(f"{path}: not SPARC-Net weights; `sparc train` writes those")
            if metadata.get("version") != VERSION:
                raise InputError(f"{path}: these weights need a newer release of SPARC")
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        sizes = msgspec.json.decode(metadata["sizes"], type=dict) | dict(sampling or {})
        with torch.device("meta"):  # so that sizes which the tensors do not have cost no memory
            build_net(metadata["preset"], sizes).load_state_dict(tensors, assign=True)
        net = build_net(metadata["preset"], sizes)
        net.load_state_dict(tensors)
    except (
        OSError,
        KeyError,
        RuntimeError,
        safetensors.SafetensorError,
        ValueError,
        msgspec.MsgspecError,
    ) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{path}: cannot read the weights: {cause}") from error
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise InputError(f"{path}: the weights hold values that are not numbers")
    return net.eval()


def describe_weights(path: Path) -> str:
    """The file's name and a digest, which tells two runs' weights apart."""
    return f"{path.name} ({hashlib.sha256(path.read_bytes()).hexdigest()[:8]})"
