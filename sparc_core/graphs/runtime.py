"""Running a network: its shipped graph on ONNX Runtime where that fits, else PyTorch."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING

import msgspec

from sparc_core.assets import GRAPHS
from sparc_core.devices import is_cpu, pick_device
from sparc_core.extras import require
from sparc_core.geometry import Array
from sparc_core.graphs.quantising import STEPS, quantised

if TYPE_CHECKING:
    from torch import nn

MAX_THREADS = 8  # these networks are too small to gain from more
OTHER_SIZES = "a network of other than the default sizes"

Runner = Callable[[Mapping[str, Array]], dict[str, Array]]
"""A network with its weights: from its inputs by name to its outputs by name."""


def load_runner(
    graph: str | None, weights: Mapping[str, Array], build: "Callable[[], nn.Module]", device: str
) -> Runner:
    """`graph` names the shipped graph, or is None for a network of other than the default sizes.

    `build` returns the PyTorch module with its weights. It is called only if PyTorch is needed.
    """
    if is_cpu(device) and graph and fits(graph, weights):
        return GraphRunner(graph, weights)
    require("train", OTHER_SIZES)
    return TorchRunner(build(), device)


def fits(graph: str, weights: Mapping[str, Array]) -> bool:
    """Whether the weights include all that the graph takes, in the shapes that it expects."""
    wanted = {(name.removesuffix(STEPS), shape) for name, shape in _weight_shapes(graph).items()}
    return wanted <= {(name, weight.shape) for name, weight in weights.items()}


class GraphRunner:
    """A shipped graph on the CPU. It uses no more cores than `OMP_NUM_THREADS` allows."""

    def __init__(
        self,
        graph: str,
        weights: Mapping[str, Array],
        most_threads: int = MAX_THREADS,
        disabled_optimizers: Sequence[str] = (),
    ) -> None:
        # ONNX Runtime reports its use to Microsoft unless this is set before it is imported.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(_usable_cores(), most_threads)
        # Otherwise its threads keep a core busy between runs.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        given = _initializers(graph, weights)
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(each) for each in given.values()]
        options.add_external_initializers(list(given), values)
        self._session = onnxruntime.InferenceSession(
            (GRAPHS / f"{graph}.onnx").read_bytes(),
            options,
            ["CPUExecutionProvider"],
            disabled_optimizers=disabled_optimizers,
        )
        self._outputs = [output.name for output in self._session.get_outputs()]

    def __call__(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        return dict(zip(self._outputs, self._session.run(None, dict(inputs)), strict=True))


class TorchRunner:
    """A module whose `forward` takes tensors by name, and returns a named tuple of them."""

    def __init__(self, module: "nn.Module", device: str) -> None:
        self._device = pick_device(device)
        self._module = module.to(self._device).eval()

    def __call__(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        import torch

        tensors = {name: torch.tensor(array, device=self._device) for name, array in inputs.items()}
        with torch.inference_mode():
            outputs = self._module(**tensors)._asdict()
        return {name: tensor.numpy(force=True) for name, tensor in outputs.items()}


def _initializers(graph: str, weights: Mapping[str, Array]) -> dict[str, Array]:
    given: dict[str, Array] = {}
    for listed in _weight_shapes(graph):
        name = listed.removesuffix(STEPS)
        given |= {name: weights[name]} if name == listed else quantised(name, weights[name])
    return given


@cache
def _weight_shapes(graph: str) -> dict[str, tuple[int, ...]]:
    listing = (GRAPHS / f"{graph}.json").read_bytes()
    return msgspec.json.decode(listing, type=dict[str, tuple[int, ...]])


def _usable_cores() -> int:
    limit = os.environ.get("OMP_NUM_THREADS", "")
    if limit.isdecimal():
        return int(limit)
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
