"""A batch must stay on its device. PyTorch's `meta` device stands in for a GPU: its tensors hold
no values, so reading one back fails, and so does mixing one with the CPU's."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch
from accelerate.utils import send_to_device

from sparc_core.model.engine import PoseArrays
from sparc_core.model.steps import TorchEngine
from sparc_core.model.weights import build_net
from sparc_core.training.aligner.sources import Sources
from sparc_core.training.aligner.task import AlignmentTask
from sparc_core.training.config import TrainConfig

SIZES = {
    "default": {},
    "paper": {"image_size": (48, 36), "cad_points": 8, "box_points": 8, "context_points": 8},
}


class CountingEngine(TorchEngine):
    uploads = downloads = 0

    def to_device(self, values):
        self.uploads += 1
        return super().to_device(values)

    def to_host(self, passes):
        self.downloads += 1
        return passes


@pytest.fixture(autouse=True)
def without_autocast(monkeypatch):
    """The `meta` device has none to switch off."""
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())


@pytest.fixture(scope="module", params=SIZES)
def task(request, tmp_path_factory):
    net = build_net(request.param, SIZES[request.param])
    sources = Sources(TrainConfig(rooms=1), net, tmp_path_factory.mktemp("rooms"), 1)
    return AlignmentTask(net.to("meta"), *sources.training_and_validation(), {})


def test_more_iterations_move_no_more_data(task):
    examples, _ = task.batch(np.random.default_rng(0), 6)
    inputs, starts = examples.batch.as_inputs(), PoseArrays(*map(np.asarray, examples.truth))
    moves = []
    for iterations in (1, 4):
        engine = CountingEngine(task.network)
        engine.refine(inputs, starts, iterations, (False,) * 3, np.zeros((6, 3), np.float32))
        passes, best = engine.search(inputs, iterations, np.ones((6, 3)))
        assert best.is_meta and passes[-1].at.poses.center.is_meta
        moves.append((engine.uploads, engine.downloads))
    assert moves[0] == moves[1] and moves[0][1] == 2


def test_the_losses_stay_on_the_device(task):
    batch = send_to_device(task.batch(np.random.default_rng(0), 6), "meta")
    for losses in task.losses(task.network, batch):
        torch.stack(list(losses.values())).sum().backward()
    assert all(weight.grad.is_meta for weight in task.network.parameters() if weight.requires_grad)
