"""Aligning one object against all the frames that show it, for a person who is waiting."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from sparc_core.alignment.object_view import SURE, BoxNumber, ObjectView
from sparc_core.alignment.pipeline import Pipeline
from sparc_core.alignment.scene.choice import choose_models
from sparc_core.alignment.scene.floor import scene_floor, standing
from sparc_core.alignment.scene.fused_object import FusedObject
from sparc_core.alignment.scene.refinement import refined, run_network
from sparc_core.alignment.scene.visibility import best_frames
from sparc_core.alignment.trace import Hold
from sparc_core.cad.surface import surface_of
from sparc_core.datasets.frame import DepthMap, Frame
from sparc_core.errors import InputError
from sparc_core.geometry import Array
from sparc_core.geometry.regions import mask_at
from sparc_core.records import Detection, PosedObject


class FrameBox(NamedTuple):
    frame: Frame
    detection: Detection


class ObjectAligner:
    """Objects, given and returned, are in the scene's frame."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self.floor = cache(self._find_floor)

    def on_floor(self, frame: Frame, posed: PosedObject) -> PosedObject:
        """Stood upright and, if its class rests there, on the floor of the frame's scene."""
        rests_on = self._pipeline.library.describe(posed.category).rests_on
        floor = self.floor(frame.scene) if rests_on == "floor" else None
        config = self._pipeline.aligner.config.floor
        return replace(posed, pose=standing(posed.pose, frame.scene_up, floor, config))

    def other_boxes(self, frame: Frame, posed: PosedObject, with_masks: bool) -> list[FrameBox]:
        """The object's boxes in the other frames that show it best.

        `with_masks`, the detector outlines it there, which finds parts that `posed` lacks but
        takes an encoding of each frame. Otherwise the boxes are those of its model.
        """
        pipeline, config = self._pipeline, self._pipeline.aligner.config.one_object
        frames = pipeline.dataset.frames(frame.scene)
        frames = frames[:: len(frames) // config.frames_compared + 1]
        surroundings = replace(posed.pose, size=posed.pose.size + config.search_margin)
        points = posed.pose.place(surface_of(pipeline.library.load(posed.cad)).points)
        found: list[FrameBox] = []
        for other in [each for each in best_frames(surroundings, frames) if each is not frame]:
            with suppress(InputError):
                if len(found) < config.views and (
                    box := self._box_in(other, posed, points, with_masks)
                ):
                    found.append(FrameBox(other, box))
        return found

    def refine(
        self,
        posed: PosedObject,
        boxes: Sequence[FrameBox],
        hold: Hold | None = None,
        choose_model: bool = False,
    ) -> PosedObject:
        """Refine from `posed` in all of its boxes. Frames without measured depth are left out."""
        aligner, views = self._pipeline.aligner, self._views(posed, boxes)
        if not views:
            return posed
        fused = FusedObject(views, aligner.config)
        fused.pose, fused.model = posed.pose, views[0].model
        for _ in range(aligner.iterations):
            (fused,) = refined(aligner, [fused])
        if choose_model and aligner.engine.predicts_errors:
            fused.named_models = set()
            choose_models(aligner, [fused])
            (fused,) = refined(aligner, [fused])
        fused.pose = aligner.at_true_size(fused.model, fused.pose, fused.face_errors)
        fused.pose = (hold or Hold()).applied(fused.pose, posed.pose)
        run_network(aligner, [fused], iterations=0)
        model, shape = fused.model, () if choose_model else posed.shape
        facts = {"cad": model.id, "stored_box": model.stored_box, "symmetry": model.symmetry}
        return replace(posed, pose=fused.pose, score=fused.pose_score, shape=shape, **facts)  # type: ignore[arg-type]

    def score(self, posed: PosedObject, boxes: Sequence[FrameBox]) -> float:
        """The network's mean score for a pose, over its boxes."""
        scores = [view.estimate.score for view in self._views(posed, boxes)]
        return float(np.mean(scores)) if scores else 0.0

    def _find_floor(self, scene: str) -> float | None:
        return scene_floor(
            self._pipeline.dataset.frames(scene), self._pipeline.aligner.config.floor
        )

    def _views(self, posed: PosedObject, boxes: Sequence[FrameBox]) -> list[ObjectView]:
        pipeline, views = self._pipeline, []
        model = pipeline.library.load(posed.cad).deformed(posed.shape)
        for number, (frame, detection) in enumerate(boxes):
            depth, camera_pose = pipeline.measured_depth(frame), frame.upright.scene_from_camera
            detection = replace(detection, category=posed.category, cad=posed.cad, certain=True)
            if (
                depth
                and camera_pose
                and (view := pipeline.aligner.views(frame, [detection], depth)[0])
            ):
                box = BoxNumber(number, 0)
                views.append(replace(view, model=model, number=box, scene_from_camera=camera_pose))
        estimates = pipeline.aligner.runner.evaluate(
            views, [v.to_camera(posed.pose) for v in views]
        )
        return [view.with_estimate(each, SURE) for view, each in zip(views, estimates, strict=True)]

    def _box_in(
        self, frame: Frame, posed: PosedObject, scene_points: Array, with_masks: bool
    ) -> Detection | None:
        config = self._pipeline.aligner.config.one_object
        depth, camera_pose = self._pipeline.measured_depth(frame), frame.scene_from_camera
        if depth is None or camera_pose is None:
            return None
        points = camera_pose.inverse().apply(scene_points)
        points = points[np.abs(depth.at(points) - points[:, 2]) < config.surface_tolerance]
        if len(points) < config.min_visible_points or not (box := frame.camera.box_around(points)):
            return None
        outlined = self._outlined(frame, depth, points) if with_masks else None
        return outlined or Detection(box, posed.category)

    def _outlined(self, frame: Frame, depth: DepthMap, points: Array) -> Detection | None:
        """The detector's object that holds most of the points, if one does."""
        segmentation = self._pipeline.segment(frame, depth)
        if segmentation is None:
            return None
        pixels = frame.camera.project(points)
        middle = pixels[np.linalg.norm(pixels - np.median(pixels, axis=0), axis=1).argmin()]
        found = segmentation.at(tuple(middle))
        if found is None or found.mask is None:
            return None
        shares = (pixels + 0.5) / (frame.camera.width, frame.camera.height)
        enough = self._pipeline.aligner.config.one_object.min_share_in_mask
        return found if mask_at(found.mask, shares).mean() >= enough else None
