"""Labelled images of synthetic rooms."""

from collections.abc import Iterator
from functools import cache
from itertools import chain, count, islice
from pathlib import Path

import numpy as np

from sparc_core.datasets.frame import DepthMap
from sparc_core.training.detector.examples import LabelledImage
from sparc_core.training.synthetic.catalogue import open_catalogue
from sparc_core.training.synthetic.pictures import PICTURE_SIZE, LabelledPicture, room_pictures

_PORTRAIT_EVERY = 13  # one room in so many is seen by an upright phone
_catalogue = cache(open_catalogue)


def room_images(
    furniture: Path | None, seed: int, held_back: bool, start: int, number: int
) -> Iterator[LabelledImage]:
    """Images `start` to `start + number`. Held-back ones have rooms and models of their own."""
    catalogue = _catalogue(furniture, held_back)
    # Every room has a picture or more, so these rooms run out before the next span's begin.
    rooms = (
        room_pictures(catalogue, 2 * seed + held_back, room, _picture_size(room))
        for room in count(start)
    )
    return map(_labelled, islice(chain.from_iterable(rooms), number))


def _picture_size(room: int) -> tuple[int, int]:
    width, height = PICTURE_SIZE
    return (width, height) if room % _PORTRAIT_EVERY else (height, width)


def _labelled(picture: LabelledPicture) -> LabelledImage:
    furniture = [(each.category, each.pose) for each in picture.objects]
    clutter = [(None, None)] * (int(picture.clutter.max()) + 1)
    instances = np.where(picture.clutter >= 0, len(furniture) + picture.clutter, picture.instances)
    depth = DepthMap(picture.sensor_depth, picture.camera)
    return LabelledImage(picture.color, picture.camera, depth, instances, [*furniture, *clutter])
