"""Runs the network on object views, in batches that may span frames."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple
from functools import cache
from typing import NamedTuple

import numpy as np

from sparc_core.alignment.object_view import SURE, ObjectView, PoseEstimate
from sparc_core.alignment.trace import Hold
from sparc_core.cad.cuboid import is_cuboid
from sparc_core.cad.surface import surface_of
from sparc_core.geometry import Array, Pose
from sparc_core.model.engine import ROTATIONS, Engine, Pass, PoseArrays
from sparc_core.model.inputs import EngineInputs
from sparc_core.model.priors import Priors, network_index

_DENSE_PASSES = 6

UsualSize = Callable[[str], Sequence[float] | None]
"""From a class's name to its usual size in metres, or None if that is unknown."""

Track = list[PoseEstimate]
"""The estimates at a starting pose and after each iteration."""


class Tracks(NamedTuple):
    """A view's track from each starting rotation."""

    tracks: list[Track]
    best: int

    @property
    def result(self) -> PoseEstimate:
        return self.tracks[self.best][-1]


class Runner:
    def __init__(self, engine: Engine, usual_size: UsualSize) -> None:
        self._usual_size = usual_size
        self._engine, self._rows_at_once = engine, max(ROTATIONS, engine.rows_at_once)
        self.boxes_at_once = self._rows_at_once // ROTATIONS

    def search(
        self, views: Sequence[ObjectView], iterations: int, sizes: Array | None = None
    ) -> list[Tracks]:
        """Refine each view from four starting rotations.

        `sizes` has a row for each view: a size that it must keep, or zeros.
        """
        found = []
        for rows in _batches(len(views), self.boxes_at_once):
            fixed = None if sizes is None else sizes[rows]
            passes, best = self._engine.search(self._inputs(views[rows]), iterations, fixed)
            tracks = _tracks(passes)
            for first, winner in zip(range(0, len(tracks), ROTATIONS), best.tolist(), strict=True):
                found.append(Tracks(tracks[first : first + ROTATIONS], winner))
        return found

    def refine(
        self,
        views: Sequence[ObjectView],
        starts: Sequence[Pose],
        iterations: int,
        hold: Hold | None = None,
        jitter: Array | None = None,
    ) -> list[Track]:
        """Refine each view from its own starting pose."""
        batches = self._refined(views, starts, iterations, hold or Hold(), jitter)
        return [track for passes in batches for track in _tracks(passes)]

    def updated(
        self, views: Sequence[ObjectView], poses: Sequence[Pose], jitter: Array
    ) -> list[PoseEstimate]:
        """One pass that both scores and moves each pose, which must be near its end."""
        batches = self._refined(views, poses, 0, Hold(), jitter)
        return [each for (only,) in batches for (each,) in _tracks([only.after_update()])]

    def evaluate(self, views: Sequence[ObjectView], poses: Sequence[Pose]) -> list[PoseEstimate]:
        """Score each pose, without moving it."""
        return [track[0] for track in self.refine(views, poses, iterations=0)]

    def dense_points(self, view: ObjectView, pose: Pose) -> Array:
        """More of an object's depth points than one pass gives, from shifted pixel patterns."""
        count = _DENSE_PASSES
        tracks = self.refine([view] * count, [pose] * count, 0, jitter=jitters(count))
        return np.unique(np.concatenate([track[0].object_points(SURE) for track in tracks]), axis=0)

    def _refined(
        self,
        views: Sequence[ObjectView],
        starts: Sequence[Pose],
        iterations: int,
        hold: Hold,
        jitter: Array | None,
    ) -> Iterator[list[Pass]]:
        """The passes of each batch."""
        jitter = np.zeros((len(views), 3), np.float32) if jitter is None else jitter
        for rows in _batches(len(views), self._rows_at_once):
            start = Pose.stack(starts[rows])
            parts = (start.center, start.rotation, start.size)
            poses = PoseArrays(*(part.astype(np.float32) for part in parts))
            inputs = self._inputs(views[rows])
            yield self._engine.refine(inputs, poses, iterations, astuple(hold), jitter[rows])

    def _inputs(self, views: Sequence[ObjectView]) -> EngineInputs:
        priors = Priors.of(*zip(*map(self._priors, views), strict=True))
        return EngineInputs.of(
            [view.maps for view in views],
            [surface_of(view.model) for view in views],
            priors,
            np.array([view.box for view in views]),
            [view.mask for view in views],
        )

    def _priors(self, view: ObjectView) -> tuple[int, Sequence[float], Sequence[float]]:
        """A row of `Priors`. A cuboid has no proportions of its own, and takes its class's."""
        category, model = view.detection.category, view.model
        usual_size = self._usual_size(category)
        model_size = usual_size if usual_size and is_cuboid(model.id) else model.stored_box.size
        return network_index(category), usual_size or (0, 0, 0), model_size


@cache
def jitters(count: int) -> Array:
    """(count, 3): shifts of the sampling pattern, which are the same in every run."""
    return np.random.default_rng(0).random((count, 3), np.float32)


def _batches(count: int, size: int) -> Iterator[slice]:
    return (slice(first, first + size) for first in range(0, count, size))


def _tracks(passes: Sequence[Pass]) -> list[Track]:
    """A track for each row of the batch."""
    parts = zip(*(each.at.poses for each in passes), strict=True)
    poses = Pose.from_rotation(*map(np.array, parts))
    return [
        [
            PoseEstimate(
                poses[step, row],
                float(output.score[row]),
                float(output.match_logit[row]),
                output.heading_logits[row],
                output.face_errors[row],
                output.depth_scale[row],
                output.image_points[row],
                output.on_object[row],
                at.cad_points[row],
            )
            for step, (at, output, _) in enumerate(passes)
        ]
        for row in range(poses.center.shape[1])
    ]
