"""`import sparc_core as sparc`, as a program would use it."""

import re
import subprocess
import sys

import numpy as np
import pytest

import sparc_core as sparc
from sparc_core.formats.predictions import read_predictions
from tests import commands
from tests.commands import ROOM_BOXES, ROOM_FRAMES, ROOM_TRUTH


@pytest.fixture(scope="module")
def room():
    return sparc.align(str(ROOM_FRAMES), boxes=str(ROOM_BOXES), scene=True)


def test_importing_loads_nothing_heavy():
    code = "import sys, sparc_core; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_every_public_name_is_documented():
    for name in sparc.__all__:
        documented = getattr(sparc, name).__doc__
        assert documented and not documented.startswith(f"{name}("), name


def test_a_scene_lists_each_object_once_in_its_world(room):
    truth = sparc.open().scans["living_room"].objects
    assert len(room.objects) == len(truth) == 10
    for each in truth:
        gaps = [np.linalg.norm(found.pose.center - each.pose.center) for found in room.objects]
        assert min(gaps) < 0.2
        assert room.objects[np.argmin(gaps)].category == each.category


def test_a_result_saves_scores_and_exports_as_the_commands_do(room, tmp_path):
    commands.sparc("align", ROOM_FRAMES, "--boxes", ROOM_BOXES, "--scene", "-o", tmp_path / "a")
    room.save(tmp_path / "b.json")
    assert read_predictions(tmp_path / "b.json") == read_predictions(tmp_path / "a")
    scored = sparc.evaluate(room, ROOM_TRUTH).score
    assert scored == sparc.evaluate(tmp_path / "b.json", ROOM_TRUTH, frames=ROOM_FRAMES).score
    assert scored.instance_accuracy >= 90
    assert sparc.export(room, tmp_path / "room.glb", "gltf") == [tmp_path / "room.glb"]


@pytest.mark.parametrize("quarters", range(4))
def test_arrays_give_the_files_result_however_the_camera_was_held(quarters):
    from sparc_core.geometry.image_turn import ImageTurn

    pipeline, turn = sparc.open(ROOM_FRAMES, boxes=ROOM_BOXES), ImageTurn(quarters)
    frame = next(iter(pipeline.dataset))
    boxes = [each.turned(turn, frame.camera) for each in pipeline.detections(frame)]
    color, depth = turn.image(frame.color()), turn.image(frame.depth().metres)
    intrinsics = turn.camera(frame.camera).matrix
    (found,) = sparc.align(color, depth=depth, intrinsics=intrinsics, boxes=boxes).frames.values()
    for posed, box, expected in zip(found, boxes, pipeline.align(frame), strict=True):
        pose = expected.result.pose.transformed(turn.transform)
        assert posed.pose.matrix == pytest.approx(pose.matrix, abs=0.01)
        assert posed.box == box.box


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: sparc.Detection((0, 0, 9, 9), " "), "named by some text"),
        (lambda: sparc.Detection((0, 0, 9), "chair"), "expected x1, y1, x2, y2"),
        (lambda: sparc.DataOptions(depth="lidar"), "`depth` 'lidar'"),
        (lambda: sparc.DataOptions(cads=3), "`cads` 3"),
        (lambda: sparc.open(options=sparc.DataOptions(cads="a string")), "no such file"),
        (lambda: sparc.align(iteratons=2), "'iteratons' is not an option"),
        (lambda: sparc.align(iterations=999), "expected 0 to"),
        (lambda: sparc.align(np.zeros((9, 9, 3), np.uint8)), "needs `intrinsics`"),
        (lambda: sparc.align(boxes=[sparc.Detection((0, 0, 9, 9), "bed")]), "by frame name"),
        (lambda: sparc.align(3), "a capture is"),
        (lambda: type(sparc.open().aligner)(sparc.open().library, extras=["fitt"]), "fitt"),
        (lambda: sparc.align(iterations=0).save(ROOM_BOXES), "one of the inputs"),
    ],
)
def test_bad_arguments_name_their_cause_and_no_flag(call, cause):
    with pytest.raises(sparc.InputError, match=cause) as raised:
        call()
    assert not re.search(r"--[a-z]", str(raised.value))
