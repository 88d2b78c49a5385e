"""Labelled frames from synthetic rooms."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from sparc_core.datasets.frame import DepthMap
from sparc_core.training.aligner.cache import LabelledFrame
from sparc_core.training.aligner.things import THINGS, Things, add_targets, hold_back
from sparc_core.training.synthetic.catalogue import Catalogue
from sparc_core.training.synthetic.generate import make_room, random_view
from sparc_core.training.synthetic.pictures import photograph
from sparc_core.training.synthetic.props import SHELL
from sparc_core.training.synthetic.sensor import estimated, inpainted, sensed
from sparc_core.training.synthetic.views import RoomView

VIEWS_PER_ROOM = 10  # furnishing a room takes as long as several views of it


@dataclass(frozen=True)
class DepthMix:
    """The depth maps that a view is given. Each error is drawn evenly from its range."""

    sensor_noise: tuple[float, float] = (0.05, 1.15)
    """Every view has a sensor's depth. 1 is the noise of a typical sensor."""
    inpainted_share: float = 0.3
    """The share of those whose holes are filled, as some data sets store them."""
    estimate_share: float = 0.24
    """The share of views that are repeated with depth as a network would estimate it."""
    estimate_error: tuple[float, float] = (0.03, 0.16)
    """Its relative error."""
    sparse_share: float = 0.08
    """The share that are repeated with an estimate that sparse measurements have corrected."""
    sparse_error: tuple[float, float] = (0.005, 0.035)
    """Its relative error."""


DEPTH_MIX = DepthMix()


class RoomMaker:
    """Rooms of furniture and of other things. Those of `HELD_BACK_KINDS` leave the catalogue."""

    def __init__(self, catalogue: Catalogue) -> None:
        hold_back(catalogue)
        self._catalogue, self._things = catalogue, Things(catalogue)

    def frames(
        self, rooms: Iterable[int], seed: int, size: tuple[int, int], color: bool
    ) -> Iterator[LabelledFrame]:
        """Views of the rooms with these numbers, `size` pixels large, and with colour if asked."""
        for number in rooms:
            rng = np.random.default_rng([seed, number])
            room = make_room(rng, self._catalogue)
            things = [self._things.draw(rng) for _ in range(THINGS.per_room)]
            add_targets(room, self._catalogue, rng, things)
            for _ in range(VIEWS_PER_ROOM):
                if placed := random_view(rng, room, *size):
                    yield from _frames_of(RoomView(room, *placed), rng, color)


def _frames_of(view: RoomView, rng: np.random.Generator, color: bool) -> Iterator[LabelledFrame]:
    objects = [(seen, view.room.items[seen.object_id or 0].model) for seen in view.objects()]
    if objects:
        picture = photograph(view, rng) if color else None
        is_thing = np.array(
            [item.model.category not in SHELL for item in view.room.items] + [False]
        )
        instances = (view.item_map + 1) * is_thing[view.item_map]
        for depth in _depth_maps(rng, view, DEPTH_MIX):
            yield LabelledFrame(view.camera, depth, picture, objects, instances)


def _depth_maps(rng: np.random.Generator, view: RoomView, mix: DepthMix) -> Iterator[DepthMap]:
    hits, camera = view.hits, view.camera
    metres = sensed(rng, hits, view.facing, rng.uniform(*mix.sensor_noise))
    filled = rng.random() < mix.inpainted_share
    yield DepthMap(inpainted(rng, metres) if filled else metres, camera)
    draw = rng.random()
    if draw < mix.estimate_share:
        yield DepthMap(estimated(rng, hits, rng.uniform(*mix.estimate_error)), camera, "estimate")
    elif draw < mix.estimate_share + mix.sparse_share:
        yield DepthMap(estimated(rng, hits, rng.uniform(*mix.sparse_error)), camera, "sparse")
