"""The examples that a run is trained and validated on: found in caches, or prepared into them."""

import math
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path

from sparc_core.model.network import AlignmentNet
from sparc_core.progress import tracked
from sparc_core.training.aligner.cache import CACHE_VERSION, Cache, LabelledFrame, write_cache
from sparc_core.training.aligner.examples import ExampleSet
from sparc_core.training.aligner.real_data import open_real_data
from sparc_core.training.aligner.rooms import RoomMaker
from sparc_core.training.config import TrainConfig
from sparc_core.training.loop.encoded import cache_name
from sparc_core.training.synthetic.catalogue import open_catalogue
from sparc_core.training.synthetic.pictures import ROOMS_VERSION

ROOMS_PER_CACHE = 1000  # a stopped preparation loses only the cache that it was writing
# Unless `rooms` is given, a run gets one more room for this many examples drawn. A room has about
# seventy examples.
DRAWS_PER_ROOM = 400
MIN_ROOMS, MAX_ROOMS = 4, 12_000
MIN_VALIDATION_ROOMS, MAX_VALIDATION_ROOMS = 2, 100
TRAINING_PER_VALIDATION_ROOM = 10
MAX_CACHES = 10**4  # of one run; each seed of a run has as many seeds for its caches
VALIDATION_SEED = 2**63  # above all of those


class Sources:
    def __init__(self, config: TrainConfig, net: AlignmentNet, folder: Path, draws: int) -> None:
        """The caches go in `folder`. `draws` is the run's steps times its batch size."""
        self._config, self._folder = config, folder
        self._size, self._color = net.config.image_size, net.uses_color
        self._rooms = config.rooms or min(MAX_ROOMS, MIN_ROOMS + draws // DRAWS_PER_ROOM)
        self._room_maker = cache(
            lambda held_back: RoomMaker(open_catalogue(config.furniture, held_back))
        )

    def training_and_validation(self) -> tuple[ExampleSet, ExampleSet]:
        if self._config.data is None:
            count = MIN_VALIDATION_ROOMS + self._rooms // TRAINING_PER_VALIDATION_ROOM
            held_back = self._room_cache(VALIDATION_SEED, min(count, MAX_VALIDATION_ROOMS))
            return ExampleSet(self._training_rooms()), ExampleSet([held_back])
        real, share = open_real_data(self._config), self._config.synthetic_share
        training, held_back = (
            self._cached("real", (real.cache_key, part), partial(real.frames, part, self._color))
            for part in (False, True)
        )
        rooms = self._training_rooms() if share else []
        shares = [1 - share, *(share / len(rooms) for _ in rooms)]
        return ExampleSet([training, *rooms], shares), ExampleSet([held_back])

    def _training_rooms(self) -> list[Cache]:
        caches = math.ceil(self._rooms / ROOMS_PER_CACHE)
        first = self._config.seed * MAX_CACHES
        return [self._room_cache(first + number, self._rooms // caches) for number in range(caches)]

    def _room_cache(self, seed: int, count: int) -> Cache:
        def frames() -> Iterable[LabelledFrame]:
            maker = self._room_maker(seed == VALIDATION_SEED)
            numbers = tracked(range(count), "Generating rooms")
            return maker.frames(numbers, seed, self._size, self._color)

        key = ROOMS_VERSION, seed, count, str(self._config.furniture)
        return self._cached("rooms", key, frames)

    def _cached(
        self, kind: str, key: object, frames: Callable[[], Iterable[LabelledFrame]]
    ) -> Cache:
        folder = self._folder / cache_name(kind, (CACHE_VERSION, key, self._size, self._color))
        if not folder.exists():
            write_cache(folder, frames(), self._size, self._color)
        return Cache(folder, self._size, self._color)
