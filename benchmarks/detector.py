"""A whole `sparc align` of `real-rooms`, with no boxes, against DETR's forward pass alone."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from benchmarks.real_rooms import aligned
from benchmarks.timing import Row, median_seconds
from sparc_core.perception.detection.hub import HubDetector

DETR, DETR_PIXELS = "facebook/detr-resnet-50", (1, 3, 800, 1066)
TURNS = 3


def measure() -> Iterator[Row]:
    if "SPARC_TEST_DATA" not in os.environ:
        return
    rooms = Path(os.environ["SPARC_TEST_DATA"], "real-rooms")
    detr, pixels = HubDetector(DETR, "cpu").model, torch.randn(DETR_PIXELS)

    def seconds_each() -> float:
        start = time.perf_counter()
        frames = aligned(rooms, "--device", "cpu")["frames"]
        return (time.perf_counter() - start) / len(frames)

    # In turns, since a shared machine's speed drifts.
    with torch.inference_mode():
        turns = [(median_seconds(lambda: detr(pixels)), seconds_each()) for _ in range(TURNS)]
    theirs, ours = np.transpose(turns)
    yield Row("DETR's forward pass", 1000 * np.median(theirs), "ms")
    yield Row("Finding and aligning a frame's furniture", 1000 * np.median(ours), "ms")
    yield Row("  times faster than DETR", np.median(theirs / ours), "×", 8, True)
