"""The built-in detector: weights that `sparc train-detector` wrote, on the shared encoder."""

from typing import TYPE_CHECKING

import numpy as np

from sparc_core.datasets.frame import DepthMap, Frame
from sparc_core.errors import InputError
from sparc_core.geometry import Array
from sparc_core.graphs.runtime import load_runner
from sparc_core.perception.detection.config import (
    FIRST_CLASS,
    GRAPH,
    DetectorConfig,
    read_detector_weights,
)
from sparc_core.perception.detection.decoding import (
    UNCALIBRATED,
    DecodingConfig,
    Guesses,
    merge_guesses,
    read_guesses,
    sigmoid,
)
from sparc_core.perception.detection.inputs import Maps, make_maps
from sparc_core.perception.detection.segmentation import FrameSegmentation
from sparc_core.perception.encoder import network_image, shared_encoder
from sparc_core.records import Detection

if TYPE_CHECKING:
    from torch import nn


class BuiltinDetector:
    """A `Detector` and a `Segmenter`. `name` is "builtin", or a weights file."""

    def __init__(
        self, name: str, device: str = "auto", decoding: DecodingConfig | None = None
    ) -> None:
        weights = read_detector_weights(name)

        def build() -> "nn.Module":
            from sparc_core.perception.detection.network import network_with

            return network_with(weights)

        self._config, self._arrays = weights.sizes(DetectorConfig), weights.arrays
        self.classes, self._decoding = self._config.classes, decoding or DecodingConfig()
        shapes = {key: array.shape for key, array in self._arrays.items()}
        labels, cues = shapes.get("label_weights", ())[:1], shapes.get("calibration")
        if labels != (self._config.labels,) or cues != (2, len(UNCALIBRATED)):
            raise InputError(f"{weights.path}: cannot read the weights: they do not fit the sizes")
        self._network = load_runner(GRAPH, self._arrays, build, device)
        self._encoder = shared_encoder(self._config, device)

    def detect(self, frame: Frame, depth: DepthMap | None) -> list[Detection]:
        return self.segment(frame, depth).detections(self._decoding.least_score)

    def segment(self, frame: Frame, depth: DepthMap | None) -> FrameSegmentation:
        image, camera = network_image(frame)
        pixels = self._config.pixels(image)
        maps = make_maps(
            pixels, camera, depth, self._config.patch_grid(camera.width, camera.height)
        )
        found, cues = merge_guesses(self._guesses(pixels, maps), self._decoding)

        scores = sigmoid(cues @ self._arrays["calibration"][int(maps.has_depth)])
        boxes = found.boxes * ([frame.camera.width, frame.camera.height] * 2)
        order = [index for index in np.argsort(-scores) if frame.camera.clip(tuple(boxes[index]))]
        return FrameSegmentation(
            frame.camera,
            found.masks[order],
            boxes[order],
            tuple(self.classes[label - FIRST_CLASS] for label in found.labels[order]),
            scores[order],
            found.objectness[order],
            found.poses(maps.level_from_camera)[order] if maps.has_depth and order else None,
        )

    def _guesses(self, pixels: Array, maps: Maps) -> Guesses:
        features = self._encoder.encode(pixels)
        inputs = {"features": features, "view": maps.view, "geometry": maps.geometry}
        batch = {name: values[None] for name, values in inputs.items()}
        outputs = self._network(batch | {"classifier": self._arrays["label_weights"]})
        first = {name: values[0] for name, values in outputs.items()}
        return read_guesses(first, len(features), self._decoding)
