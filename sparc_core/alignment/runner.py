"""Running the network on one frame's boxes. Tensors go no further than this."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np
import torch

from sparc_core.alignment.belief import Belief
from sparc_core.alignment.trace import Hold
from sparc_core.cad.categories import CATEGORIES
from sparc_core.cad.model import CadModel
from sparc_core.cad.surface import surface_of
from sparc_core.devices import has_fast_bfloat16, threads_for
from sparc_core.geometry import Array, Pose
from sparc_core.model.compiled import CompiledEngine, can_compile
from sparc_core.model.inputs import Batch, FrameMaps, Shapes
from sparc_core.model.network import ROTATIONS, AlignmentNet
from sparc_core.model.poses import Poses
from sparc_core.model.refinement import Engine, Pass, passes, search

TOKENS_AT_ONCE = {"cpu": 40_000, "cuda": 2_000_000}  # bounds the memory, however many boxes
COMPILED_TOKENS = 7_700  # so few that they stay in the cache, and PyTorch starts no threads
USUAL_SPREAD = 0.1
GLANCES = 6
Track = list[Belief]


@dataclass(frozen=True, eq=False)
class Query:
    box: Array  # as shares of the image's width and height
    category: str
    model: CadModel


class Runner:
    def __init__(self, net: AlignmentNet, device: torch.device) -> None:
        self.net, self._device = net.to(device), device
        compiled = can_compile(net, device)
        self._engine = CompiledEngine(net) if compiled else Engine(net)
        if has_fast_bfloat16(device) and not compiled:
            net.use_half_precision()
        tokens = COMPILED_TOKENS if compiled else TOKENS_AT_ONCE.get(device.type, 0)
        self._rows_at_once = max(ROTATIONS, tokens // net.token_count)

    @torch.inference_mode()
    def search(
        self, frame: FrameMaps, queries: Sequence[Query], iterations: int
    ) -> list[tuple[list[Track], int]]:
        """For each query, a track from each starting rotation, and which is best."""
        found, step = [], self._rows_at_once // ROTATIONS
        for first in range(0, len(queries), step):
            part = queries[first : first + step]
            with threads_for(ROTATIONS * len(part) * self.net.token_count):
                history, best = search(self._engine, self._batch(frame, part), iterations)
                tracks = _tracks(self.net, history)
            for number, winner in enumerate(best.tolist()):
                found.append((tracks[ROTATIONS * number : ROTATIONS * (number + 1)], winner))
        return found

    @torch.inference_mode()
    def follow(
        self,
        frame: FrameMaps,
        queries: Sequence[Query],
        starts: Sequence[Pose],
        iterations: int,
        hold: Hold | None = None,
        jitter: torch.Tensor | None = None,
    ) -> list[Track]:
        """One track for each query, from its start. With no iterations, it only looks."""
        found, held = [], astuple(hold or Hold())
        for first in range(0, len(queries), self._rows_at_once):
            rows = slice(first, first + self._rows_at_once)
            with threads_for(len(queries[rows]) * self.net.token_count):
                batch = self._batch(frame, queries[rows])
                poses = Poses.from_pose(Pose.stack(starts[rows]), self._device)
                shift = None if jitter is None else jitter[rows].to(self._device)
                samples = self.net.sample(batch, shift)
                history = passes(self._engine, batch, samples, poses, iterations + 1, held)
                found += _tracks(self.net, list(history))
        return found

    def look(
        self, frame: FrameMaps, queries: Sequence[Query], poses: Sequence[Pose]
    ) -> list[Belief]:
        return [track[0] for track in self.follow(frame, queries, poses, 0)]

    def gaze(self, frame: FrameMaps, query: Query, pose: Pose) -> Array:
        """Many more of an object's depth points than one look gives, by shifting the pattern."""
        jitter = torch.rand(GLANCES, 3, generator=torch.Generator().manual_seed(0))
        tracks = self.follow(frame, [query] * GLANCES, [pose] * GLANCES, 0, jitter=jitter)
        return np.unique(np.concatenate([track[0].sure_points for track in tracks]), axis=0)

    def _batch(self, frame: FrameMaps, queries: Sequence[Query]) -> Batch:
        return Batch.of(
            [frame],
            Shapes.of([surface_of(query.model) for query in queries]),
            [0] * len(queries),
            range(len(queries)),
            [CATEGORIES.index(query.category) for query in queries],
            np.array([query.box for query in queries]),
        ).to(self._device)


def _tracks(net: AlignmentNet, history: Sequence[Pass]) -> list[Track]:
    def joined(parts: Sequence[torch.Tensor]) -> torch.Tensor:
        return torch.cat(list(parts)).cpu()

    poses = Poses(*map(joined, zip(*(each.poses for each in history), strict=True))).to_pose()
    score = joined([each.output.score for each in history])
    points = joined([each.tokens.image_points for each in history]).mT.numpy()
    cad_points = joined([each.tokens.cad_points for each in history]).mT.numpy()
    insights = [each.output.insight for each in history if each.output.insight]
    if insights:
        turns, match, spread, scale, belongs = map(joined, list(zip(*insights, strict=True))[:5])
        scale = torch.stack([scale[:, 0], scale[:, 1].exp()], 1)
        spread, belongs = spread.exp().view(-1, 2, 3), belongs.sigmoid()
    else:  # the paper's network says only whether the heading is right
        match, turns = score, score[:, None] * torch.eye(ROTATIONS)[0]
        spread = torch.full((len(score), 2, 3), USUAL_SPREAD)
        scale = torch.tensor([0, torch.inf]).expand(len(score), 2)
        belongs = torch.from_numpy(poses.holds(points))
    columns = (
        net.chance(score.to(net.calibration.device)).tolist(),
        match.tolist(),
        turns.numpy(),
        spread.numpy(),
        scale.numpy(),
        points,
        belongs.numpy() * (points[..., 2] > 0),
        cad_points,
    )
    beliefs = [Belief(poses[row], *values) for row, values in enumerate(zip(*columns, strict=True))]
    rows = len(history[0].output.score)
    return [beliefs[row::rows] for row in range(rows)]
