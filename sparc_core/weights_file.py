"""A network's weights file: safetensors, with its format, version, sizes and recipe inside."""

import textwrap
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import safetensors.torch
import torch
from torch import nn

from sparc_core.errors import InputError
from sparc_core.files import write_atomically

Net = TypeVar("Net", bound=nn.Module)
VERSION = "1"


def write_weights(path: Path, format: str, net: nn.Module, fields: Mapping[str, object]) -> None:
    """Fields that are not text are stored as JSON."""
    metadata = {"format": format, "version": VERSION} | {
        key: value if isinstance(value, str) else msgspec.json.encode(value, enc_hook=str).decode()
        for key, value in fields.items()
    }
    # Cloned, because safetensors refuses shared tensors.
    tensors = {name: value.cpu().contiguous().clone() for name, value in net.state_dict().items()}
    write_atomically(path, safetensors.torch.save(tensors, metadata))


def read_weights(
    path: Path, format: str, what: str, build: Callable[[Mapping[str, Any]], Net]
) -> Net:
    """`build` makes the network from the stored fields; `what` completes "not …" in a message."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            if metadata.get("format") != format:
                raise InputError(f"{path}: not {what}")
            if metadata.get("version") != VERSION:
                raise InputError(f"{path}: these weights need a newer release of SPARC")
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        with torch.device("meta"):  # so that sizes which the tensors do not have cost no memory
            build(metadata).load_state_dict(tensors, assign=True)
        net = build(metadata)
        net.load_state_dict(tensors)
    except (OSError, KeyError, RuntimeError, safetensors.SafetensorError, ValueError) as error:
        cause = textwrap.shorten(str(error), 160)
        raise InputError(f"{path}: cannot read the weights: {cause}") from error
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise InputError(f"{path}: the weights hold values that are not numbers")
    return net.eval()
