"""A network's weights file: safetensors, with its format, version, sizes and recipe inside."""

import textwrap
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import msgspec
import numpy as np
import safetensors.numpy

from sparc_core.errors import InputError
from sparc_core.files.writing import write_atomically
from sparc_core.geometry import Array

if TYPE_CHECKING:
    from torch import nn

Net = TypeVar("Net", bound="nn.Module")
Sizes = TypeVar("Sizes")


@dataclass(frozen=True, eq=False)
class Weights:
    path: Path
    fields: Mapping[str, str]
    arrays: dict[str, Array]

    def sizes(self, config: type[Sizes]) -> Sizes:
        """The network's stored configuration."""
        with reading(self.path):
            return msgspec.json.decode(self.fields["sizes"], type=config)

    def loaded_into(self, build: Callable[[Mapping[str, str]], Net]) -> Net:
        """`build` makes the network from the stored fields."""
        import torch

        tensors = {name: torch.from_numpy(array) for name, array in self.arrays.items()}
        with reading(self.path):
            # Check the shapes first, without memory: a damaged file may state huge sizes.
            with torch.device("meta"):
                build(self.fields).load_state_dict(tensors, assign=True)
            net = build(self.fields)
            net.load_state_dict(tensors)
        return net.eval()


def write_weights(
    path: Path,
    format: str,
    net: "nn.Module",
    fields: Mapping[str, object],
    half: bool = False,
    version: int = 1,
) -> None:
    """Fields that are not text are stored as JSON. `half` stores float16, in half the space."""
    metadata = {"format": format, "version": str(version)} | {
        key: value if isinstance(value, str) else msgspec.json.encode(value, enc_hook=str).decode()
        for key, value in fields.items()
    }
    arrays = {
        name: value.contiguous().numpy(force=True) for name, value in net.state_dict().items()
    }
    if half:
        arrays = {name: array.astype(np.float16) for name, array in arrays.items()}
    write_atomically(path, safetensors.numpy.save(arrays, metadata))


def read_weights(path: Path, format: str, what: str, newest: int = 1) -> Weights:
    """As float32. `what` describes the expected file, for the message "PATH: not …".

    Versions from 1 to `newest` are read.
    """
    with reading(path), safetensors.safe_open(path, "np") as file:
        fields = file.metadata() or {}
        if fields.get("format") != format:
            raise InputError(f"{path}: not {what}")
        if fields.get("version") not in [str(version) for version in range(1, newest + 1)]:
            raise InputError(f"{path}: these weights need a newer release of SPARC")
        arrays = {name: file.get_tensor(name).astype(np.float32) for name in file.keys()}  # noqa: SIM118
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise InputError(f"{path}: the weights hold values that are not numbers")
    return Weights(path, fields, arrays)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the errors that a damaged file causes into one line that names it."""
    try:
        yield
    except (
        OSError,
        KeyError,
        RuntimeError,
        TypeError,
        ValueError,
        safetensors.SafetensorError,
    ) as error:
        cause = textwrap.shorten(str(error), 160)
        raise InputError(f"{path}: cannot read the weights: {cause}") from error
