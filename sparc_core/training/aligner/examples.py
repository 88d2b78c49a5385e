"""Drawing batches of augmented examples from caches. An example is one object in one frame."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sparc_core.cad.cuboid import cuboid
from sparc_core.cad.surface import CELL_CENTERS, GRID, cell_of, surface_of
from sparc_core.geometry import Array
from sparc_core.model.batch import Batch, Shapes
from sparc_core.model.engine import QUARTER_TURNS, ROTATIONS
from sparc_core.model.inputs import SURFACE
from sparc_core.model.poses import Poses
from sparc_core.model.priors import HIDDEN, Priors
from sparc_core.training.aligner.augmentation import (
    MIRROR,
    Augmentation,
    augment_boxes,
    augment_frame,
    augment_proportions,
    augment_usual_sizes,
)
from sparc_core.training.aligner.cache import Cache
from sparc_core.training.aligner.masks import detected_mask

OBJECTS_PER_FRAME = 2  # reading a frame takes as long as a pass, so each one read serves two
CLASS_BALANCE = 0.4  # at 0, every object is drawn equally often; at 1, every class
RARE_CLASS_SHARE = 0.03  # a class with a smaller share of the objects is balanced as if it had this
SHAPE_DISTANCE_POINTS = 48  # on each surface
# For each quarter turn of a model: the cell of the unturned grid that each cell shows.
_TURNED_CELLS = torch.from_numpy(cell_of(CELL_CENTERS @ QUARTER_TURNS.swapaxes(1, 2)))


class Examples(NamedTuple):
    batch: Batch
    truth: Poses
    symmetry: Tensor  # (B,) a `Symmetry`: how many turns about the up axis look the same
    true_shape: Tensor  # (B,) indices into the batch's shapes
    is_related: Tensor  # (B,) whether the model that is given is of the object's class
    log_scale: Tensor  # (B,) of the factor that would give the depth its true scale


class ExampleSet:
    """The objects of several caches. `shares` says how much of a batch each cache supplies."""

    def __init__(self, caches: Sequence[Cache], shares: Sequence[float] | None = None) -> None:
        self._caches = caches
        self.objects = np.concatenate([cache.objects for cache in caches])
        self._cache_of = np.repeat(np.arange(len(caches)), [len(each.objects) for each in caches])
        shape_counts = [len(cache.shapes.samples) for cache in caches]
        self.objects["shape"] += np.cumsum([0, *shape_counts])[self._cache_of]
        self._cuboid = sum(shape_counts)  # its index, after the caches' shapes
        box = Shapes.of([surface_of(cuboid("any"))])
        self.shapes = _with_mirror_images([*(cache.shapes for cache in caches), box])
        _, self._class_of, counts = np.unique(
            self.objects["kind"], return_inverse=True, return_counts=True
        )
        by_class = np.split(self.objects[self._class_of.argsort()], counts.cumsum()[:-1])
        self._shapes_by_class = [np.unique(members["shape"]) for members in by_class]
        self._median_sizes = np.array([np.median(members["size"], axis=0) for members in by_class])
        self._model_sizes = np.ones((self._cuboid + 1, 3))
        self._model_sizes[self.objects["shape"]] = self.objects["model_size"]
        # Ascending, and equal for the objects of one frame.
        self._frame_key = self._cache_of * 2**32 + self.objects["frame"]
        odds = counts.clip(RARE_CLASS_SHARE * len(self.objects))[self._class_of] ** -CLASS_BALANCE
        odds *= (np.array(shares or 1.0) / np.bincount(self._cache_of, odds))[self._cache_of]
        self._cumulative_odds = np.cumsum(odds / odds.sum())

    def draw(self, rng: np.random.Generator, count: int, augmentation: Augmentation) -> Examples:
        """A random batch. Each object drawn is followed by the next one of its frame."""
        frames = math.ceil(count / OBJECTS_PER_FRAME)
        first = np.searchsorted(self._cumulative_odds[:-1], rng.random(frames))
        key = self._frame_key[first, None]
        low, high = (np.searchsorted(self._frame_key, key, side) for side in ("left", "right"))
        rows = low + (first[:, None] - low + np.arange(OBJECTS_PER_FRAME)) % (high - low)
        return self.examples(rows.ravel()[:count], rng, augmentation, OBJECTS_PER_FRAME)

    def examples(
        self, rows: Array, rng: np.random.Generator, augmentation: Augmentation, per_frame: int = 1
    ) -> Examples:
        """A batch of these rows of `objects`. Each `per_frame` consecutive rows share a frame."""
        objects, frame_of = self.objects[rows], np.arange(len(rows)) // per_frame
        mirrored = rng.random(frame_of[-1] + 1) < augmentation.mirror_share
        frames, instance_maps = [], []
        for row, flip in zip(rows[::per_frame], mirrored, strict=True):
            cache = self._caches[self._cache_of[row]]
            depth, color, gravity, instances = cache.frame(self.objects["frame"][row])
            frames.append(augment_frame(rng, depth, color, gravity, augmentation, flip))
            instance_maps.append(instances[:, ::-1] if flip else instances)
        masks = [
            detected_mask(rng, instance_maps[frame], instance)
            if rng.random() < augmentation.mask_share
            else None
            for frame, instance in zip(frame_of, objects["instance"], strict=True)
        ]
        scale = np.array([each.object_scale for each in frames], np.float32)[frame_of, None]
        log_scale = np.array([each.log_scale for each in frames], np.float32)[frame_of]

        flip = mirrored[frame_of]
        objects["center"][flip] *= MIRROR
        objects["rotation"][flip] *= MIRROR * MIRROR[:, None]
        left, top, right, bottom = objects["box"][flip].T
        objects["box"][flip] = np.stack([1 - right, top, 1 - left, bottom], axis=1)
        objects["category"][rng.random(len(rows)) < augmentation.hidden_class_share] = HIDDEN
        is_hidden, classes = objects["category"] == HIDDEN, self._class_of[rows]
        true_shape = objects["shape"] + flip * len(self._model_sizes)
        given_shape = self._given_shapes(rng, true_shape, classes, is_hidden, augmentation)
        is_related = rng.random(len(rows)) >= augmentation.unrelated_model_share
        given_shape[~is_related] = rng.integers(len(self._model_sizes), size=(~is_related).sum())
        is_cuboid = is_hidden & is_related & (rng.random(len(rows)) < augmentation.cuboid_share)
        given_shape[is_cuboid] = self._cuboid

        # A turned model stands where the object does if its pose is turned too.
        turns = _random_turns(rng, is_hidden, augmentation) * ~is_cuboid
        rotation, size = objects["rotation"] @ QUARTER_TURNS[turns], objects["size"]
        usual_size = augment_usual_sizes(rng, size, self._median_sizes[classes], augmentation)
        model_size = self._model_sizes[given_shape % len(self._model_sizes)]
        model_size = np.where(is_cuboid[:, None] & (usual_size > 0), usual_size, model_size)
        priors = Priors.of(
            objects["category"],
            # A size that is stated for a class does not turn with one of its models.
            _turned_sizes(usual_size, turns * rng.integers(2, size=len(rows))),
            _turned_sizes(augment_proportions(rng, model_size, augmentation), turns),
        )
        # The batch is copied between processes and devices, so it holds only the shapes it needs:
        # first each example's given shape, then each one's true shape.
        needed = np.concatenate([given_shape, true_shape])
        batch = Batch.of(
            [each.maps for each in frames],
            _turned_shapes(self.shapes, needed, np.tile(turns, 2)),
            frame_of.tolist(),
            range(len(rows)),
            priors,
            augment_boxes(rng, objects["box"], augmentation),
            masks,
        )
        truth = objects["center"] * scale, rotation, _turned_sizes(size, turns) * scale
        return Examples(
            batch,
            truth=Poses(*(torch.from_numpy(part.copy()) for part in truth)),
            symmetry=torch.from_numpy(objects["symmetry"].copy()),
            true_shape=batch.shape + len(rows),
            is_related=torch.from_numpy(is_related),
            log_scale=torch.from_numpy(log_scale),
        )

    def _given_shapes(
        self,
        rng: np.random.Generator,
        truth: Array,
        classes: Array,
        is_hidden: Array,
        config: Augmentation,
    ) -> Array:
        """The shapes to show the network: the true ones, or others such as retrieval would find."""
        count, per_example = len(truth), config.model_candidates
        choices = [self._shapes_by_class[number] for number in classes]
        draws = zip(choices, rng.random((count, per_example)), strict=True)
        candidates = np.stack([shapes[(draw * len(shapes)).astype(int)] for shapes, draw in draws])
        pairs = torch.from_numpy(candidates.ravel()), torch.from_numpy(truth.repeat(per_example))
        closest = shape_distance(self.shapes, *pairs).numpy().reshape(candidates.shape).argmin(1)
        chosen = np.where(rng.random(count) < config.random_model_share, 0, closest)
        others = candidates[np.arange(count), chosen]
        share = np.where(is_hidden, config.hidden_other_model_share, config.other_model_share)
        return np.where(rng.random(count) < share, others, truth)


def _random_turns(rng: np.random.Generator, is_hidden: Array, config: Augmentation) -> Array:
    """(B,) indices into `QUARTER_TURNS`."""
    share = np.where(is_hidden, config.hidden_turned_model_share, config.turned_model_share)
    return rng.integers(ROTATIONS, size=len(share)) * (rng.random(len(share)) < share)


def _turned_sizes(sizes: Array, turns: Array) -> Array:
    return np.where(turns[:, None] % 2, sizes[:, ::-1], sizes)


def _turned_shapes(shapes: Shapes, indices: Array, turns: Array) -> Shapes:
    """The shapes with these indices, each in axes that are turned by its quarter turns."""
    samples, nearest = (table.index_select(0, torch.from_numpy(indices)) for table in shapes)
    vectors = samples.view(len(indices), -1, 3) @ torch.from_numpy(QUARTER_TURNS[turns])
    return Shapes(vectors.view_as(samples), nearest.gather(1, _TURNED_CELLS[turns]))


def shape_distance(shapes: Shapes, first: Tensor, second: Tensor) -> Tensor:
    """(B,) Chamfer distances in the unit box, between pairs of shapes given by (B,) indices."""
    point = SURFACE["point"]
    points = shapes.samples[torch.cat([first, second]), :SHAPE_DISTANCE_POINTS, point].mT
    gaps = shapes.closest(torch.cat([second, first]), points)[:, point] - points
    return gaps.square().sum(1).sqrt().mean(1).view(2, -1).mean(0)


def _with_mirror_images(parts: Sequence[Shapes]) -> Shapes:
    """All the shapes, followed by their mirror images in the same order."""
    samples, nearest = (torch.cat(tensors) for tensors in zip(*parts, strict=True))
    flipped = nearest.view(-1, GRID, GRID * GRID).flip(1).flatten(1)
    mirrored = samples * torch.from_numpy(np.tile(MIRROR, 2))
    return Shapes(torch.cat([samples, mirrored]), torch.cat([nearest, flipped]))
