"""`python -m sparc_core.model.tracing [NAME …]` writes the graphs in assets/graphs.

Run it after changing a network's code; a test fails until you do. It needs the `dev` extra.
"""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np

from sparc_core.assets import GRAPHS
from sparc_core.cad.builtin import BuiltinLibrary
from sparc_core.cad.surface import surface_of
from sparc_core.datasets.frame import DepthMap
from sparc_core.geometry import Camera
from sparc_core.graphs.source import GraphSource
from sparc_core.model.batch import Batch, Shapes
from sparc_core.model.compiled import STEP_GRAPHS
from sparc_core.model.engine import StepName
from sparc_core.model.inputs import FrameMaps
from sparc_core.model.object_net import ObjectNet
from sparc_core.model.priors import Priors
from sparc_core.model.steps import STEPS, TorchEngine
from sparc_core.perception import dinov2
from sparc_core.perception.depth import network as depth_network
from sparc_core.perception.detection import network as detector_network
from sparc_core.perception.encoder_config import ENCODERS


def _step_source(step: StepName) -> GraphSource:
    net = ObjectNet()
    inputs = _example_batch(net.config.image_size).as_inputs()
    jitter = np.zeros((inputs.count, 3), np.float32)
    engine = TorchEngine(net)
    sampled = engine.sample(inputs, jitter)
    given = {
        "sample": inputs.named | {"jitter": jitter},
        "start": sampled.named,
        "compare": sampled.named | engine.start(sampled)._asdict(),
    }
    example = {name: np.asarray(values) for name, values in given[step].items()}
    free_axes = dict.fromkeys(example, (0,))
    return GraphSource(STEP_GRAPHS[step], net, example, free_axes, STEPS[step])


def _example_batch(size: tuple[int, int]) -> Batch:
    """Two frames, three models and five boxes."""
    wall = DepthMap(np.ones(size[::-1], np.float32), Camera.centred(size[0], *size))
    frames, library = [FrameMaps.of(wall, size)] * 2, BuiltinLibrary()
    shapes = Shapes.of([surface_of(library.load(cad)) for cad in library.ids("bin")[:3]])
    priors = Priors.of([0] * 5, np.ones((5, 3)), np.ones((5, 3)))
    boxes = np.tile([0, 0, 1, 1], (5, 1))
    return Batch.of(frames, shapes, [0] * 5, [0] * 5, priors, boxes, [None] * 5)


SOURCES: dict[str, Callable[[], GraphSource]] = {
    **{graph: partial(_step_source, step) for step, graph in STEP_GRAPHS.items()},
    **{f"encoder-{size}": partial(dinov2.graph_source, size) for size in ENCODERS},
    **{f"depth-decoder-{size}": partial(depth_network.graph_source, size) for size in ENCODERS},
    "detector": detector_network.graph_source,
}

if __name__ == "__main__":
    from sparc_core.graphs.writing import write_graph

    for name in sys.argv[1:] or SOURCES:
        write_graph(SOURCES[name](), GRAPHS)
