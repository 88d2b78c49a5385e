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


class Pass(NamedTuple):
    """One look at a batch of poses."""

    poses: Poses
    tokens: Tokens
    output: Output


def passes(
    net: AlignmentNet,
    batch: Batch,
    samples: Tensor,
    poses: Poses,
    count: int,
    held: tuple[bool, ...] = (False, False, False),
    forward: torch.nn.Module | None = None,
) -> Iterator[Pass]:
    """Each pass starts where the last one's update led, but for the `held` parts of the pose.

    Training gives `forward`: the network as wrapped for mixed precision and many devices.
    """
    for number in range(count):
        tokens = net.tokenise(batch, samples, poses)
        output = (forward or net)(tokens, poses)
        yield Pass(poses, tokens, output)
        if number + 1 < count:
            moved = output.update.applied_to(poses)
            parts = zip(poses, moved, held, strict=True)
            poses = Poses(*(old if keep else new.detach() for old, new, keep in parts))


def turned_by_quarters(poses: Poses, quarters: Tensor) -> Poses:
    return poses._replace(rotation=poses.rotation @ QUARTER_TURNS.to(quarters.device)[quarters])


def search(net: AlignmentNet, batch: Batch, iterations: int) -> tuple[list[Pass], Tensor]:
    """Refine every box from four rotations; row 4·b + r of each pass is box b's rotation r.

    Also returns each box's best rotation. The last pass only scores.
    """
    samples = net.sample(batch)
    tracks = torch.arange(ROTATIONS * len(samples), device=samples.device)
    rows = tracks // ROTATIONS
    starts = turned_by_quarters(net.start(batch, samples).take(rows), tracks % ROTATIONS)
    history = list(passes(net, batch.take(rows), samples[rows], starts, iterations + 1))
    merit = net.merit([each.output for each in history])
    return history, merit.view(-1, ROTATIONS).argmax(1)
