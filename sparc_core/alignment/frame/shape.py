"""The `shape` step: bending a model's cage to its object's depth points, and out of free space."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sparc_core.alignment.config import ShapeConfig
from sparc_core.alignment.faces import BOX_PARAMETERS, box_jacobian, changed_box
from sparc_core.alignment.object_view import ObjectView, in_free_space
from sparc_core.cad.cage import (
    CAGE_LIMIT,
    CAGE_NAMES,
    Shape,
    clamp_shape,
    deform,
    symmetric_projection,
)
from sparc_core.cad.model import CadModel
from sparc_core.cad.surface import SURFACE_POINTS, Surface, surface_of
from sparc_core.geometry import Array, Pose
from sparc_core.geometry.neighbours import nearest
from sparc_core.geometry.rotation import unit

_CAGE = slice(BOX_PARAMETERS, None)  # the cage's parameters follow the box's


class ShapeFit(NamedTuple):
    pose: Pose
    shape: Shape
    misfit: float  # in metres; of two models, the one with the lower misfit is the better


class _Matches(NamedTuple):
    """Which of the model's samples should move, in which direction, and how far."""

    samples: Array
    directions: Array
    gaps: Array


class ShapeFitter:
    """Holds an object's points and normals, in the axes of its pose, for any model to be fitted."""

    def __init__(
        self, pose: Pose, face_errors: Array, views: Sequence[ObjectView], config: ShapeConfig
    ) -> None:
        self._pose, self._views, self._config = pose, views, config
        points = [(view.scene_points - pose.center) @ pose.rotation for view in views]
        normals = [
            view.maps.depth.normals_at(view.points)
            @ view.scene_from_camera.rotation.T
            @ pose.rotation
            for view in views
        ]
        stride = sum(map(len, points)) // config.max_points + 1
        self._points = np.concatenate(points)[::stride]
        self._normals = np.concatenate(normals)[::stride]
        sigmas = [
            config.face_error_share * face_errors.ravel() + config.face_sigma,
            np.full(3, config.rotation_sigma),
            np.full(len(CAGE_NAMES), config.cage_sigma),
        ]
        self._prior = np.diag(np.concatenate(sigmas) ** -2.0)

    @property
    def has_enough_points(self) -> bool:
        return len(self._points) >= self._config.min_points

    def fit(self, model: CadModel) -> ShapeFit:
        """The box's faces move too. A symmetric model stays symmetric."""
        config, surface, size = self._config, surface_of(model), self._pose.size
        samples, normals = self._at_size(surface)
        cage_jacobian = _cage_jacobian(surface.points, size) @ symmetric_projection(model.symmetry)
        motion = np.dstack([box_jacobian(surface.points, size), cage_jacobian])
        point_weight = config.effective_points * len(self._views) ** 0.5 / len(self._points)
        change, matches = np.zeros(len(self._prior)), self._matches(samples, normals)
        for _ in range(config.rounds):
            gaps = matches.gaps
            jacobian = np.einsum("nk,nkp->np", matches.directions, motion[matches.samples])
            # These weights minimise absolute errors, and discount points that are far off.
            weights = 1 / (np.abs(gaps) + config.sensor_noise)
            weights /= 1 + (gaps / config.robust_scale) ** 2
            weights[: len(self._points)] *= point_weight
            weighted = jacobian.T * weights
            gradient = weighted @ gaps - self._prior @ change
            step = np.linalg.solve(weighted @ jacobian + self._prior, gradient)
            change += config.step_length * step
            change[_CAGE] = clamp_shape(change[_CAGE])
            moved = samples + (motion.reshape(-1, len(change)) @ change).reshape(-1, 3)
            matches = self._matches(moved, normals)
        shape = tuple(change[_CAGE].tolist())
        return ShapeFit(changed_box(self._pose, change), shape, self._misfit(matches.gaps))

    def misfit(self, model: CadModel) -> float:
        """Of the model as it is, without bending."""
        return self._misfit(self._matches(*self._at_size(surface_of(model))).gaps)

    def _at_size(self, surface: Surface) -> tuple[Array, Array]:
        return surface.points * self._pose.size, unit(surface.normals / self._pose.size)

    def _misfit(self, gaps: Array) -> float:
        residuals = np.abs(gaps).clip(max=self._config.max_residual)
        to_model, to_object = np.split(residuals, [len(self._points)])
        return float(to_model.mean() + to_object.sum() / SURFACE_POINTS)

    def _matches(self, samples: Array, normals: Array) -> _Matches:
        """Each point with its nearest sample, then each sample in free space with its point."""
        config, points = self._config, self._points
        of_points = nearest(
            np.hstack([points, config.normal_weight * self._normals]),
            np.hstack([samples, config.normal_weight * normals]),
        )
        placed = self._pose.place(samples / self._pose.size)
        free = np.flatnonzero(in_free_space(self._views, placed, config.free_space_margin))
        of_free = nearest(samples[free], points)
        matched = np.concatenate([of_points, free])
        offsets = np.concatenate([points, points[of_free]]) - samples[matched]
        planes = np.concatenate([normals[of_points], self._normals[of_free]])
        on_plane = (_dot_rows(offsets, offsets) < config.plane_distance**2) & planes.any(axis=1)
        directions = np.where(on_plane[:, None], planes, unit(offsets))
        return _Matches(matched, directions, _dot_rows(offsets, directions))


def _cage_jacobian(unit_points: Array, size: Array) -> Array:
    """(N, 3, planes): how far each point moves with each plane of the cage."""
    shapes = CAGE_LIMIT * np.eye(len(CAGE_NAMES))
    shifts = np.dstack([deform(unit_points, tuple(shape)) - unit_points for shape in shapes])
    return shifts * size[:, None] / CAGE_LIMIT


def _dot_rows(vectors: Array, others: Array) -> Array:
    return np.einsum("nk,nk->n", vectors, others)
