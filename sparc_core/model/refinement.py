"""The render-and-compare loop."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from sparc_core.model.inputs import Batch
from sparc_core.model.network import ROTATIONS, AlignmentNet, Output, Tokens
from sparc_core.model.poses import Poses, turn_about

QUARTER_TURNS = turn_about(1, torch.arange(ROTATIONS) * math.pi / 2).round()
SETTLED = 3  # iterations after which a pose moves so little that the look before it scores it too


class Pass(NamedTuple):
    """One look at a batch of poses."""

    poses: Poses
    tokens: Tokens
    output: Output


class Engine:
    """The two steps that the loop is made of, in PyTorch."""

    def __init__(self, net: AlignmentNet, forward: torch.nn.Module | None = None) -> None:
        """Training gives `forward`: the network as wrapped for mixed precision and many devices."""
        self.net, self._forward = net, forward or net

    def begin(self, batch: Batch) -> tuple[Tensor, Poses]:
        """Each box's image samples, and the first of its starting poses."""
        samples = self.net.sample(batch)
        return samples, self.net.start(batch, samples)

    def look(self, batch: Batch, samples: Tensor, poses: Poses) -> Pass:
        tokens = self.net.tokenise(batch, samples, poses)
        return Pass(poses, tokens, self._forward(tokens, poses))


def passes(
    engine: Engine,
    batch: Batch,
    samples: Tensor,
    poses: Poses,
    count: int,
    held: tuple[bool, ...] = (False, False, False),
) -> Iterator[Pass]:
    """Each pass starts where the last one's update led, but for the `held` parts of the pose."""
    for number in range(count):
        yield (last := engine.look(batch, samples, poses))
        if number + 1 < count:
            moved = last.output.update.applied_to(poses)
            parts = zip(poses, moved, held, strict=True)
            poses = Poses(*(old if keep else new.detach() for old, new, keep in parts))


def turned_by_quarters(poses: Poses, quarters: Tensor) -> Poses:
    return poses._replace(rotation=poses.rotation @ QUARTER_TURNS.to(quarters.device)[quarters])


def search(engine: Engine, batch: Batch, iterations: int) -> tuple[list[Pass], Tensor]:
    """Refine every box from four rotations; row 4·b + r of each pass is box b's rotation r.

    There is a pass for the start and for each iteration. Also returns each box's best rotation.
    """
    samples, start = engine.begin(batch)
    tracks = torch.arange(ROTATIONS * len(samples), device=samples.device)
    rows = tracks // ROTATIONS
    starts = turned_by_quarters(start.take(rows), tracks % ROTATIONS)
    batch, looks = batch.take(rows), iterations + (iterations < SETTLED)
    history = list(passes(engine, batch, samples[rows], starts, looks))
    if looks == iterations:
        history.append(_moved_on(batch, history[-1]))
    merit = engine.net.merit([each.output for each in history])
    return history, merit.view(-1, ROTATIONS).argmax(1)


def _moved_on(batch: Batch, last: Pass) -> Pass:
    """A pass at the pose that its update leads to, without another look."""
    poses = last.output.update.applied_to(last.poses)
    _, cad_points = batch.placed(poses, last.tokens.cad_points.shape[2])
    return Pass(poses, last.tokens._replace(cad_points=cad_points), last.output)
