"""Finding furniture with no boxes: `python -m benchmarks.detection_accuracy`.

It scores `scannet-frames`, and then whole synthetic rooms of held-back models.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

import sparc_core as sparc
from benchmarks.rooms import FURNITURE
from sparc_core.evaluation.errors import MATCH_LIMITS, pose_errors
from sparc_core.records import PosedObject
from sparc_core.training.synthetic.catalogue import open_catalogue
from sparc_core.training.synthetic.dataset import SCAN_FROM_ROOM
from sparc_core.training.synthetic.generate import make_room, random_view
from sparc_core.training.synthetic.pictures import PICTURE_SIZE, photograph
from sparc_core.training.synthetic.sensor import sensed
from sparc_core.training.synthetic.views import RoomView

ROOMS, VIEWS, SEED = 16, 14, 16
SENSOR_HARSHNESS = 0.6
SAME_OBJECT = 0.3  # the overlap at which a result stands for a true object of its class
SCORE_BANDS = ((0, 0.3), (0.3, 0.6), (0.6, 0.9), (0.9, 1))
# The generated frames need no checks.
AS_WRITTEN = {"world_up": "z", "pose_direction": "camera-to-world", "depth_unit": "m"}


def real_figures(data: Path, result: sparc.Result, tool: str, truth: Path) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as folder:
        result.save(output := Path(folder, "out.json"))
        command = [sys.executable, data.parent / "tools" / tool, output, truth]
        return json.loads(subprocess.check_output(command))


def synthetic_scenes(seed: int) -> Iterator[tuple[list[sparc.ArrayFrame], list[PosedObject]]]:
    """Each room's frames, and the furniture that they show."""
    catalogue = open_catalogue(FURNITURE, held_back=True)
    for number in range(ROOMS):
        rng = np.random.default_rng([seed, number])
        room, frames, shown = make_room(rng, catalogue), [], set()
        for placed in filter(None, (random_view(rng, room, *PICTURE_SIZE) for _ in range(VIEWS))):
            view = RoomView(room, *placed)
            metres = sensed(rng, view.hits, view.facing, SENSOR_HARSHNESS)
            pose = SCAN_FROM_ROOM @ view.room_from_camera
            frames.append(sparc.ArrayFrame(photograph(view, rng), view.camera, metres, pose))
            shown |= {each.object_id for each in view.objects()}
        items = [item for index, item in enumerate(room.items) if index in shown]
        yield frames, [replace(it.posed, pose=it.pose.transformed(SCAN_FROM_ROOM)) for it in items]


def is_same(found: PosedObject, true: PosedObject) -> bool:
    return found.category == true.category and found.pose.overlap(true.pose, 0) > SAME_OBJECT


def is_right(found: PosedObject, true: PosedObject) -> bool:
    return found.category == true.category and pose_errors(found, true).within(MATCH_LIMITS)


def print_synthetic() -> None:
    rows, recalled = [], []
    for frames, truth in synthetic_scenes(SEED):
        objects = sparc.align(frames, scene=True, **AS_WRITTEN).objects
        recalled += [any(is_same(each, true) for each in objects) for true in truth]
        for each in objects:
            checks = [any(check(each, true) for true in truth) for check in (is_same, is_right)]
            rows.append((each.score, *checks))
    scores, real, right = np.array(rows).T
    print(f"Synthetic rooms: {np.mean(recalled):.0%} of {len(recalled)} objects found")
    print(f"  {real.mean():.0%} of {len(rows)} results are real, and {right.mean():.0%} right")
    for low, high in SCORE_BANDS:
        band = (low < scores) & (scores <= high)
        shares = f"real {real[band].mean():.2f}, right {right[band].mean():.2f}"
        print(f"  score {low} to {high}: {band.sum()} results, {shares}")


def main() -> None:
    data = Path(os.environ["SPARC_TEST_DATA"]).resolve()
    scans = data / "scannet-frames"
    result = sparc.align(scans / "posed_images", scene=True)
    print("scannet-frames:", real_figures(data, result, "score_scene.py", scans), flush=True)
    print_synthetic()


if __name__ == "__main__":
    main()
