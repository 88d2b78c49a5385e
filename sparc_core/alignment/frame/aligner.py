"""SPARC on one image: refine a model from four rotations, and retrieve the best one."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sparc_core.alignment.config import AlignmentConfig
from sparc_core.alignment.frame.average import averaged
from sparc_core.alignment.frame.depth_scale import rescaled, scale_from_objects
from sparc_core.alignment.frame.detected_box import with_detected_box
from sparc_core.alignment.frame.joint import joint_poses
from sparc_core.alignment.frame.retrieval import Retriever
from sparc_core.alignment.frame.shape import ShapeFitter
from sparc_core.alignment.object_view import LIKELY, ObjectView, PoseEstimate
from sparc_core.alignment.observation import Observation
from sparc_core.alignment.runner import Runner, Tracks
from sparc_core.alignment.trace import Alignment, Hold, Step
from sparc_core.assets import ALIGNER_WEIGHTS
from sparc_core.cad.builtin import is_builtin
from sparc_core.cad.cage import Shape
from sparc_core.cad.cuboid import is_cuboid
from sparc_core.cad.library import CadLibrary
from sparc_core.cad.model import CadModel
from sparc_core.datasets.frame import DepthMap, Frame
from sparc_core.errors import InputError
from sparc_core.geometry import Array, Pose
from sparc_core.model.engine import PoseArrays
from sparc_core.model.inputs import FrameMaps
from sparc_core.model.weights import Sampling, describe_weights, load_engine
from sparc_core.records import Detection, PosedObject

log = logging.getLogger(__name__)

MAX_ITERATIONS = 50
EXTRAS = ("average", "joint", "shape")
DEFAULT_EXTRAS = ("average", "joint")


class _Found(NamedTuple):
    view: ObjectView  # with its final model
    tracks: Tracks
    average: PoseEstimate | None = None


class Aligner:
    """Aligns boxes of one frame. Use it from one thread at a time.

    Boxes, depth maps and poses, given and returned, belong to the frame as it is stored. The
    network sees the frame upright.
    """

    def __init__(
        self,
        library: CadLibrary,
        weights: Path | None = None,
        iterations: int = 3,
        device: str = "auto",
        extras: Collection[str] = DEFAULT_EXTRAS,
        sampling: Sampling | None = None,
        config: AlignmentConfig | None = None,
        true_sizes: bool = False,
    ) -> None:
        """`extras` are the steps after the iterations: any of "average", "joint" and "shape".

        With `true_sizes`, each of the user's models keeps the size that its file gives it.
        """
        if not 0 <= iterations <= MAX_ITERATIONS:
            raise InputError(f"`iterations` {iterations}: expected 0 to {MAX_ITERATIONS}")
        if not set(extras) <= set(EXTRAS):
            raise InputError(f"extras {extras!r}: expected a collection of {', '.join(EXTRAS)}")
        path = Path(weights or ALIGNER_WEIGHTS)
        self.library, self.iterations, self.true_sizes = library, iterations, true_sizes
        self.config = config or AlignmentConfig()
        self.engine = load_engine(path, device, sampling)
        self.runner = Runner(self.engine, library.usual_size)
        self.weights_name = describe_weights(path)
        # The extra steps need the face errors, which the paper's network does not predict.
        self.extras = extras if self.engine.predicts_errors and iterations else ()
        self.retriever = Retriever(library, self.runner, self.config.retrieval)
        self._unsized: set[str] = set()  # the models that `true_sizes` has warned of
        self._last_maps: tuple[DepthMap, FrameMaps] | None = None

    def align(
        self, frame: Frame, detections: Sequence[Detection], depth: DepthMap
    ) -> list[Alignment | None]:
        """One alignment for each detection; None where its box is off the image or has no depth."""
        return self.align_many([Observation(frame, detections, depth)])[0]

    def align_many(self, observations: Sequence[Observation]) -> list[list[Alignment | None]]:
        """As `align`, for several frames, whose boxes share the network's batches."""
        usable = [
            self.views(frame, detections, depth) if detections and depth else []
            for frame, detections, depth in observations
        ]
        found = iter(self._found([view for views in usable for view in views if view]))
        results = []
        for (frame, _, _), views in zip(observations, usable, strict=True):
            own = list(islice(found, len(views) - views.count(None)))
            alignments = iter(self._finish(frame, own, self.extras))
            results.append([next(alignments) if view else None for view in views])
        return results

    def refine(
        self,
        frame: Frame,
        detection: Detection,
        depth: DepthMap,
        start: Pose,
        hold: Hold | None = None,
        shape: Shape = (),
    ) -> Alignment:
        """Continue from a pose, as one track. The held parts of the pose stay as they are."""
        hold, view = hold or Hold(), self._view(frame, detection, depth)
        view = replace(view, model=view.model.deformed(shape))
        (track,) = self.runner.refine([view], [_upright(frame, start)], self.iterations, hold)
        (steps,) = self._finish(frame, [_Found(view, Tracks([track], 0))], ())[0].tracks
        steps = tuple(
            replace(step, pose=hold.applied(step.pose, start), shape=shape) for step in steps
        )
        return self._alignment(view, (steps,), 0)

    def fit_shape(
        self, frame: Frame, detection: Detection, depth: DepthMap, pose: Pose
    ) -> Alignment:
        """Bend the model's cage to the object, from a pose that is about right."""
        view, pose = self._view(frame, detection, depth), _upright(frame, pose)
        estimate = replace(self.runner.evaluate([view], [pose])[0], pose=pose)
        return self._finish(frame, [_Found(view, Tracks([[estimate]], 0))], ["shape"])[0]

    def rank(
        self, frame: Frame, detection: Detection, depth: DepthMap, pose: Pose
    ) -> list[tuple[str, float]]:
        """The library's best models at a pose, best first, each with its match from 0 to 1."""
        view = self._view(frame, detection, depth)
        (estimate,) = self.runner.evaluate([view], [_upright(frame, pose)])
        count = self.config.retrieval.gallery_candidates
        ranking = self.retriever.rank(view.with_estimate(estimate, LIKELY), count)
        return [(model.id, match) for model, match in ranking]

    def scaled_depth(
        self, frame: Frame, detections: Sequence[Detection], depth: DepthMap
    ) -> DepthMap:
        """Estimated depth, at the scale that the frame's objects imply."""
        views = [view for view in self.views(frame, detections, depth) if view]
        errors = depth.scale_spread, self.config.object_scale_error
        searched = self.runner.search(views, self.config.scale_iterations)
        return rescaled(depth, scale_from_objects([each.result for each in searched], *errors))

    def maps(self, frame: Frame, depth: DepthMap) -> FrameMaps:
        """The frame as the network sees it: upright, and at its resolution."""
        if self._last_maps is None or self._last_maps[0] is not depth:
            color = frame.upright.color() if self.engine.uses_color else None
            upright = depth.turned(frame.upright_turn)
            self._last_maps = depth, FrameMaps.of(upright, self.engine.image_size, color)
        return self._last_maps[1]

    def views(
        self, frame: Frame, detections: Sequence[Detection], depth: DepthMap
    ) -> list[ObjectView | None]:
        """None for a box that cannot be aligned. One that names no model gets a generic one."""
        maps, views = self.maps(frame, depth), list[ObjectView | None]()
        for detection in detections:
            if (box := _upright_box(frame, detection, maps)) is None:
                views.append(None)
                continue
            cad, mask = detection.cad, detection.mask
            model = (
                self.library.load(cad) if cad else self.retriever.generic_model(detection.category)
            )
            mask = None if mask is None else frame.upright_turn.image(mask)
            box_3d = detection.box_3d and _upright(frame, detection.box_3d)
            views.append(ObjectView(detection, maps, box, model, mask, box_3d))
        return views

    def score(self, detection_score: float, pose_score: float) -> float:
        """As in the paper, a network that scores only headings leaves the ranking to the boxes."""
        return detection_score * (pose_score if self.engine.predicts_errors else 1)

    def at_true_size(self, model: CadModel, pose: Pose, face_errors: Array) -> Pose:
        """The nearest pose with the model's true size, or `pose` itself if the size is free."""
        if (size := self._true_size(model)) is None:
            return pose
        given = PoseArrays(pose.center, pose.rotation, pose.size)
        center, _, exact = given.resized(np.array(size), face_errors)
        return Pose(center, pose.wxyz, exact)

    def _true_size(self, model: CadModel) -> tuple[float, float, float] | None:
        """Built-in models only stand in for the user's objects, so their sizes are free."""
        if not self.true_sizes or is_builtin(model.id) or is_cuboid(model.id):
            return None
        if not model.in_metres and model.id not in self._unsized:
            self._unsized.add(model.id)
            log.warning("%s: its file does not give its true size, so that is estimated", model.id)
        return model.stored_box.size if model.in_metres else None

    def _view(self, frame: Frame, detection: Detection, depth: DepthMap) -> ObjectView:
        if view := self.views(frame, [detection], depth)[0]:
            return view
        raise InputError(f"{frame.name}: the {detection.category}'s box has no depth in this frame")

    def _found(self, views: Sequence[ObjectView]) -> list[_Found]:
        """A box that names no model is aligned with a generic one, and then gets its own."""
        searched = self._search(views)
        views = [v.with_estimate(t.result, LIKELY) for v, t in zip(views, searched, strict=True)]
        if "average" not in self.extras and all(view.detection.cad for view in views):
            return list(map(_Found, views, searched))
        found = self._averaged(views, searched)
        again = [row for row, each in enumerate(found) if self._needs_own_search(each)]
        views = [found[row].view for row in again]
        for row, view, tracks in zip(again, views, self._search(views), strict=True):
            found[row] = _Found(view, tracks)
        return found

    def _search(self, views: Sequence[ObjectView]) -> list[Tracks]:
        sizes = [self._true_size(view.model) or (0, 0, 0) for view in views]
        return self.runner.search(
            views, self.iterations, np.array(sizes) if self.true_sizes else None
        )

    def _averaged(self, views: Sequence[ObjectView], searched: Sequence[Tracks]) -> list[_Found]:
        count = self.config.retrieval.candidates
        candidates = [
            [view.model] * count
            if view.detection.cad
            else self.retriever.candidates(view.estimate.pose, [view], count)
            for view in views
        ]
        results = zip(views, searched, averaged(self.runner, views, candidates), strict=True)
        return [
            _Found(replace(view, model=model), tracks, mean)
            for view, tracks, (model, mean) in results
        ]

    def _needs_own_search(self, found: _Found) -> bool:
        """Whether the generic model's pose cannot serve for the retrieved one, which may face
        another way, or have a size to keep."""
        view, _, average = found
        if view.detection.cad:
            return False
        if not average or "average" not in self.extras:
            return True
        return bool(average.heading_logits[0] < 0 or self._true_size(view.model))

    def _finish(
        self, frame: Frame, found: Sequence[_Found], extras: Collection[str]
    ) -> list[Alignment]:
        """Runs the extra steps on one frame's objects, and collects their traces."""
        views = [each.view for each in found]
        means = [each.average if "average" in extras else None for each in found]
        estimates = [mean or each.tracks.result for each, mean in zip(found, means, strict=True)]
        if "joint" in extras and views:
            second_opinion = partial(with_detected_box, box_error=self.config.detected_box_error)
            estimates = list(map(second_opinion, views, estimates))
            classes = [self.library.describe(view.detection.category) for view in views]
            poses = joint_poses(classes, estimates, views[0].maps.gravity, self.config.joint)
            estimates = [replace(e, pose=pose) for e, pose in zip(estimates, poses, strict=True)]
        alignments = []
        for (view, (tracks, best), _), mean, estimate in zip(found, means, estimates, strict=True):
            steps = [
                [Step.of(str(number or "start"), each) for number, each in enumerate(track)]
                for track in tracks
            ]
            if mean:
                steps[best].append(Step.of("average", mean))
            if "joint" in extras:
                steps[best].append(Step.of("joint", estimate))
            if "shape" in extras and (bent := self._shape_step(view, estimate)):
                steps[best].append(bent)
            if self.true_sizes:
                resized = partial(self.at_true_size, view.model, face_errors=estimate.face_errors)
                steps = [[replace(s, pose=resized(s.pose)) for s in track] for track in steps]
            stored = tuple(
                tuple(to_stored_camera(frame, step) for step in track) for track in steps
            )
            alignments.append(self._alignment(view, stored, best))
        return alignments

    def _shape_step(self, view: ObjectView, estimate: PoseEstimate) -> Step | None:
        if view.maps.source != "sensor":  # other depth is too inexact, point by point
            return None
        points = self.runner.dense_points(view, estimate.pose)
        dense = replace(view.with_estimate(estimate, LIKELY), points=points)
        fitter = ShapeFitter(estimate.pose, estimate.face_errors, [dense], self.config.shape)
        if not fitter.has_enough_points:
            return None
        bent = fitter.fit(view.model)
        return Step.of("shape", replace(estimate, pose=bent.pose), bent.shape)

    def _alignment(
        self, view: ObjectView, tracks: tuple[tuple[Step, ...], ...], best: int
    ) -> Alignment:
        detection, model, steps = view.detection, view.model, tracks[best]
        result = PosedObject(
            detection.category,
            model.id,
            steps[-1].pose,
            model.stored_box,
            model.symmetry,
            self.score(detection.score, steps[-1].score),
            steps[-1].shape,
            detection.box,
            detection.box_id,
            steps=tuple(step.pose for step in steps if step.label not in EXTRAS),
        )
        return Alignment(result, tracks, best)


def to_stored_camera(frame: Frame, step: Step) -> Step:
    """From the upright camera's frame to that of the stored image."""
    turn = frame.upright_turn
    return step.transformed(turn.inverse().transform) if turn else step


def _upright(frame: Frame, pose: Pose) -> Pose:
    turn = frame.upright_turn
    return pose.transformed(turn.transform) if turn else pose


def _upright_box(frame: Frame, detection: Detection, maps: FrameMaps) -> Array | None:
    """The box as shares of the upright image, if any of it is in the image and has depth."""
    box, camera = frame.camera.clip(detection.box), frame.upright.camera
    if box is None:
        return None
    box = frame.upright_turn.box(box, frame.camera)
    shares = np.divide(box, (camera.width, camera.height) * 2)
    x1, y1, x2, y2 = (shares * ((maps.camera.width, maps.camera.height) * 2)).astype(int)
    return shares if maps.maps[y1 : y2 + 1, x1 : x2 + 1, 0].any() else None
