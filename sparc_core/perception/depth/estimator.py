"""A depth model of either kind, loaded when an estimate is first missing from the cache."""

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from sparc_core.datasets.frame import DepthKind, DepthMap, Frame
from sparc_core.errors import InputError
from sparc_core.extras import require
from sparc_core.geometry import Array, Camera
from sparc_core.perception.depth.cache import EstimateCache
from sparc_core.perception.encoder import network_image
from sparc_core.perception.hub import ModelError, model_folder
from sparc_core.perception.pictures import shrunk

_HUB_SCALE_SPREAD = 0.2  # the standard deviation of the log of an estimate's scale; it is assumed
_HUB_LONGEST_SIDE = 1536  # DepthPro's input, the largest


class Estimator:
    """`model` is a decoder's weights file, or the Hugging Face name or folder of a model.

    Safe to share between threads.
    """

    def __init__(self, model: str, device: str) -> None:
        self._model, self._device = model, device
        self._is_decoder = Path(model).is_file() or model.endswith(".safetensors")
        self._lock = threading.Lock()

    def __call__(self, frame: Frame) -> DepthMap:
        """The network sees the frame upright. The result is turned back to match `frame`."""
        if self._is_decoder:
            image, camera = network_image(frame.upright)
        else:
            image, camera = shrunk(frame.upright, _HUB_LONGEST_SIDE)
        try:
            with self._lock:
                cache = EstimateCache(self._path)
                depth = cache.estimate(image, camera, lambda: self._network(image, camera))
        except InputError as error:
            raise ModelError(str(error)) from error
        # A decoder has judged the scale from the furniture's sizes, so the objects can add nothing.
        kind: DepthKind = "anchored" if self._is_decoder else "estimate"
        depth = replace(depth, source=kind, scale_spread=_HUB_SCALE_SPREAD)
        return depth.turned(frame.upright_turn.inverse())

    @cached_property
    def _path(self) -> Path:
        if not self._is_decoder:
            require("hub", f"the depth model {self._model}")
            return model_folder(self._model)
        if not Path(self._model).is_file():
            raise InputError(f"{self._model}: no such file")
        return Path(self._model)

    @cached_property
    def _network(self) -> Callable[[Array, Camera], DepthMap]:
        if self._is_decoder:
            from sparc_core.perception.depth.builtin import BuiltinDepth

            return BuiltinDepth(self._path, self._device)
        from sparc_core.perception.depth.hub import HubDepth

        return HubDepth(self._model, self._path, self._device)
