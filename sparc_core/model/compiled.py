"""The default network in ONNX Runtime, which spares the CPU PyTorch's cost for each small step.

`python -m sparc_core.model.tracing` makes the graphs from the same code. They hold no weights, so
they serve any that have the default sizes.
"""

import os
from collections.abc import Iterator
from itertools import islice

import torch
from torch import Tensor

from sparc_core.assets import ALIGNER_GRAPHS
from sparc_core.model.inputs import Batch
from sparc_core.model.network import AlignmentNet, Insight, Output, Tokens
from sparc_core.model.object_net import ObjectNetConfig
from sparc_core.model.poses import Poses, Update
from sparc_core.model.refinement import Engine, Pass

MOST_THREADS = 2  # a pass is too small to share among more


def can_compile(net: AlignmentNet, device: torch.device) -> bool:
    return device.type == "cpu" and net.config == ObjectNetConfig()


def graph_weights(net: AlignmentNet) -> dict[str, dict[str, Tensor]]:
    """For each graph, what it takes from the weights file."""
    return {
        "begin": {"typical_sizes": net.get_buffer("typical_sizes")},
        "look": dict(net.named_parameters()),
    }


def batch_inputs(batch: Batch) -> dict[str, Tensor]:
    shapes = {f"shapes.{name}": table for name, table in batch.shapes._asdict().items()}
    return shapes | {name: value for name, value in batch._asdict().items() if name != "shapes"}


def look_inputs(batch: Batch, samples: Tensor, poses: Poses) -> dict[str, Tensor]:
    return batch_inputs(batch) | poses._asdict() | {"samples": samples}


class _Graph:
    def __init__(self, name: str, weights: dict[str, Tensor], threads: int) -> None:
        # Its builds report their use to Microsoft, unless they are told not to before they load.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Or its threads would keep a core busy between passes, which the window needs.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        arrays = (weight.numpy(force=True) for weight in weights.values())
        values = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, arrays))
        options.add_external_initializers(list(weights), values)
        graph = (ALIGNER_GRAPHS / f"{name}.onnx").read_bytes()
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def __call__(self, inputs: dict[str, Tensor]) -> Iterator[Tensor]:
        arrays = self._session.run(None, {name: value.numpy() for name, value in inputs.items()})
        return map(torch.from_numpy, arrays)


class CompiledEngine(Engine):
    def __init__(self, net: AlignmentNet) -> None:
        super().__init__(net)
        weights = graph_weights(net)
        self._begin = _Graph("begin", weights["begin"], 1)
        self._look = _Graph("look", weights["look"], min(MOST_THREADS, torch.get_num_threads()))

    def begin(self, batch: Batch) -> tuple[Tensor, Poses]:
        samples, *start = self._begin(batch_inputs(batch))
        return samples, Poses(*start)

    def look(self, batch: Batch, samples: Tensor, poses: Poses) -> Pass:
        found = self._look(look_inputs(batch, samples, poses))
        tokens = Tokens(*islice(found, len(Tokens._fields)))
        update = Update(*islice(found, len(Update._fields)))
        score, *insight = found
        return Pass(poses, tokens, Output(update, score, Insight(*insight)))
