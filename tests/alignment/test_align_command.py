import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from sparc_core.alignment import batch
from sparc_core.alignment.pipeline import Pipeline
from sparc_core.formats.predictions import read_predictions
from tests.commands import ROOM_BOXES, ROOM_FRAMES, ROOM_TRUTH, sparc, under_torchrun


def align(output, *options, frames=ROOM_FRAMES):
    sparc("align", frames, "--boxes", ROOM_BOXES, "-o", output, *options)
    return output


def score(predictions, capsys):
    capsys.readouterr()
    sparc("evaluate", predictions, "--annotations", ROOM_TRUTH, "--frames", ROOM_FRAMES, "--json")
    return json.loads(capsys.readouterr().out)


@pytest.fixture(scope="module")
def aligned(tmp_path_factory):
    return align(tmp_path_factory.mktemp("aligned") / "room.json")


@pytest.fixture
def frames(tmp_path):
    return shutil.copytree(ROOM_FRAMES, tmp_path / "frames")


def test_the_built_in_room_is_aligned(aligned, capsys):
    result = score(aligned, capsys)
    assert result["total"] == 10
    assert result["correct"] >= 9
    written = json.loads(aligned.read_bytes())
    ids = [each["box_id"] for frame in written["frames"] for each in frame["objects"]]
    assert sorted(ids) == sorted(
        a["id"] for a in json.loads(ROOM_BOXES.read_bytes())["annotations"]
    )
    assert (written["provenance"]["depth"], written["provenance"]["mode"]) == (
        "sensor",
        "single image",
    )
    assert [path.name for path in aligned.parent.iterdir()] == ["room.json"]


def test_python_gives_what_the_command_gives(aligned):
    assert (
        batch.align_dataset(Pipeline(ROOM_FRAMES, boxes=ROOM_BOXES)).frames
        == read_predictions(aligned).frames
    )


def test_it_needs_no_camera_poses_no_display_and_no_qt(aligned, frames, tmp_path):
    for pose in frames.glob("*/pose/*.txt"):
        pose.write_text("-inf -inf -inf -inf\n" * 4)
    blocked = (
        "import sys; sys.modules.update(PySide6=None, vtkmodules=None); import sparc_core.__main__"
    )
    command = [
        sys.executable,
        "-c",
        blocked,
        "align",
        frames,
        "--boxes",
        ROOM_BOXES,
        "-o",
        tmp_path / "a",
    ]
    subprocess.run(command, check=True, env={k: v for k, v in os.environ.items() if k != "DISPLAY"})
    assert (tmp_path / "a").read_bytes() == aligned.read_bytes()


def test_a_scene_has_one_pose_for_each_object(frames, tmp_path, capsys, caplog):
    lost = "living_room/color/000600.jpg"
    (frames / "living_room/pose/000600.txt").write_text("-inf -inf -inf -inf\n" * 4)
    output = align(tmp_path / "scene.json", "--scene", frames=frames)
    predictions, dataset, centers = read_predictions(output), Pipeline().dataset, {}
    assert {each.object_id for each in predictions.frames.pop(lost)} == {None}
    assert f"{lost}: has no camera pose" in caplog.text
    for name, objects in predictions.frames.items():
        for each in objects:
            center = dataset.find(name).scene_from_camera.apply(each.pose.center)
            assert np.allclose(centers.setdefault(each.object_id, center), center, atol=1e-5)
    assert len(centers) == 10
    assert score(output, capsys)["correct"] >= 9


def test_shape_refinement_is_written(tmp_path):
    """Not for every object: many of the room's models are retrieved exactly."""
    frames = read_predictions(align(tmp_path / "bent.json", "--shape")).frames
    assert np.mean([bool(each.shape) for objects in frames.values() for each in objects]) > 0.2


def test_a_bad_frame_is_skipped_and_reported(aligned, frames, tmp_path, capsys):
    (frames / "living_room/depth/000100.png").write_bytes(b"\x89PNG torn")
    predictions = read_predictions(align(tmp_path / "a.json", frames=frames))
    assert list(predictions.skipped) == ["living_room/color/000100.jpg"]
    assert "000100.png" in capsys.readouterr().err
    expected = read_predictions(aligned).frames
    del expected["living_room/color/000100.jpg"]
    assert predictions.frames == expected


