"""The last, robust fit of a model to its object's depth points, and of its shape too."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from sparc_core.cad.cage import CAGE_LIMIT, CAGE_NAMES, Shape, deform
from sparc_core.cad.surface import Surface
from sparc_core.geometry import Array, Pose, turn
from sparc_core.geometry.rotation import unit

LEAST_POINTS = 15


@dataclass(frozen=True)
class Fitting:
    reaches: tuple[float, ...]  # for each round, in metres: a point farther off counts for little
    # A model's misfit is shared by all the points of a part, so many are worth only this few.
    independent_points: float
    face_doubt: float  # times the network's own
    turn_doubt: tuple[float, float, float]  # radians
    cage_doubt: float = 0


POSE_ONLY = Fitting((0.04, 0.025, 0.015), 30, 0.5, (0.003, 0.08, 0.003))
WITH_SHAPE = Fitting((0.1, 0.07, 0.05, 0.035, 0.025, 0.02), 100, 0.4, (0.003, 0.03, 0.003), 0.1)
FITS = {"fit": POSE_ONLY, "shape": WITH_SHAPE}  # by the label of their step


class Glimpse(NamedTuple):
    """An object's depth points, and where they were seen from, in the pose's frame."""

    points: Array
    eye: Array


def fit(
    pose: Pose, spread: Array, glimpses: Sequence[Glimpse], surface: Surface, how: Fitting
) -> tuple[Pose, Shape] | None:
    """Point-to-plane least squares, held near the pose as far as its faces' `spread` is small.

    None where there are too few points, or they end no nearer to the model.
    """
    views = []
    for points, eye in glimpses:
        # A point can only lie on a side that faces its camera.
        facing = np.einsum("nk,nk->n", pose.to_unit(eye) - surface.points, surface.normals) > 0
        if min(len(points), facing.sum()) >= LEAST_POINTS:
            views.append(((points - pose.center) @ pose.rotation, np.flatnonzero(facing)))
    if not views:
        return None
    seen = np.concatenate([points for points, _ in views])
    normals, rest = unit(surface.normals / pose.size), surface.points * pose.size
    # The model moves linearly with its six faces, a small turn, and the cage's planes.
    motion = _motion(surface.points, pose.size, bool(how.cage_doubt))
    doubt = np.r_[how.face_doubt * spread.ravel(), how.turn_doubt, [how.cage_doubt] * 6]
    prior = np.diag(doubt[: motion.shape[-1]] ** -2.0)
    worth = how.independent_points * np.sqrt(len(views)) / len(seen)
    change, misfits = np.zeros(len(prior)), []
    for reach in how.reaches:
        moved = rest + (motion.reshape(-1, len(change)) @ change).reshape(-1, 3)
        nearest = np.concatenate([_nearest(moved, *view) for view in views])
        offsets = seen - moved[nearest]
        gaps = np.einsum("nk,nk->n", offsets, normals[nearest])
        slopes = np.einsum("nk,nkp->np", normals[nearest], motion[nearest])
        paired = np.einsum("nk,nk->n", offsets, offsets) < (0.06 + 2 * reach) ** 2
        noise = 0.004 + np.sort(np.abs(gaps))[len(gaps) // 2]
        weighted = slopes.T * (paired / (1 + (gaps / reach) ** 2) ** 2 * worth / noise**2)
        step = np.linalg.solve(weighted @ slopes + prior, weighted @ gaps - prior @ change)
        change = change + step
        change[9:] = change[9:].clip(-CAGE_LIMIT, CAGE_LIMIT)
        misfits += [gaps, gaps - slopes @ step]
    before, after = np.abs([misfits[0], misfits[-1]]).clip(max=0.03).mean(axis=1)
    if after >= before:
        return None
    low, high = change[:3], change[3:6]
    rotation = pose.rotation @ turn(change[6:9], 1)
    size = np.maximum(pose.size + high - low, pose.size / 2)
    fitted = Pose.from_rotation(pose.center + pose.rotation @ (low + high) / 2, rotation, size)
    return fitted, tuple(change[9:].tolist())


def _nearest(samples: Array, points: Array, allowed: Array) -> Array:
    tree = KDTree(samples[allowed], 32, compact_nodes=False, balanced_tree=False)
    return allowed[tree.query(points)[1]]


def _motion(samples: Array, size: Array, with_cage: bool) -> Array:
    """(N, 3, parameters): how each sample moves, in metres, with each parameter."""
    motion = np.zeros((len(samples), 3, 9 + with_cage * len(CAGE_NAMES)))
    for axis, after, last in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        along = samples[:, axis]
        motion[:, axis, axis], motion[:, axis, 3 + axis] = 0.5 - along, 0.5 + along
        motion[:, last, 6 + after] = -along * size[axis]
        motion[:, after, 6 + last] = along * size[axis]
    for plane, slide in enumerate(CAGE_LIMIT * np.eye(len(CAGE_NAMES)) if with_cage else ()):
        motion[..., 9 + plane] = (deform(samples, tuple(slide)) - samples) * size / CAGE_LIMIT
    return motion
