"""One pose from several views of an object."""

from collections.abc import Sequence

import numpy as np
import scipy

from sparc_core.alignment.config import FusionConfig
from sparc_core.alignment.faces import pose_from_faces
from sparc_core.alignment.object_view import ObjectView
from sparc_core.geometry import Array, Pose, Symmetry, rotation_error, turn
from sparc_core.geometry.symmetry import nearest_turn

_OBJECT_UP = (0, 1, 0)


def fuse(views: Sequence[ObjectView], config: FusionConfig) -> tuple[Pose, Array]:
    """The pose in the scene, and its face errors.

    Each face is put where the views with the smallest errors for that face agree.
    """
    views = sorted(views, key=lambda view: -view.estimate.score * view.weight)[: config.max_views]
    axes, agree = _common_axes(views, config)
    faces, errors = zip(*(_faces_along(axes, view) for view in views), strict=True)
    weights = np.where(agree, 1, config.other_heading_weight) * [view.weight for view in views]
    precision = np.array(errors) ** -2.0 * weights[:, None, None]
    fused = _robust_mean(np.array(faces), precision, config.robust_scale)
    face_errors = precision.max(0) ** -0.5
    reach = config.max_growth * face_errors
    enlarged = _enlarged(fused, axes, views, config).clip(fused - reach, fused + reach)
    return pose_from_faces(enlarged, axes), face_errors


def _enlarged(
    faces: Array, axes: Array, views: Sequence[ObjectView], config: FusionConfig
) -> Array:
    """Grows the box to hold every view's points, since no view need show the whole object."""
    quantiles = config.outlier_share, 1 - config.outlier_share
    extents = [
        np.quantile(view.scene_points @ axes, quantiles, axis=0)
        for view in views
        if len(view.points) >= config.min_points
    ]
    if not extents:
        return faces
    ordered, ignored = np.sort(extents, axis=0), len(extents) // config.views_per_outlier
    low, high = ordered[ignored, 0], ordered[-1 - ignored, 1]
    return np.stack([np.minimum(faces[0], low), np.maximum(faces[1], high)])


def _common_axes(views: Sequence[ObjectView], config: FusionConfig) -> tuple[Array, Array]:
    """The rotation that most views share, and which views those are."""
    rotations = Pose.stack([view.scene_pose for view in views]).rotation
    weights = np.array([(view.estimate.score + config.base_weight) * view.weight for view in views])
    differences = rotation_error(rotations[:, None], rotations, Symmetry.QUARTER)
    close = differences < config.heading_tolerance_degrees
    chosen = int(np.argmax(close @ weights))
    angles, agree = nearest_turn(rotations, rotations[chosen], Symmetry.QUARTER), close[chosen]
    alike = (rotations @ turn(_OBJECT_UP, -angles))[agree]
    axes = scipy.spatial.transform.Rotation.from_matrix(alike).mean(weights[agree]).as_matrix()
    # The views then vote on which of the four sides is the front.
    limit, quarters = config.max_heading_logit, np.rint(angles / (np.pi / 2)).astype(int)
    votes = [
        np.roll(scipy.special.log_expit(view.estimate.heading_logits.clip(-limit, limit)), shift)
        for view, shift in zip(views, quarters, strict=True)
    ]
    return axes @ turn(_OBJECT_UP, np.argmax((weights * agree) @ votes) * np.pi / 2), agree


def _faces_along(axes: Array, view: ObjectView) -> tuple[Array, Array]:
    """A view's faces and their errors, each under the common axis that is nearest to its own."""
    pose = view.scene_pose
    cosines = axes.T @ pose.rotation
    own = np.abs(cosines).argmax(axis=1)
    size, errors = pose.size[own], view.estimate.face_errors[:, own]
    errors = np.where(cosines[range(3), own] > 0, errors, errors[::-1])
    return pose.center @ axes + np.stack([-size, size]) / 2, errors


def _robust_mean(values: Array, precision: Array, scale: float) -> Array:
    """A weighted mean along the first axis, which discounts values far from the weighted median."""
    gaps = np.abs(values[:, None] - values)
    median = np.take_along_axis(values, (gaps * precision).sum(axis=1).argmin(axis=0)[None], 0)
    weights = precision / (1 + ((values - median) / (scale + 2 * precision**-0.5)) ** 2)
    return np.average(values, axis=0, weights=weights)
