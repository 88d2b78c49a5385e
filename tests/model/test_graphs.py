"""The shipped graphs against the code. If they differ, run `python -m sparc_core.model.tracing`."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from huggingface_hub.constants import HF_HOME

from sparc_core.alignment.pipeline import Pipeline
from sparc_core.assets import GRAPHS
from sparc_core.cad.builtin import BuiltinLibrary
from sparc_core.cad.surface import surface_of
from sparc_core.graphs.runtime import GraphRunner
from sparc_core.model.batch import Batch, Shapes
from sparc_core.model.compiled import CompiledEngine
from sparc_core.model.engine import PoseArrays
from sparc_core.model.inputs import FrameMaps
from sparc_core.model.object_net import ObjectNet
from sparc_core.model.poses import small_turn
from sparc_core.model.priors import HIDDEN, Priors
from sparc_core.model.steps import TorchEngine
from sparc_core.model.tracing import SOURCES
from sparc_core.model.weights import load_engine, save_net
from tests.commands import ROOM_BOXES, ROOM_FRAMES
from tests.perception.test_encoder import relative_error


@pytest.fixture(scope="module")
def net():
    """With weights that no graph was traced from."""
    torch.manual_seed(0)
    net = ObjectNet()
    torch.nn.init.normal_(net.head.weight, std=0.05)
    net.typical_sizes *= 1.1
    net.calibration += 0.3
    return net.eval()


def random_batch(rng, count, size):
    depths = [frame.depth() for frame in Pipeline().dataset][:2]
    depths.append(replace(depths[0], metres=0 * depths[0].metres, source="estimate"))
    library = BuiltinLibrary()
    shapes = Shapes.of([surface_of(library.load(cad)) for cad in library.ids("chair")[:2]])
    corners = np.sort(rng.random((count, 2, 2)), axis=1) + np.array([[0], [0.02]])
    *rows, category = (rng.integers(limit, size=count).tolist() for limit in (3, 2, 18))
    usual, model = rng.uniform(0.1, 2, (2, count, 3))
    priors = Priors.of(np.minimum(category, HIDDEN), usual * (usual[:, :1] > 1), model)
    frames = [FrameMaps.of(depth, size) for depth in depths]
    masks = [rng.random((9, 7)) < 0.5 if row % 3 != 1 else None for row in range(count)]
    return Batch.of(frames, shapes, *rows, priors, corners.reshape(-1, 4).clip(0, 1), masks)


def assert_agree(found, expected):
    assert found.keys() == expected.keys()
    for name in expected:
        assert found[name].shape == expected[name].shape
        # A point on the very border of a pixel or a cell may fall on either side.
        assert np.isclose(found[name], expected[name], atol=2e-3, rtol=1e-3).mean() > 0.995, name


def test_every_shipped_graph_has_a_source():
    assert {path.stem for path in GRAPHS.iterdir()} == SOURCES.keys()


@pytest.mark.parametrize("name", SOURCES)
def test_each_graph_is_current(name):
    """With weights that it was not traced from, and none of them zero."""
    torch.manual_seed(0)
    source = SOURCES[name]()
    with torch.no_grad():
        for weight in source.module.eval().parameters():
            weight += 0.01 * torch.randn_like(weight)
        inputs = {key: torch.tensor(array) for key, array in source.example.items()}
        expected = {key: out.numpy() for key, out in source.function(source.module, inputs).items()}
    weights = {key: weight.numpy() for key, weight in source.module.state_dict().items()}
    found = GraphRunner(source.name, weights)(source.example)
    if source.quantised:
        assert all(relative_error(found[key], expected[key]) < 0.05 for key in expected)
    else:
        assert_agree(found, expected)


@pytest.mark.parametrize("count", [1, 2, 5, 40])
def test_sparc_nets_graphs_take_any_batch(net, count, tmp_path):
    rng = np.random.default_rng(count)
    inputs = random_batch(rng, count, net.config.image_size).as_inputs()
    save_net(net, tmp_path / "net.safetensors", {})
    fast, plain = load_engine(tmp_path / "net.safetensors", "cpu"), TorchEngine(net)
    assert isinstance(fast, CompiledEngine)
    jitter = rng.random((count, 3), np.float32)

    def assert_engines_agree(step, given):
        expected = plain.run(step, {name: plain.to_device(each) for name, each in given.items()})
        assert_agree(fast.run(step, given), {name: each.numpy() for name, each in expected.items()})

    assert_engines_agree("sample", inputs.named | {"jitter": jitter})
    sampled = fast.sample(inputs, jitter)
    assert_engines_agree("start", sampled.named)
    start = fast.start(sampled)
    noise = rng.standard_normal((3, count, 3), np.float32)
    for shift, turn, growth in (0.05 * noise, noise):  # some end behind the camera, or far outside
        rotation = small_turn(torch.from_numpy(turn)).numpy()
        poses = PoseArrays(start.center + shift, rotation, start.size * np.exp(growth))
        assert_engines_agree("compare", sampled.named | poses._asdict())


def test_aligning_on_a_cpu_does_not_wait_for_pytorch(tmp_path):
    command = ["align", ROOM_FRAMES, "--boxes", ROOM_BOXES, "-o", "a.json", "--scene", "--shape"]
    python = [sys.executable, "-X", "importtime", "-m", "sparc_core"]
    done = subprocess.run(
        [*python, *command, "--device", "cpu"], cwd=tmp_path, capture_output=True, check=True
    )
    imported = set(done.stderr.decode().split())
    assert "onnxruntime" in imported and "torch" not in imported


def test_aligning_leaves_no_telemetry_behind(tmp_path):
    """Unless told not to, ONNX Runtime stores a device id and a queue of events to upload."""
    home = tmp_path / "home"
    home.mkdir()
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("ORT_", "XDG_", "CI"))}
    command = ("-m", "sparc_core", "align", ROOM_FRAMES, "--boxes", ROOM_BOXES, "-o", "a.json")
    environment |= {"HOME": str(home), "HF_HOME": HF_HOME}
    subprocess.run([sys.executable, *command], cwd=tmp_path, env=environment, check=True)
    assert not list(home.rglob("*"))
