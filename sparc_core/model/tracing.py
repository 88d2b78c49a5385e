"""`python -m sparc_core.model.tracing` writes the graphs that `compiled` runs.

Run it after any change to the default network or its tokens. It needs the `dev` extra.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx_ir as ir
import torch
from onnx_ir.passes import common as tidying
from onnxscript.optimizer import fold_constants
from onnxscript.rewriter import pattern, rewrite
from torch import Tensor

from sparc_core.assets import ALIGNER_GRAPHS
from sparc_core.cad.builtin import BuiltinLibrary
from sparc_core.cad.surface import surface_of
from sparc_core.datasets.frame import DepthMap
from sparc_core.geometry import Camera
from sparc_core.model.compiled import batch_inputs, graph_weights, look_inputs
from sparc_core.model.inputs import Batch, FrameMaps, Shapes
from sparc_core.model.object_net import ObjectNet
from sparc_core.model.poses import Poses
from sparc_core.model.refinement import Engine

Inputs = dict[str, Tensor]
Step = Callable[[Engine, Inputs], tuple[Tensor, ...]]
# PyTorch spells it in three steps, and the tokens are full of it.
_SOFTSIGN = pattern.RewriteRule(lambda op, x: x / (op.Abs(x) + 1), lambda op, x: op.Softsign(x))


def _batch(given: Inputs) -> Batch:
    shapes = Shapes(*(given[f"shapes.{name}"] for name in Shapes._fields))
    return Batch(given["maps"], shapes, *(given[name] for name in Batch._fields[2:]))


def _begin(engine: Engine, given: Inputs) -> tuple[Tensor, ...]:
    samples, start = engine.begin(_batch(given))
    return samples, *start


def _look(engine: Engine, given: Inputs) -> tuple[Tensor, ...]:
    poses = Poses(*(given[name] for name in Poses._fields))
    _, tokens, (update, score, insight) = engine.look(_batch(given), given["samples"], poses)
    assert insight
    return *tokens, *update, score, *insight


class _Flat(torch.nn.Module):
    """A step, from and to plain tensors."""

    def __init__(self, net: ObjectNet, step: Step, names: list[str]) -> None:
        super().__init__()
        self.net, self._step, self._names = net, step, names

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        return self._step(Engine(self.net), dict(zip(self._names, tensors, strict=True)))


def _traced(net: ObjectNet, step: Step, example: Inputs, weights: Inputs) -> ir.Model:
    program = torch.onnx.export(
        _Flat(net, step, list(example)).eval(),
        tuple(example.values()),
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
    rewrite(model, [_SOFTSIGN])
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
    batch, weights = _example_batch(net.config.image_size), graph_weights(net)
    for name, step, example in (
        ("begin", _begin, batch_inputs(batch)),
        ("look", _look, look_inputs(batch, *Engine(net).begin(batch))),
    ):
        ir.save(_traced(net, step, example, weights[name]), folder / f"{name}.onnx")


if __name__ == "__main__":
    write_graphs(ALIGNER_GRAPHS)
