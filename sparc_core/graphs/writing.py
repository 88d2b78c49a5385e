"""Tracing a PyTorch module into an ONNX graph without weights. It needs the `dev` extra."""

import json
import math
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import onnx_ir as ir
import torch
from onnx_ir.passes import common as passes
from onnxscript.optimizer import fold_constants
from onnxscript.rewriter import pattern, rewrite
from onnxscript.rewriter.rules.common import collapse_slice_rule

from sparc_core.graphs.quantising import SCALES, STEPS
from sparc_core.graphs.source import GraphSource

# PyTorch exports softsign as three operators.
_SOFTSIGN = pattern.RewriteRule(lambda op, x: x / (op.Abs(x) + 1), lambda op, x: op.Softsign(x))


def write_graph(source: GraphSource, folder: Path) -> None:
    """Write NAME.onnx, and NAME.json with the shape of each weight that it takes.

    There, the name of a quantised weight ends in `STEPS`.
    """
    model = _traced(source)
    module, weights = source.module, {}
    # A weights file uses the names of `state_dict`, which may differ from the attributes'.
    stored_names = {weight: name for name, weight in module.state_dict(keep_vars=True).items()}
    for attribute, weight in (*module.named_parameters(), *module.named_buffers()):
        value = model.graph.initializers.get(f"module.{attribute}")
        if value and weight in stored_names:
            value.name = stored_names[weight]
            value.const_value = _placeholder(value.name, weight.shape)
            weights[value] = weight.shape
    # Folding constants now saves time at each start. Nothing may be computed from the weights.
    fold_constants(
        model, should_fold=lambda node: None if weights.keys().isdisjoint(node.inputs) else False
    )
    rewrite(model, [_SOFTSIGN, collapse_slice_rule, _quantising_rule(source.quantised)])
    passes.RemoveUnusedNodesPass()(model)
    passes.ClearMetadataAndDocStringPass()(model)
    ir.save(model, folder / f"{source.name}.onnx")
    used = {value.name: shape for value, shape in weights.items() if value.uses()}
    used |= {
        f"{v.name}{STEPS}": shape for v, shape in weights.items() if v.name in source.quantised
    }
    (folder / f"{source.name}.json").write_text(json.dumps(used) + "\n")


class _Positional(torch.nn.Module):
    """A source's function, with tuples of tensors in place of dictionaries."""

    def __init__(self, source: GraphSource) -> None:
        super().__init__()
        self.module, self._function = source.module, source.function
        self._names = list(source.example)

    def named_outputs(self, *tensors: torch.Tensor) -> dict[str, torch.Tensor]:
        return self._function(self.module, dict(zip(self._names, tensors, strict=True)))

    def forward(self, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return tuple(self.named_outputs(*tensors).values())


def _traced(source: GraphSource) -> ir.Model:
    module, inputs = _Positional(source).eval(), tuple(map(torch.tensor, source.example.values()))
    free_axes = tuple(
        dict.fromkeys(source.free_axes.get(name, ()), torch.export.Dim.DYNAMIC)
        for name in source.example
    )
    program = torch.onnx.export(
        module,
        inputs,
        input_names=list(source.example),
        output_names=list(module.named_outputs(*inputs)),
        dynamic_shapes=(free_axes,),
        optimize=False,
        verbose=False,
    )
    assert program
    return program.model


def _quantising_rule(weights: Collection[str]) -> pattern.RewriteRule:
    """Makes the linear layers whose weights have these names multiply in integers."""

    def linear(op: Any, x: ir.Value, weight: ir.Value) -> Any:
        return op.MatMul(x, op.Transpose(weight, _allow_other_attributes=True))

    def in_integers(op: Any, x: ir.Value, weight: Any) -> Any:
        outputs, inputs = weight.shape
        steps = _placeholder(weight.name + STEPS, (inputs, outputs), ir.DataType.INT8)
        scales = _placeholder(weight.name + SCALES, (outputs,))
        given = op.initializer(steps), op.initializer(scales)
        return op.DynamicQuantizeMatMul(x, *given, _domain="com.microsoft")

    return pattern.RewriteRule(linear, in_integers, lambda _, x, weight: weight.name in weights)


def _placeholder(
    name: str, shape: Sequence[int], dtype: ir.DataType = ir.DataType.FLOAT
) -> ir.ExternalTensor:
    """A reference to data that the runtime supplies."""
    size = math.prod(shape) * int(dtype.itemsize)
    return ir.ExternalTensor("weights", 0, size, dtype, shape=ir.Shape(shape), name=name)
