"""Functions for the tests to run in the worker process."""

import logging
import os
import sys
import time
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np

from sparc_core.alignment.pipeline import Pipeline
from sparc_core.cad.classes import CATEGORIES
from sparc_core.perception import hub
from sparc_core.perception.depth.source import BUILTIN, DepthSource
from sparc_core.perception.similar import SimilarObjects

ESTIMATED = []  # the frames whose depth was estimated


def take_estimated():
    return [ESTIMATED.pop() for _ in range(len(ESTIMATED))]


def use_stand_ins(studio):
    """The detector finds the first frame's true boxes, and estimated depth is 20% too far."""
    pipeline, estimate = Pipeline(studio.frames, studio.options), DepthSource.estimate
    first = next(iter(pipeline.dataset))
    boxes = [replace(each, cad=None, box_id=None) for each in pipeline.given_detections(first)]

    def too_far(source, frame):
        if source._options.depth_model != BUILTIN:
            return estimate(source, frame)
        ESTIMATED.append(frame.name)
        true = first.depth()
        camera = frame.camera.resized(true.camera.width, true.camera.height)
        metres = 1.2 * true.metres
        return replace(
            true, metres=metres, camera=camera, source="estimate", uncertainty=metres / 10
        )

    DepthSource.estimate = too_far
    classes = tuple(name for name in CATEGORIES if name != "bin")
    Pipeline.detector = SimpleNamespace(detect=lambda frame, depth: boxes, classes=classes)


@dataclass
class BoxMasks:
    """A segmentation whose masks are the boxes."""

    detections: list
    size: tuple

    def at(self, pixel):
        for each in self.detections:
            x1, y1, x2, y2 = map(int, each.box)
            if x1 <= pixel[0] <= x2 and y1 <= pixel[1] <= y2:
                mask = np.zeros(self.size[::-1], bool)
                mask[y1:y2, x1:x2] = True
                return replace(each, mask=mask)
        return None

    def in_box(self, box, category):
        return None


class ChairDetector:
    """It detects the studio's chairs. The table is found only by pointing at it."""

    classes = CATEGORIES

    def __init__(self, studio):
        self._boxes = Pipeline(studio.frames, studio.options)

    def _objects(self, frame):
        given = self._boxes.given_detections(frame)
        return [replace(each, cad=None, box_id=None, score=0.95) for each in given]

    def detect(self, frame, depth):
        return [each for each in self._objects(frame) if each.category == "chair"]

    def segment(self, frame, depth):
        return BoxMasks(self._objects(frame), (frame.camera.width, frame.camera.height))


def use_chair_detector(studio):
    """Whatever the examples, the objects that are similar to them are the chairs."""
    Pipeline.detector = chairs = ChairDetector(studio)

    def learn(category, examples, device):
        assert [each.detection.category for each in examples] == [category] * 3
        return SimpleNamespace(
            detect=lambda *seen: [replace(each, category=category) for each in chairs.detect(*seen)]
        )

    SimilarObjects.learn = learn


def crash(pipeline):
    os._exit(1)


def download(pipeline):
    hub._listener.get()("some/model", 3 << 20, 9 << 20)


def warn(pipeline):
    logging.getLogger("sparc_core.formats").warning("skipped %d boxes", 2)


def write_to_stderr():
    return sys.stderr.write("x")


def sleep():
    time.sleep(600)
