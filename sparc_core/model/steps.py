"""The steps of the render-and-compare loop, in PyTorch. The graphs are traced from these."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from accelerate.utils import recursively_apply
from torch import Tensor

from sparc_core.geometry import Array
from sparc_core.model.batch import Batch, Tensors
from sparc_core.model.engine import ROTATIONS, Engine, Pass, StepName
from sparc_core.model.network import AlignmentNet, Auxiliary
from sparc_core.model.poses import Poses

TOKENS_AT_ONCE = {"cpu": 40_000, "cuda": 2_000_000}
TOKENS_PER_THREAD = 4000
ASSUMED_FACE_ERROR = 0.1  # metres, for a network that predicts none


def sample(net: AlignmentNet, inputs: Tensors) -> Tensors:
    """Each box's image samples, which serve every pose."""
    return {"samples": net.sample(Batch.from_named(inputs), inputs["jitter"])}


def start(net: AlignmentNet, inputs: Tensors) -> Tensors:
    return _named("start", net.start(Batch.from_named(inputs), inputs["samples"]))


def compare(net: AlignmentNet, inputs: Tensors) -> Tensors:
    """One pass: the fields of `engine.PassOutput`, the updated poses, and the models' points
    before and after the update."""
    batch, poses = Batch.from_named(inputs), Poses(*(inputs[name] for name in Poses._fields))
    tokens = net.tokenise(batch, inputs["samples"], poses)
    update, logit, auxiliary = net(tokens, poses)
    moved, image_points = update.applied_to(poses), tokens.image_points.mT
    _, moved_points = batch.placed(moved, tokens.cad_points.shape[2])
    outputs = _predicted(logit, auxiliary) if auxiliary else _assumed(logit, poses, image_points)
    outputs["on_object"] = outputs["on_object"] * (image_points[..., 2] > 0)
    return outputs | {
        "score_logit": logit,
        "score": net.probability(logit),
        "image_points": image_points,
        "cad_points": tokens.cad_points.mT,
        "moved_cad_points": moved_points.mT,
        **_named("moved", moved),
    }


STEPS: dict[StepName, Callable[[AlignmentNet, Tensors], Tensors]] = {
    "sample": sample,
    "start": start,
    "compare": compare,
}


def _named(prefix: str, poses: Poses) -> Tensors:
    return {f"{prefix}_{name}": values for name, values in poses._asdict().items()}


def _predicted(logit: Tensor, auxiliary: Auxiliary) -> Tensors:
    """The outputs that the default network predicts besides the score."""
    return {
        "ranking": logit + auxiliary.heading_logits[:, 0] + auxiliary.match_logit,
        "match_logit": auxiliary.match_logit,
        "heading_logits": auxiliary.heading_logits,
        "face_errors": auxiliary.log_face_error.exp().view(-1, 2, 3),
        "depth_scale": torch.stack([auxiliary.log_scale, auxiliary.log_scale_error.exp()], 1),
        "on_object": auxiliary.on_object.sigmoid(),
    }


def _assumed(logit: Tensor, poses: Poses, image_points: Tensor) -> Tensors:
    """Stand-ins for the paper's network, which predicts only whether the heading is right."""
    in_box = poses.to_unit(image_points.mT)
    return {
        "ranking": logit,
        "match_logit": logit,
        "heading_logits": torch.constant_pad_nd(logit[:, None], (0, ROTATIONS - 1)),
        "face_errors": logit.new_full((len(logit), 2, 3), ASSUMED_FACE_ERROR),
        "depth_scale": logit.new_tensor([0, torch.inf]).expand(len(logit), 2),
        "on_object": (in_box.abs() <= 0.5).all(1).float(),
    }


class TorchEngine(Engine):
    """Any network, on the device that holds it."""

    xp = torch

    def __init__(self, net: AlignmentNet) -> None:
        self._net, self._device = net, net.calibration.device
        self.image_size, self.uses_color = net.config.image_size, net.uses_color
        self.predicts_errors = net.predicts_errors
        self.rows_at_once = TOKENS_AT_ONCE.get(self._device.type, 0) // net.token_count

    @torch.inference_mode()
    def run(self, step: StepName, inputs: dict[str, Any]) -> dict[str, Any]:
        with _threads_for(len(inputs["box"]) * self._net.token_count):
            return STEPS[step](self._net, inputs)

    def to_device(self, values: Array) -> Tensor:
        return torch.from_numpy(values).to(self._device)

    def to_host(self, passes: list[Pass]) -> list[Pass]:
        return list(recursively_apply(partial(Tensor.numpy, force=True), passes))


@contextmanager
def _threads_for(tokens: int) -> Iterator[None]:
    """Few threads for few tokens: more are no faster, and on a busy machine much slower."""
    available = torch.get_num_threads()
    torch.set_num_threads(max(1, min(available, tokens // TOKENS_PER_THREAD)))
    try:
        yield
    finally:
        torch.set_num_threads(available)
