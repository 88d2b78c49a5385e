"""The last, robust fit of a model to its object's depth points, and of its shape too."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from sparc_core.alignment.belief import Belief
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


POSE_ONLY = Fitting((0.04, 0.025, 0.015), 30, 1.0, (0.003, 0.08, 0.003))
WITH_SHAPE = Fitting((0.08, 0.06, 0.04, 0.03, 0.02, 0.015), 40, 1.0, (0.008, 0.03, 0.008), 0.06)


def fit(belief: Belief, surface: Surface, how: Fitting) -> tuple[Pose, Shape] | None:
    """Point-to-plane least squares, held near the network's pose as far as the network is sure.

    None where there are too few points, or they end no nearer to the model.
    """
    pose, points = belief.pose, belief.object_points
    seen = (points - pose.center) @ pose.rotation
    eye = -pose.center @ pose.rotation / pose.size
    facing = ((eye - surface.points) * surface.normals).sum(axis=1) > 0
    if min(len(seen), facing.sum()) < LEAST_POINTS:
        return None
    samples, normals = surface.points[facing], unit(surface.normals[facing] / pose.size)
    # The model moves linearly with its six faces, a small turn, and the cage's planes.
    rest = samples * pose.size
    motion = _motion(samples, pose.size, bool(how.cage_doubt))
    doubt = np.r_[how.face_doubt * belief.spread.ravel(), how.turn_doubt, [how.cage_doubt] * 6]
    prior = np.diag(doubt[: motion.shape[-1]] ** -2.0)
    change, first_gaps = np.zeros(len(prior)), None
    for reach in how.reaches:
        moved = rest + motion @ change
        distance, nearest = KDTree(moved, balanced_tree=False).query(seen)
        gaps = ((seen - moved[nearest]) * normals[nearest]).sum(axis=1)
        first_gaps = gaps if first_gaps is None else first_gaps
        slopes = np.einsum("nk,nkp->np", normals[nearest], motion[nearest])
        weights = (distance < 0.06 + 2 * reach) / (1 + (gaps / reach) ** 2) ** 2
        noise = 0.004 + np.median(np.abs(gaps))
        weighted = slopes.T * (weights * how.independent_points / (len(seen) * noise**2))
        step = np.linalg.solve(weighted @ slopes + prior, weighted @ gaps - prior @ change)
        change = change + step
        change[9:] = change[9:].clip(-CAGE_LIMIT, CAGE_LIMIT)
        gaps = gaps - slopes @ step
    assert first_gaps is not None
    if np.abs(gaps).clip(max=0.03).mean() >= np.abs(first_gaps).clip(max=0.03).mean():
        return None
    low, high = change[:3], change[3:6]
    rotation = pose.rotation @ turn(change[6:9], 1)
    size = np.maximum(pose.size + high - low, pose.size / 2)
    fitted = Pose.from_rotation(pose.center + pose.rotation @ (low + high) / 2, rotation, size)
    return fitted, tuple(change[9:].tolist())


def _motion(samples: Array, size: Array, with_cage: bool) -> Array:
    """(N, 3, parameters): how each sample moves, in metres, with each parameter."""
    identity, rest = np.eye(3), samples * size
    parts = [
        (0.5 - samples)[:, :, None] * identity,
        (0.5 + samples)[:, :, None] * identity,
        np.cross(identity, rest[:, None]).swapaxes(1, 2),
    ]
    if with_cage:
        slides = CAGE_LIMIT * np.eye(len(CAGE_NAMES))
        bent = [deform(samples, tuple(slide)) - samples for slide in slides]
        parts.append(np.stack(bent, axis=-1) * size[:, None] / CAGE_LIMIT)
    return np.concatenate(parts, axis=-1)
