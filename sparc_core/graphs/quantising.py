"""Making a graph's linear layers multiply in 8-bit integers, which is about three times as fast.

The graph still takes float weights. ONNX Runtime rounds them once, when it loads the graph.
"""

from collections.abc import Collection
from typing import Any

import onnx_ir as ir
from onnxscript.rewriter import pattern

# Weights get seven bits. With eight, sums overflow on x86 processors that lack VNNI.
_LARGEST_WEIGHT = 63.0
_LEAST_SCALE = 1e-12


def quantising_rule(weights: Collection[str]) -> pattern.RewriteRule:
    """For the layers whose weights have these names. Each output channel gets its own scale."""

    def linear(op: Any, x: ir.Value, weight: ir.Value) -> Any:
        return op.MatMul(x, op.Transpose(weight, _allow_other_attributes=True))

    def quantised(op: Any, x: ir.Value, weight: ir.Value) -> Any:
        largest = op.ReduceMax(op.Abs(weight), op.Constant(value_ints=[1]), keepdims=0)
        scale = op.Div(largest, op.Constant(value_float=_LARGEST_WEIGHT))
        scale = op.Max(scale, op.Constant(value_float=_LEAST_SCALE))
        steps = op.Round(op.Div(weight, op.Unsqueeze(scale, op.Constant(value_ints=[1]))))
        steps = op.Transpose(op.Cast(steps, to=ir.DataType.INT8))
        return op.DynamicQuantizeMatMul(x, steps, scale, _domain="com.microsoft")

    return pattern.RewriteRule(linear, quantised, lambda _, x, weight: weight.name in weights)
