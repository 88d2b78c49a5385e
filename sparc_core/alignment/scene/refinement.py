"""Refining a scene's objects against all of their views."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from sparc_core.alignment.frame.aligner import Aligner
from sparc_core.alignment.frame.joint import joint_poses
from sparc_core.alignment.frame.shape import ShapeFitter
from sparc_core.alignment.object_view import SURE
from sparc_core.alignment.scene.fused_object import FusedObject


def run_network(aligner: Aligner, objects: Sequence[FusedObject], iterations: int) -> None:
    """Every view refines its object from the common pose, with the common model."""
    views = [replace(view, model=each.model) for each in objects for view in each.views]
    starts = [view.to_camera(each.pose) for each in objects for view in each.views]
    tracks = aligner.runner.refine(views, starts, iterations)
    refined = (v.with_estimate(track[-1], SURE) for v, track in zip(views, tracks, strict=True))
    for each in objects:
        each.views = [next(refined) for _ in each.views]


def refined(aligner: Aligner, objects: Sequence[FusedObject]) -> list[FusedObject]:
    """One iteration in every view, and the pose that the views then agree on."""
    run_network(aligner, objects, iterations=1)
    return [each.with_views(each.views) for each in objects]


def apply_extras(aligner: Aligner, objects: Sequence[FusedObject], extras: Collection[str]) -> None:
    """`joint` and `shape`, as for one frame, but on the points of all the views."""
    config = aligner.config
    if "joint" in extras and objects:
        estimates = [
            replace(each.views[0].estimate, pose=each.pose, face_errors=each.face_errors)
            for each in objects
        ]
        classes = [aligner.library.describe(each.category) for each in objects]
        poses = joint_poses(classes, estimates, None, config.joint)
        for each, pose in zip(objects, poses, strict=True):
            each.pose = pose
    for each in objects:
        if "shape" in extras and each.measured_views:
            _fit_shape(aligner, each)
        each.pose = aligner.at_true_size(each.model, each.pose, each.face_errors)


def _fit_shape(aligner: Aligner, fused: FusedObject) -> None:
    """Unless a box names the model, a few others are bent too, and the closest is kept."""
    config, dense_points = aligner.config.shape, aligner.runner.dense_points
    views = [
        replace(view, points=dense_points(view, view.to_camera(fused.pose)))
        for view in fused.measured_views
    ]
    fitter = ShapeFitter(fused.pose, fused.face_errors, views, config)
    if not fitter.has_enough_points:
        return
    models = [fused.model]
    if not fused.named_models:
        models += aligner.retriever.candidates(fused.pose, views, config.other_models)
    fits = {model: fitter.fit(model) for model in dict.fromkeys(models)}
    fused.model = min(fits, key=lambda model: fits[model].misfit)
    fused.pose, fused.shape, _ = fits[fused.model]
