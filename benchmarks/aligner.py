"""The aligner's speed, against the published network's in the same run."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from benchmarks.timing import Row, median_seconds
from sparc_core.alignment.frame.aligner import Aligner
from sparc_core.alignment.pipeline import Pipeline
from sparc_core.assets import DEMO_ROOM
from sparc_core.cad.builtin import BuiltinLibrary
from sparc_core.model.paper.network import PaperNetConfig, perceiver
from sparc_core.records import Detection

PUBLISHED_PASSES, PUBLISHED_TOKENS = 7, 10_055
TURNS = 7


class TenThousandChairs(BuiltinLibrary):
    def ids(self, category: str) -> Sequence[str]:
        return [f"03001627/builtin-{number:03d}" for number in range(10_000)]


def measure() -> Iterator[Row]:
    pipeline = Pipeline(device="cpu")
    aligner, frame = pipeline.aligner, pipeline.dataset.frames("living_room")[0]
    depth, truths = frame.depth(), pipeline.truth(frame)
    given = [Detection(each.box, each.category, cad=each.cad) for each in truths]
    network, tokens = perceiver(PaperNetConfig()).eval(), torch.randn(1, PUBLISHED_TOKENS, 10)

    @torch.inference_mode()
    def published_seconds() -> float:
        return median_seconds(lambda: [network(tokens) for _ in range(PUBLISHED_PASSES)], 3)

    def seconds_each(boxes: Sequence[Detection], using: Aligner = aligner) -> float:
        # A copy of the depth, so that the frame is prepared anew each time.
        repeats = max(5, 100 // len(boxes))
        return median_seconds(lambda: using.align(frame, boxes, replace(depth)), repeats) / len(
            boxes
        )

    works = (
        ("One object alone, model given", given[:1], 50),
        ("An object in a frame of three", given[:3], 50),
        ("An object in a frame of thirty", 10 * given[:3], 50),
        ("One object alone, model retrieved", [replace(given[0], cad=None)], 50),
    )
    # In turns, since a shared machine's speed drifts.
    published, *ours = np.transpose(
        [
            [published_seconds(), *(seconds_each(boxes) for _, boxes, _ in works)]
            for _ in range(TURNS)
        ]
    )
    yield Row("Seven passes of the published network", 1000 * np.median(published), "ms")
    for (work, _, target), seconds in zip(works, ours, strict=True):
        yield Row(work, 1000 * np.median(seconds), "ms")
        yield Row(
            "  times faster than published", np.median(published / seconds), "×", target, True
        )
    if torch.cuda.is_available():
        seconds = seconds_each(300 * given, Aligner(pipeline.library, device="cuda"))
        yield Row("An object on the GPU, batched", 1000 * seconds, "ms", 0.5)

    chair, pose = next(
        (d, t.pose) for d, t in zip(given, truths, strict=True) if d.category == "chair"
    )
    for work in ("Indexing 10,000 models, unless cached", "Opening that index again"):
        many, start = Aligner(TenThousandChairs(), device="cpu"), time.perf_counter()
        many.rank(frame, chair, depth, pose)
        yield Row(work, time.perf_counter() - start, "s")
    yield Row(
        "Ranking them for the gallery",
        1000 * median_seconds(lambda: many.rank(frame, chair, depth, pose)),
        "ms",
    )

    def command(*arguments: object) -> float:
        words = [sys.executable, "-m", "sparc_core", *map(str, arguments)]
        return median_seconds(lambda: subprocess.run(words, capture_output=True, check=True), 3)

    yield Row("`sparc --help`", command("--help"), "s", 0.3)
    with tempfile.TemporaryDirectory() as folder:
        room = (
            DEMO_ROOM / "frames",
            "--boxes",
            DEMO_ROOM / "boxes.json",
            "-o",
            Path(folder, "a.json"),
        )
        yield Row("`sparc align` of the built-in room", command("align", *room), "s")
        yield Row("  with `--scene`", command("align", *room, "--scene"), "s")
