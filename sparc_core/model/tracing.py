"""`python -m sparc_core.model.tracing` writes the graphs that `compiled` runs.

Run it after any change to the default network or its tokens. It needs the `dev` extra.
"""

import json
from pathlib import Path

import numpy as np
import onnx_ir as ir
import torch
from onnx_ir.passes import common as tidying
from onnxscript.optimizer import fold_constants
from onnxscript.rewriter import pattern, rewrite
from onnxscript.rewriter.rules.common import collapse_slice_rule
from torch import Tensor

from sparc_core.assets import ALIGNER_GRAPHS
from sparc_core.cad.builtin import BuiltinLibrary
from sparc_core.cad.surface import surface_of
from sparc_core.datasets.frame import DepthMap
from sparc_core.geometry import Camera
from sparc_core.model.batch import Batch, Shapes, Tensors
from sparc_core.model.compiled import WEIGHT_SHAPES
from sparc_core.model.engine import StepName
from sparc_core.model.inputs import Arrays, FrameMaps
from sparc_core.model.object_net import ObjectNet
from sparc_core.model.steps import STEPS, TorchEngine

# PyTorch spells it in three steps, and the tokens are full of it.
_SOFTSIGN = pattern.RewriteRule(lambda op, x: x / (op.Abs(x) + 1), lambda op, x: op.Softsign(x))


class _Flat(torch.nn.Module):
    """A step, from and to plain tensors."""

    def __init__(self, net: ObjectNet, step: StepName, names: list[str]) -> None:
        super().__init__()
        self.net, self._step, self._names = net, step, names

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        return STEPS[self._step](self.net, dict(zip(self._names, tensors, strict=True)))


def _traced(net: ObjectNet, step: StepName, example: Arrays, weights: Tensors) -> ir.Model:
    program = torch.onnx.export(
        _Flat(net, step, list(example)).eval(),
        tuple(map(torch.from_numpy, example.values())),
        input_names=list(example),
        dynamic_shapes=(({0: torch.export.Dim.DYNAMIC},) * len(example),),
        optimize=False,
    )
    assert program
    model, absent = program.model, set()
    for name, weight in weights.items():
        absent.add(value := model.graph.initializers[f"net.{name}"])
        value.name, shape = name, ir.Shape(weight.shape)
        value.const_value = ir.ExternalTensor(
            "weights", 0, weight.nbytes, ir.DataType.FLOAT, shape=shape, name=name
        )
    # Done here to save the time at each start; but nothing may be worked out from the weights.
    fold_constants(
        model, should_fold=lambda node: None if absent.isdisjoint(node.inputs) else False
    )
    rewrite(model, [_SOFTSIGN, collapse_slice_rule])
    tidying.RemoveUnusedNodesPass()(model)
    tidying.ClearMetadataAndDocStringPass()(model)
    return model


def _example_batch(size: tuple[int, int]) -> Batch:
    """Two frames, three models and five boxes: the tracer would take equal counts to be tied."""
    wall = DepthMap(np.ones(size[::-1], np.float32), Camera.centred(size[0], *size))
    frames, library = [FrameMaps.of(wall, size)] * 2, BuiltinLibrary()
    shapes = Shapes.of([surface_of(library.load(cad)) for cad in library.ids("bin")[:3]])
    return Batch.of(frames, shapes, [0] * 5, [0] * 5, [0] * 5, np.tile([0, 0, 1, 1], (5, 1)))


def write_graphs(folder: Path) -> None:
    net = ObjectNet()
    inputs, jitter = _example_batch(net.config.image_size).as_inputs(), np.zeros((5, 3), np.float32)
    sampled, start = TorchEngine(net).begin(inputs, jitter)
    examples: dict[StepName, Arrays] = {
        "begin": inputs.named | {"jitter": jitter},
        "look": sampled.named | start._asdict(),
    }
    later = net.state_dict()
    weights = {"begin": {"typical_sizes": later.pop("typical_sizes")}, "look": later}
    for step, example in examples.items():
        ir.save(_traced(net, step, example, weights[step]), folder / f"{step}.onnx")
    shapes = {step: {name: w.shape for name, w in each.items()} for step, each in weights.items()}
    (folder / WEIGHT_SHAPES).write_text(json.dumps(shapes) + "\n")


if __name__ == "__main__":
    write_graphs(ALIGNER_GRAPHS)
