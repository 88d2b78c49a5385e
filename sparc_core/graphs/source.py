"""What a shipped graph is traced from."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn

from sparc_core.geometry import Array


def _forward(module: nn.Module, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
    return module(**inputs)._asdict()


@dataclass(frozen=True)
class GraphSource:
    name: str
    """Of its files in assets/graphs."""
    module: nn.Module
    """The network at its default sizes, with any float32 weights."""
    example: Mapping[str, Array]
    """Inputs by name. Give each free axis a length above one, and unrelated axes different
    lengths, or the tracer takes them to be fixed or equal."""
    free_axes: Mapping[str, tuple[int, ...]]
    """For each input, the axes whose length may differ from the example's."""
    function: Callable[[Any, dict[str, Tensor]], dict[str, Tensor]] = _forward
    """From the module and the inputs to the outputs, whose names must differ from the inputs'.
    By default the module takes the inputs by name, and returns a named tuple."""
    quantised: Collection[str] = ()
    """The weights of the linear layers that multiply in 8-bit integers."""
