"""Labelled images of synthetic rooms."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, count, islice
from pathlib import Path

import numpy as np

from sparc_core.datasets.frame import DepthMap
from sparc_core.perception.depth.builtin import BuiltinDepth
from sparc_core.training.detector.examples import LabelledImage
from sparc_core.training.synthetic.catalogue import open_catalogue
from sparc_core.training.synthetic.pictures import PICTURE_SIZE, LabelledPicture, room_pictures

ESTIMATED_SHARE = 0.4  # of the images, whose depth is a network's estimate instead of a sensor's
_PORTRAIT_EVERY = 13  # one room in so many is seen by an upright phone
_catalogue, _depth_network = cache(open_catalogue), cache(BuiltinDepth)


@dataclass(frozen=True)
class RoomImages:
    furniture: Path | None
    depth_weights: Path
    seed: int
    device: str = field(repr=False)  # the rest is a cache's key

    def images(self, held_back: bool, start: int, number: int) -> Iterator[LabelledImage]:
        """Images `start` to `start + number`. Held-back ones have rooms and models of their own."""
        catalogue, seed = _catalogue(self.furniture, held_back), 2 * self.seed + held_back
        # Every room has a picture or more, so these rooms run out before the next span's begin.
        rooms = (room_pictures(catalogue, seed, room, _picture_size(room)) for room in count(start))
        rng = np.random.default_rng([seed, start])
        for picture in islice(chain.from_iterable(rooms), number):
            yield _labelled(picture, self._depth(picture, rng.random() < ESTIMATED_SHARE))

    def _depth(self, picture: LabelledPicture, is_estimated: bool) -> DepthMap:
        if is_estimated:
            return _depth_network(self.depth_weights, self.device)(picture.color, picture.camera)
        return DepthMap(picture.sensor_depth, picture.camera)


def _picture_size(room: int) -> tuple[int, int]:
    width, height = PICTURE_SIZE
    return (width, height) if room % _PORTRAIT_EVERY else (height, width)


def _labelled(picture: LabelledPicture, depth: DepthMap) -> LabelledImage:
    furniture = [(each.category, each.pose) for each in picture.objects]
    clutter = [(None, None)] * (int(picture.clutter.max()) + 1)
    instances = np.where(picture.clutter >= 0, len(furniture) + picture.clutter, picture.instances)
    return LabelledImage(picture.color, picture.camera, depth, instances, [*furniture, *clutter])
