"""CAD models as they are drawn: loaded in the background, and thinned where they are heavy."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from cachetools import LRUCache

from sparc_core.cad.furniture.parts import BOX_FACES
from sparc_core.cad.library import CadLibrary
from sparc_core.geometry import Array
from sparc_core.geometry.pose import UNIT_CORNERS
from sparc_gui.state.worker import Worker

MOST_FACES = 12_000
MESHES_KEPT = 400
_GREY = (196, 200, 208)


@dataclass(frozen=True, eq=False)
class DrawnMesh:
    vertices: Array  # in the unit box
    faces: Array
    face_colors: Array
    proportions: Array  # of its box, as it was modelled


MISSING = DrawnMesh(UNIT_CORNERS, BOX_FACES, np.full((12, 3), _GREY), np.ones(3))
"""Stands in for a model that the library lacks."""


def thinned(vertices: Array, faces: Array, most: int) -> tuple[Array, Array, Array]:
    """At most `most` faces, by merging the vertices in each cell of a grid.

    Returns the vertices that stay, as indices, the new faces, and the old index of each.
    """
    kept, new, source, cells = np.arange(len(vertices)), faces, np.arange(len(faces)), 256
    spread = (vertices - vertices.min(axis=0)) / np.ptp(vertices, axis=0).max()
    while len(new) > most:
        keys = np.rint(spread * cells).astype(np.int64) @ (1 << 20, 1 << 10, 1)
        _, kept, merged = np.unique(keys, return_index=True, return_inverse=True)
        corners = merged[faces]
        source = np.flatnonzero((corners != np.roll(corners, 1, axis=1)).all(axis=1))
        names = np.sort(corners[source], axis=1) @ (len(kept) ** 2, len(kept), 1)
        source = source[np.unique(names, return_index=True)[1]]
        new = corners[source]
        cells = int(cells * min((most / max(len(new), 1)) ** 0.5, 0.85))
    return kept, new, source


class MeshStore:
    def __init__(self, library: CadLibrary, worker: Worker, arrived: Callable[[], None]) -> None:
        self._library, self._worker, self._arrived = library, worker, arrived
        self._meshes: LRUCache[str, DrawnMesh | None] = LRUCache(MESHES_KEPT)
        self.problems: dict[str, str] = {}  # by CAD id

    def get(self, cad: str, later: bool = False) -> DrawnMesh | None:
        """None while it is on its way."""
        if cad not in self._meshes:
            self._meshes[cad] = None
            done, failed = partial(self._keep, cad), partial(self._fail, cad)
            self._worker.submit(partial(self._load, cad), done, failed, later=later)
        return self._meshes[cad]

    def _load(self, cad: str) -> DrawnMesh:
        model = self._library.load(cad)
        kept, faces, source = thinned(model.vertices, model.faces, MOST_FACES)
        colors = model.face_colors
        face_colors = np.full((len(faces), 3), _GREY) if colors is None else colors[source]
        return DrawnMesh(model.vertices[kept], faces, face_colors, np.array(model.stored_box.size))

    def _keep(self, cad: str, mesh: DrawnMesh) -> None:
        self._meshes[cad] = mesh
        self._arrived()

    def _fail(self, cad: str, error: Exception) -> None:
        self.problems[cad] = str(error)
        self._keep(cad, MISSING)