@pytest.mark.parametrize(("options", "redone"), [((), 4), (("--iterations", 2), 7)])
def test_a_stopped_run_resumes_unless_its_inputs_changed(
    aligned, tmp_path, monkeypatch, options, redone
):
    real, seen, output = Pipeline.align_observed, [], tmp_path / "a.json"

    def stopping(pipeline, observations):
        seen.extend(observations)
        if len(seen) == 4:
            raise KeyboardInterrupt
        return real(pipeline, observations)

    monkeypatch.setattr(Pipeline, "align_observed", stopping)
    with pytest.raises(SystemExit):
        align(output)
    with (tmp_path / "a.json.partial/process-0.jsonl").open("ab") as journal:
        journal.write(b'{"run": "torn in the mid')
    align(output, *options)
    assert len(seen) == 4 + redone
    assert (output.read_bytes() == aligned.read_bytes()) == (not options)


def test_two_processes_write_what_one_does(aligned, tmp_path):
    under_torchrun("align", ROOM_FRAMES, "--boxes", ROOM_BOXES, "-o", tmp_path / "a.json")
    assert (tmp_path / "a.json").read_bytes() == aligned.read_bytes()


def test_bad_requests_name_their_cause(tmp_path):
    boxes = shutil.copy(ROOM_BOXES, tmp_path / "boxes.json")
    named = json.loads(ROOM_BOXES.read_bytes())
    for annotation in named["annotations"]:
        annotation["cad"] = "03001627/absent"
    (tmp_path / "named.json").write_text(json.dumps(named))
    for options, cause in [
        (("--boxes", boxes, "-o", boxes), "is one of the inputs"),
        (("--boxes", ROOM_BOXES, "--weights", boxes, "-o", boxes), "is one of the inputs"),
        (("--boxes", boxes, "-o", tmp_path), "is a folder"),
        (("--boxes", boxes, "-o", boxes / "a.json"), "cannot write"),
        (("--boxes", boxes, "-o", tmp_path / "a", "--device", "abacus"), "no such device"),
        (("--boxes", boxes, "-o", tmp_path / "a", "--iterations", 999), "expected 0 to"),
        (("--boxes", tmp_path / "named.json", "-o", tmp_path / "a"), "--cads"),
    ]:
        with pytest.raises(SystemExit, match=cause):
            sparc("align", ROOM_FRAMES, *options)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["boxes.json", "named.json"]
    assert boxes.read_bytes() == ROOM_BOXES.read_bytes()


def test_outputs_may_lie_among_the_frames_but_never_replace_an_input(aligned, tmp_path):
    frames = shutil.copytree(ROOM_FRAMES, tmp_path / "frames")
    truth = shutil.copy(ROOM_TRUTH, tmp_path / "truth.json")
    ours = shutil.copy(aligned, frames / "ours.json")
    sparc("align", frames, "--boxes", ROOM_BOXES, "-o", ours)
    photo, pose = (next(frames.rglob(pattern)) for pattern in ("*.jpg", "pose/*.txt"))
    for *command, victim in [
        ("align", frames, "--boxes", ROOM_BOXES, "-o", pose),
        ("export", ours, "--frames", frames, "--format", "figure", "-o", photo),
        ("evaluate", ours, "--frames", frames, "--annotations", truth, "--report", truth),
        ("evaluate", ours, "--frames", frames, "--annotations", truth, "--report", ours),
    ]:
        before = victim.read_bytes()
        with pytest.raises(SystemExit, match="is one of the inputs"):
            sparc(*command, victim)
        assert victim.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("sampling", ["240×180", "640×480"]),
        ("boxes", ["as given", "left half"]),
        ("borrowing", ["Ours", "+ its size"]),
    ],
)
def test_each_study_prints_its_table(aligned, capsys, name, rows):
    other = ("--other", aligned) if name == "borrowing" else ()
    sparc("study", name, ROOM_FRAMES, "--boxes", ROOM_BOXES, "--annotations", ROOM_TRUTH, *other)
    lines = capsys.readouterr().out.splitlines()
    first, second = (float(next(x for x in lines if x.startswith(row)).split()[-1]) for row in rows)
    assert first > 70
    assert second > 20
