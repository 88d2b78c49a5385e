"""Choosing CAD models: a coarse index makes a shortlist, and the network scores it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from sparc_core.alignment.belief import Belief
from sparc_core.alignment.runner import Query, Runner
from sparc_core.cad.index import ClassIndex
from sparc_core.cad.library import CadLibrary
from sparc_core.cad.model import CadModel
from sparc_core.cad.surface import CELL_CENTERS
from sparc_core.geometry import Array, Pose
from sparc_core.model.inputs import FrameMaps

SEEN_THROUGH = 0.1  # metres by which a surface must lie behind a cell for the cell to be empty
Ranking = list[tuple[CadModel, float]]


class Retriever:
    def __init__(self, library: CadLibrary, runner: Runner) -> None:
        self._library, self._runner = library, runner
        self._indices: dict[str, ClassIndex] = {}

    def index(self, category: str) -> ClassIndex:
        known = self._indices.get(category)
        if known is None or len(known.listed) != len(self._library.ids(category)):
            self._indices[category] = ClassIndex(self._library, category)
        return self._indices[category]

    def stand_in(self, category: str) -> CadModel:
        """A plain model, with which to find the pose that the others are compared at."""
        return self._library.load(self.index(category).plainest)

    def rank(self, frame: FrameMaps, query: Query, belief: Belief, count: int) -> Ranking:
        """The best models at the belief's pose, each with how well it fits, from 0 to 1."""
        pose = belief.pose
        points, free = pose.to_unit(belief.object_points), _free_cells(frame, pose)
        shortlist = self.index(query.category).likest(points, free, pose.size, count)
        return self._scored(frame, query, pose, [self._library.load(cad) for cad in shortlist])

    def _scored(
        self, frame: FrameMaps, query: Query, pose: Pose, models: Sequence[CadModel]
    ) -> Ranking:
        queries = [replace(query, model=model) for model in models]
        fits = expit(
            [look.match for look in self._runner.look(frame, queries, [pose] * len(models))]
        )
        return sorted(zip(models, fits.tolist(), strict=True), key=lambda pair: -pair[1])


def _free_cells(frame: FrameMaps, pose: Pose) -> Array:
    """The cells of the pose's box through which the camera sees something farther."""
    points = pose.place(CELL_CENTERS)
    cells = np.flatnonzero(frame.camera.sees(points))
    last = (frame.camera.width - 1, frame.camera.height - 1)
    columns, rows = np.rint(frame.camera.project(points[cells])).clip(0, last).astype(int).T
    return cells[frame.maps[rows, columns, 0] > points[cells, 2] + SEEN_THROUGH]
