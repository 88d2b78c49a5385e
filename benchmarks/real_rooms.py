"""Accuracy on `real-rooms`: `python -m benchmarks.real_rooms [OPTION …]`.

The options go to `sparc align`. The scorer comes with the data, and shares no code with ours.
"""

import importlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from benchmarks.accuracy import auroc
from sparc_core.evaluation.errors import MATCH_LIMITS

GIVEN, FOUND = ("right", "center_within_20cm", "iou_over_50"), ("map_25", "map_50")


def aligned(rooms: Path, *options: object) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "out.json")
        words = [sys.executable, "-m", "sparc_core", "align", rooms / "frames", "-o", output]
        environment = os.environ | {"SPARC_CACHE": os.environ.get("SPARC_CACHE", folder)}
        subprocess.run(
            list(map(str, (*words, *options))), check=True, capture_output=True, env=environment
        )
        return json.loads(output.read_bytes())


def scores_and_rights(
    scorer: ModuleType, predictions: dict[str, Any], truth: dict[str, Any]
) -> tuple[np.ndarray, np.ndarray]:
    rows = []
    for frame in predictions["frames"]:
        labelled = truth[frame["image"]]
        by_id = {each.get("box_id"): each for each in labelled["objects"]}
        for found in frame["objects"]:
            errors = scorer.errors(scorer.upright_box(found, labelled), by_id[found["box_id"]])
            rows.append((found["score"], np.less_equal(errors[:3], MATCH_LIMITS).all()))
    scores, right = np.transpose(rows)
    return scores, right > 0


def main(*options: str) -> None:
    data = Path(os.environ["SPARC_TEST_DATA"]).resolve()
    sys.path.append(str(data.parent / "tools"))
    scorer, rooms = importlib.import_module("score_rooms"), data / "real-rooms"
    truth = json.loads((rooms / "truth.json").read_bytes())
    for depth in ("sensor", "estimate"):
        given = aligned(rooms, "--boxes", rooms / "boxes.json", "--depth", depth, *options)
        figures = scorer.score(given, truth)["given"]
        scores, right = scores_and_rights(scorer, given, truth)
        print(f"Labelled boxes, {depth}:", {name: figures[name] for name in GIVEN})
        sure = right[scores > 0.9]
        print(f"  AUROC {auroc(scores, right):.3f}; right over 0.9: {sure.sum()}/{len(sure)}")
        figures = scorer.score(aligned(rooms, "--depth", depth, *options), truth)["found"]
        print(f"No boxes, {depth}:", {name: figures[name] for name in FOUND}, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
