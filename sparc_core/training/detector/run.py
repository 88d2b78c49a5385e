"""Training the detector, from a configuration to weights."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from pathlib import Path

import torch

from sparc_core.annotation.storage import read_project
from sparc_core.cad.classes import CLASSES
from sparc_core.errors import InputError
from sparc_core.files.protection import is_project
from sparc_core.geometry import Array
from sparc_core.perception.detection.config import DetectorConfig, read_detector_weights
from sparc_core.perception.detection.network import DetectorNet, network_with
from sparc_core.perception.encoder import Encoder
from sparc_core.training.detector.config import DetectorRunConfig
from sparc_core.training.detector.examples import LabelledImage, make_example
from sparc_core.training.detector.reviewed import ReviewedImages
from sparc_core.training.detector.rooms import room_images
from sparc_core.training.detector.task import DetectorTask, Split
from sparc_core.training.loop.encoded import EncodedExamples, Example, cache_name, encode_examples
from sparc_core.training.loop.folder import check_folder
from sparc_core.training.loop.log import RunSummary
from sparc_core.training.loop.settings import LoopSettings
from sparc_core.training.loop.trainer import train
from sparc_core.training.synthetic.pictures import ROOMS_VERSION

FROM_SCRATCH = LoopSettings(steps=12_000, batch_size=8, learning_rate=0.003, validate_every=3000)
FINE_TUNING = LoopSettings(steps=400, batch_size=8, learning_rate=0.0004)
EPOCHS = 10  # unless `frames` is given, there are enough frames to draw each about this often
MIN_HELD_BACK, MAX_HELD_BACK = 2, 200  # synthetic frames
TRAINING_PER_HELD_BACK_FRAME = 5

Images = Callable[[int, int], Iterable[LabelledImage]]
"""Gives so many images, from this one on: its arguments are `start` and `count`."""


def train_detector(config: DetectorRunConfig, run: Path, resume: bool = False) -> RunSummary | None:
    """`sparc train-detector`. Under `torchrun`, only the first process returns an outcome."""
    if config.data and not is_project(config.data):
        raise InputError(f"{config.data}: not a project, which `data` must be")
    if config.data and not resume:
        check_folder(run, read_project(config.data).inputs)
    start = network_with(read_detector_weights(config.start_from)) if config.start_from else None
    loop = config.loop(FINE_TUNING if start else FROM_SCRATCH)
    frames = config.frames or 1 + loop.steps * loop.batch_size // EPOCHS

    def make_task() -> DetectorTask:
        project = ReviewedImages(config.data, loop.device) if config.data else None
        network = start or DetectorNet(DetectorConfig())
        network = network.with_classes([*CLASSES, *(project.classes if project else ())])
        cache = _Cache(config.cache or run / "cache", network.config, loop)
        reviewed = cache.reviewed(project) if project else None
        rooms = cache.rooms(config.furniture, frames)
        settings = config.shareable() | vars(loop) | {"frames": frames}
        settings |= config.model_dump(include={"losses", "augmentation"})
        return DetectorTask(network, rooms, reviewed, config, settings)

    return train(make_task, run, config, loop, resume)


class _Cache:
    """Examples, encoded into folders under `root`."""

    def __init__(self, root: Path, sizes: DetectorConfig, loop: LoopSettings) -> None:
        self._root, self._sizes, self._loop = root, sizes, loop

    def rooms(self, furniture: Path | None, frames: int) -> Split:
        seed = self._loop.seed
        held_back = min(MIN_HELD_BACK + frames // TRAINING_PER_HELD_BACK_FRAME, MAX_HELD_BACK)
        key, images = (ROOMS_VERSION, furniture, seed), partial(room_images, furniture, seed)
        return Split(
            self._encoded(key, "training", frames, partial(images, False)),
            self._encoded(key, "validation", held_back, partial(images, True)),
        )

    def reviewed(self, project: ReviewedImages) -> Split:
        key, count, images = project.cache_key, project.count, project.images
        return Split(
            self._encoded(key, "training", count(False), partial(images, False)),
            self._encoded(key, "validation", count(True), partial(images, True)),
        )

    def _encoded(self, key: object, part: str, total: int, images: Images) -> EncodedExamples:
        folder = self._root / cache_name("detector", (key, self._sizes))
        examples = partial(_examples, images, self._sizes)
        return encode_examples(folder, part, total, examples, self._encode, self._loop.workers)

    def _encode(self, pixels: Array) -> torch.Tensor:
        return torch.from_numpy(self._encoder.encode_batch(pixels))

    @cached_property
    def _encoder(self) -> Encoder:
        """Loaded only if the cache lacks something."""
        return Encoder(self._sizes, self._loop.device, for_training=self._loop.precision != "fp32")


def _examples(images: Images, sizes: DetectorConfig, start: int, count: int) -> Iterator[Example]:
    return (make_example(image, sizes) for image in images(start, count))
