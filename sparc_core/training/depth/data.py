"""Where a depth run's examples come from, and their preparation for the decoder."""

import logging
from collections.abc import Iterator
from functools import cache, cached_property, partial
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from sparc_core.datasets.frame import Frame
from sparc_core.datasets.readers import open_dataset
from sparc_core.errors import InputError
from sparc_core.geometry import Array
from sparc_core.geometry.depth import as_seen_by
from sparc_core.options import DataOptions
from sparc_core.perception.depth.config import DepthConfig, decoder_inputs
from sparc_core.perception.encoder import Encoder
from sparc_core.training.depth.examples import DepthExample, scanned_example, synthetic_examples
from sparc_core.training.loop.encoded import EncodedExamples, cache_name, encode_examples
from sparc_core.training.loop.settings import LoopSettings
from sparc_core.training.loop.split import split_frames
from sparc_core.training.synthetic.catalogue import open_catalogue
from sparc_core.training.synthetic.pictures import ROOMS_VERSION

log = logging.getLogger(__name__)

CACHE_VERSION = 2  # part of every cache's key: raise it when an example's arrays change


class RoomSource:
    """Synthetic rooms, of which there are as many as a run asks for."""

    def __init__(self, furniture: Path | None, seed: int) -> None:
        self.name, self.key = "synthetic rooms", (ROOMS_VERSION, furniture, seed)
        self._seed = seed
        self._catalogue = cache(partial(open_catalogue, furniture))

    def count(self, held_back: bool, limit: int) -> int:
        return limit

    def examples(self, held_back: bool, start: int, count: int) -> Iterator[DepthExample]:
        rng = np.random.default_rng([self._seed, held_back, start])
        return islice(synthetic_examples(rng, self._catalogue(held_back)), count)


class ScanSource:
    """A capture's frames. Those that cannot be read, or have no depth, are skipped."""

    def __init__(self, path: Path, options: DataOptions) -> None:
        self.name, self.key = str(path), (path, options)
        frames = list(open_dataset(path, options))
        self._frames = [_shuffled(part) for part in split_frames(frames)]

    def count(self, held_back: bool, limit: int) -> int:
        return min(limit, len(self._frames[held_back]))

    def examples(self, held_back: bool, start: int, count: int) -> Iterator[DepthExample]:
        for frame in self._frames[held_back][start : start + count]:
            try:
                if example := scanned_example(frame):
                    yield example
            except InputError as error:
                log.warning("%s; skipped", error)


def _shuffled(frames: list[Frame]) -> list[Frame]:
    """In a fixed random order, so that a run that takes only some has frames of every scene."""
    return [frames[index] for index in np.random.default_rng(0).permutation(len(frames))]


class DepthData:
    """A source's examples, encoded into a folder under `cache`."""

    def __init__(
        self, cache: Path, source: RoomSource | ScanSource, sizes: DepthConfig, loop: LoopSettings
    ) -> None:
        encoder = sizes.encoder, sizes.layers, sizes.layer_width, sizes.patches
        key = CACHE_VERSION, source.key, encoder
        self._folder = cache / cache_name("depth", key)
        self._source, self._sizes, self._loop = source, sizes, loop

    def encoded(self, held_back: bool, limit: int) -> EncodedExamples:
        """At most `limit` examples, each with the arrays of `_arrays`."""

        def examples(start: int, count: int) -> Iterator[dict[str, Array]]:
            for example in self._source.examples(held_back, start, count):
                yield _arrays(example, self._sizes)

        part, total = (
            "validation" if held_back else "training",
            self._source.count(held_back, limit),
        )
        encoded = encode_examples(self._folder, part, total, examples, self._encode)
        if not len(encoded):
            raise InputError(f"{self._source.name}: no {part} frame has depth")
        return encoded

    def _encode(self, pixels: Array) -> torch.Tensor:
        return torch.from_numpy(self._encoder.encode_batch(pixels))

    @cached_property
    def _encoder(self) -> Encoder:
        """Loaded only if the cache lacks something."""
        return Encoder(self._sizes, self._loop.device, for_training=self._loop.precision != "fp32")


def _arrays(example: DepthExample, sizes: DepthConfig) -> dict[str, Array]:
    """The inputs `pixels`, `colour` and `rays`, and the targets of `depth_losses`."""
    pixels = sizes.pixels(example.color)
    inputs = decoder_inputs(pixels, example.camera)
    height, width = inputs["colour"].shape[:2]
    truth, output_camera = example.truth, example.camera.resized(width, height)
    assert truth.normals is not None
    maps = {"metres": truth.metres, "normals": truth.normals, "furniture": example.furniture}
    targets = {
        name: as_seen_by(values.astype(np.float32), truth.camera, output_camera)
        for name, values in maps.items()
    }
    return {"pixels": pixels, **inputs, **targets, "up": example.up.astype(np.float32)}
