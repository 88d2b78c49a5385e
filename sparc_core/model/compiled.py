"""SPARC-Net on ONNX Runtime, which starts sooner than PyTorch and takes less time for a pass."""

from typing import get_args

from sparc_core.graphs.runtime import GraphRunner, fits
from sparc_core.model.engine import Engine, StepName
from sparc_core.model.inputs import Arrays
from sparc_core.model.sizes import ObjectNetConfig

STEP_GRAPHS: dict[StepName, str] = {step: f"sparc-net-{step}" for step in get_args(StepName)}
TOKENS_AT_ONCE = 7_700  # few enough to stay in the processor's cache
_MOST_THREADS: dict[StepName, int] = {"sample": 1, "start": 1, "compare": 2}  # more gain nothing
# These would move the tokens' long axis from the end, and broadcasts over a short one are slow.
_HARMFUL_OPTIMIZERS = ("TransposeOptimizer", "TransposeOptimizer_CPUExecutionProvider")


def fits_graphs(weights: Arrays) -> bool:
    return all(fits(graph, weights) for graph in STEP_GRAPHS.values())


class CompiledEngine(Engine):
    """The default network, with any weights of the default sizes, on the CPU."""

    image_size = ObjectNetConfig().image_size
    uses_color, predicts_errors = False, True
    rows_at_once = TOKENS_AT_ONCE // ObjectNetConfig().token_count

    def __init__(self, weights: Arrays) -> None:
        self._runners = {
            step: GraphRunner(graph, weights, _MOST_THREADS[step], _HARMFUL_OPTIMIZERS)
            for step, graph in STEP_GRAPHS.items()
        }

    def run(self, step: StepName, inputs: Arrays) -> Arrays:
        return self._runners[step](inputs)
