"""From a capture and its options to alignments. The window, the commands and Python all use it."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from sparc_core.alignment.config import KeyframeConfig
from sparc_core.alignment.detecting import StoredSegmentation, detect, not_among, segment
from sparc_core.alignment.frame.aligner import DEFAULT_EXTRAS, Aligner
from sparc_core.alignment.frame.depth_scale import rescaled
from sparc_core.alignment.observation import FrameResult, FrameSettings, Observation, median_depth
from sparc_core.alignment.scene.keyframes import keyframes
from sparc_core.alignment.trace import Alignment
from sparc_core.assets import DEMO_ROOM
from sparc_core.cad.files.class_list import read_classes
from sparc_core.cad.files.libraries import open_library
from sparc_core.cad.library import CadLibrary
from sparc_core.datasets.frame import Dataset, DepthMap, Frame
from sparc_core.datasets.readers import open_dataset
from sparc_core.errors import InputError
from sparc_core.files.protection import Inputs
from sparc_core.formats.boxes import read_boxes
from sparc_core.formats.scan2cad import Scan, read_annotations
from sparc_core.options import DataOptions
from sparc_core.perception.depth.photo_sets import with_metric_poses
from sparc_core.perception.depth.source import DepthSource
from sparc_core.perception.detection.detector import (
    Detector,
    Segmenter,
    is_builtin_network,
    open_detector,
)
from sparc_core.perception.hub import ModelError
from sparc_core.records import Detection, PosedObject, Provenance
from sparc_core.rendering.visible_objects import visible_objects

log = logging.getLogger(__name__)

Boxes = Sequence[Detection] | Mapping[str, Sequence[Detection]]
"""The boxes of a capture's only frame, or of each frame by its name."""

Search = Literal["usual", "detector", "none"]
"""Where a frame's boxes come from. "usual" is the given boxes or, without any, the detector."""

_NO_SETTINGS = FrameSettings()


class Pipeline:
    """A capture, its CAD library and the networks, each of which loads when it is first needed.

    Args:
        path: A capture's path, a `Dataset`, or None for the built-in room.
        options: The options of `sparc align`.
        device: "cpu", "cuda" or "auto".
        boxes: `Detection`s of your own, or a file for the option.
        detector: A `Detector` of your own, or a name for the option.
        changes: Options by name, which replace those of `options`.

    Example:
        >>> pipeline = Pipeline("scan", boxes="boxes.json")
        >>> alignments = pipeline.align(next(iter(pipeline.dataset)))
    """

    def __init__(
        self,
        path: Path | str | Dataset | None = None,
        options: DataOptions | None = None,
        *,
        device: str = "auto",
        boxes: Boxes | Path | str | None = None,
        detector: Detector | Path | str | None = None,
        **changes: Any,
    ) -> None:
        if isinstance(boxes, Path | str):
            changes["boxes"], boxes = boxes, None
        if isinstance(detector, Path | str):
            changes["detector"] = detector
        elif detector is not None:
            self.detector, changes["detector"] = detector, type(detector).__name__
        options = (options or DataOptions()).with_changes(changes)
        if path is None:
            path = DEMO_ROOM / "frames"
            options = replace(
                options,
                boxes=options.boxes or DEMO_ROOM / "boxes.json",
                annotations=options.annotations or DEMO_ROOM / "full_annotations.json",
                boxes_alone=True,  # so that the first start needs no download
            )
        self.options, self.device = options, device
        stored = path if isinstance(path, Dataset) else open_dataset(path, options)
        self.dataset = with_metric_poses(stored, options)
        self.library: CadLibrary = open_library(
            options.cads, options.up_axis, options.front_axis, classes=read_classes(options.classes)
        )
        self.scans: Mapping[str, Scan] = (
            read_annotations(options.annotations, self.library.classes)
            if options.annotations
            else {}
        )
        self._boxes: Mapping[str, Sequence[Detection]] | None = None
        if boxes is not None:
            self._boxes = self._by_frame(boxes)
        elif options.boxes:
            self._boxes = read_boxes(options.boxes, self.dataset, self.library.classes)
        self.depth_source = DepthSource(options, device)

    @cached_property
    def aligner(self) -> Aligner:
        options = self.options
        extras = (*DEFAULT_EXTRAS, "shape") if options.shape else DEFAULT_EXTRAS
        return Aligner(
            self.library,
            options.weights,
            options.iterations,
            self.device,
            extras,
            true_sizes=options.true_sizes,
        )

    @cached_property
    def detector(self) -> Detector:
        return open_detector(self.options.detector, self.device)

    @property
    def has_given_boxes(self) -> bool:
        return self._boxes is not None or self.options.annotations is not None

    @property
    def inputs(self) -> Inputs:
        """The files that no output may replace."""
        return Inputs(self.options, capture=self.dataset.path)

    def frame(self, name: str) -> Frame:
        if (frame := self.dataset.find(name)) is None:
            raise InputError(f"{name}: is not a frame of {self.dataset.path}")
        return frame

    def truth(self, frame: Frame) -> list[PosedObject]:
        """The annotated objects that a frame shows, in its camera, each with its box."""
        scan = self.scans.get(frame.scene)
        return visible_objects(frame, scan.objects, self.library) if scan else []

    def given_detections(self, frame: Frame) -> Sequence[Detection] | None:
        """The frame's boxes from the boxes file or the annotations. None if neither was given."""
        if self._boxes is not None:
            listed_id = self.library.listed_id
            boxes = self._boxes.get(frame.name, ())
            return [replace(box, cad=listed_id(box.cad)) if box.cad else box for box in boxes]
        if self.options.annotations is None:
            return None
        return [
            Detection(seen.box, seen.category, cad=seen.cad if self.options.cads else None)
            for seen in self.truth(frame)
            if seen.box
        ]

    def detections(self, frame: Frame) -> Sequence[Detection]:
        """The given boxes or, without any, the detector's."""
        given = self.given_detections(frame)
        return self.observe(frame).detections if given is None else given

    def measured_depth(
        self, frame: Frame, settings: FrameSettings = _NO_SETTINGS
    ) -> DepthMap | None:
        """The frame's depth, if it needs no network."""
        depth = self.depth_source.measured(settings.applied_to(frame), settings.depth)
        return depth and _at_set_scale(depth, settings)

    def depth(
        self, frame: Frame, detections: Sequence[Detection], settings: FrameSettings = _NO_SETTINGS
    ) -> DepthMap:
        """The depth to align against. Where an estimate's scale is unknown, its objects set it."""
        frame = settings.applied_to(frame)
        return self._anchored(frame, detections, self._unanchored_depth(frame, settings))

    def align(self, frame: Frame) -> list[Alignment | None]:
        """One alignment for each of the frame's detections; None where a box has no depth."""
        return list(self.align_frame(frame).alignments)

    def align_frame(
        self,
        frame: Frame,
        known: Sequence[Detection] = (),
        search: Search | Detector = "usual",
        settings: FrameSettings = _NO_SETTINGS,
    ) -> FrameResult:
        """Aligns the `known` boxes, and after them those that a search, or a detector, adds."""
        return self.align_observed([self.observe(frame, known, search, settings)])[0]

    def observe(
        self,
        frame: Frame,
        known: Sequence[Detection] = (),
        search: Search | Detector = "usual",
        settings: FrameSettings = _NO_SETTINGS,
    ) -> Observation:
        """The first half of `align_frame`: boxes and depth. It does not use the aligner, so it
        can run in another thread."""
        frame = settings.applied_to(frame)
        given = self.given_detections(frame) if search == "usual" else ()
        is_searched = given is None or search not in ("usual", "none")
        known = [*known, *not_among(given or (), known)]
        if not (known or is_searched):
            return Observation(frame, (), None)
        depth = self._unanchored_depth(frame, settings)
        seen = None if depth.source == "estimate" else depth  # the detector needs true sizes
        detections = self._completed(frame, known, seen)
        if is_searched:
            detector = self.detector if isinstance(search, str) else search
            detections += not_among(detect(detector, frame, seen), known)
        return Observation(frame, detections, depth)

    def align_observed(self, observations: Sequence[Observation]) -> list[FrameResult]:
        """The second half, for any number of frames at once."""
        anchored = [
            Observation(frame, boxes, depth and self._anchored(frame, boxes, depth))
            for frame, boxes, depth in observations
        ]
        has_boxes = any(each.detections for each in anchored)
        aligned = self.aligner.align_many(anchored) if has_boxes else [[] for _ in anchored]
        return [
            FrameResult(frame.name, boxes, depth, alignments)
            for (frame, boxes, depth), alignments in zip(anchored, aligned, strict=True)
        ]

    def segment(self, frame: Frame, depth: DepthMap | None) -> StoredSegmentation | None:
        """What is at each pixel, if the detector can tell. `depth` is `measured_depth`'s."""
        if not isinstance(detector := self.detector, Segmenter):
            return None
        return segment(detector, frame, depth)

    def keyframes(
        self, scene: str, required: Collection[str] = (), with_detector: bool = False
    ) -> Sequence[Frame]:
        """The frames to build a scene from, with those named `required` and those with given boxes.

        `with_detector` says that the detector will search the frames even if boxes were given.
        """
        frames = self.dataset.frames(scene)
        if self.has_given_boxes and not with_detector:
            return frames
        chosen = set(keyframes(frames, KeyframeConfig()))
        return [
            frame
            for frame in frames
            if frame in chosen or frame.name in required or self.given_detections(frame)
        ]

    def provenance(self, scene: bool = False) -> Provenance:
        options = self.options
        if self._boxes is not None:
            boxes = options.boxes.name if options.boxes else "given"
        else:
            boxes = "annotations" if options.annotations else options.detector
        mode = "scene" if scene else "single image"
        return Provenance(self.depth_source.description, boxes, self.aligner.weights_name, mode)

    def _unanchored_depth(self, frame: Frame, settings: FrameSettings) -> DepthMap:
        return _at_set_scale(self.depth_source.depth(frame, settings.depth), settings)

    def _anchored(self, frame: Frame, detections: Sequence[Detection], depth: DepthMap) -> DepthMap:
        if detections and depth.source == "estimate":
            return self.aligner.scaled_depth(frame, detections, depth)
        return depth

    def _completed(
        self, frame: Frame, boxes: Sequence[Detection], depth: DepthMap | None
    ) -> list[Detection]:
        """Each box with the mask and the 3D box of the object that the detector sees in it."""
        is_wanted = [not (box.certain and self.options.boxes_alone) for box in boxes]
        if not (any(is_wanted) and frame.has_color and (segmenter := self._segmenter)):
            return list(boxes)
        found, classes = segment(segmenter, frame, depth), self.detector.classes
        pairs = zip(boxes, is_wanted, strict=True)
        return [found.completed(box, classes) if wanted else box for box, wanted in pairs]

    @cached_property
    def _segmenter(self) -> Segmenter | None:
        """Boxes can be aligned without one, so none is loaded in vain, and a failure only warns."""
        if "detector" not in vars(self) and not is_builtin_network(self.options.detector):
            return None
        try:
            return self.detector if isinstance(self.detector, Segmenter) else None
        except ModelError as error:
            log.warning("%s; boxes are aligned without the detector's help", error)
            return None

    def _by_frame(self, boxes: Boxes) -> dict[str, Sequence[Detection]]:
        if not isinstance(boxes, Mapping):
            first, *others = islice(self.dataset, 2)
            if others:
                raise InputError("`boxes` for several frames must be lists by frame name")
            boxes = {first.name: boxes}
        if not all(isinstance(each, Detection) for listed in boxes.values() for each in listed):
            raise InputError("`boxes` must be a file, or Detection objects")
        named = self.library.classes.named
        return {
            self.frame(name).name: [replace(box, category=named(box.category)) for box in listed]
            for name, listed in boxes.items()
        }


def _at_set_scale(depth: DepthMap, settings: FrameSettings) -> DepthMap:
    if depth.source == "sensor" or not settings.median_depth:
        return depth
    return rescaled(depth, settings.median_depth / median_depth(depth))
