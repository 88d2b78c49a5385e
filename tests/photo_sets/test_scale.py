"""One scale and one up for photos whose poses are in an unknown unit."""

import json
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
import trimesh

import sparc_core as sparc
from sparc_core.datasets.photo_sets.triangulation import Triangulator
from sparc_core.errors import InputError
from sparc_core.evaluation.files import evaluate_files
from sparc_core.formats.results import Results
from sparc_core.formats.scan2cad import Scan, read_annotations
from sparc_core.records import Predictions
from tests.commands import ROOM_TRUTH
from tests.photo_sets import captures
from tests.photo_sets.captures import UNITS_PER_METRE, WORLD_FROM_ROOM, room_frames

TRUE_UP = WORLD_FROM_ROOM.rotation[:, 2]


def test_the_room_from_colour_and_poses_alone(tmp_path):
    result = sparc.align(captures.write_transforms(tmp_path), scene=True)
    frame = next(iter(result.pipeline.dataset))
    scale = UNITS_PER_METRE / float(frame.pose_unit())
    assert scale == pytest.approx(1, abs=0.12)
    assert frame.scene_up @ TRUE_UP > np.cos(np.radians(2))
    (truth,) = read_annotations(ROOM_TRUTH).values()
    misses = [
        min(
            np.linalg.norm(each.pose.center / scale - WORLD_FROM_ROOM.apply(true.pose.center))
            for each in result.objects
            if each.category == true.category
        )
        for true in truth.objects
        if true.category in {each.category for each in result.objects}
    ]
    assert len(truth.objects) == 10 and sum(miss < 0.3 for miss in misses) >= 8


@pytest.mark.parametrize("layout", ["colmap", "cloud"])
def test_stored_points_give_the_depth_at_a_given_scale(tmp_path, layout):
    if layout == "colmap":
        captures.write_model(tmp_path / "sparse/0", step=24)
        captures.copy_images(tmp_path / "images")
    else:  # one cloud for all the frames, so that each has hidden points in its view
        points = np.concatenate([captures.stored_points(frame) for frame in room_frames()])
        trimesh.PointCloud(points).export(tmp_path / "points.ply")
        captures.write_transforms(tmp_path, ply_file_path="points.ply")
    pipeline = sparc.open(tmp_path, pose_unit=UNITS_PER_METRE)
    frame, true = next(iter(pipeline.dataset)), room_frames()[0]
    expected = WORLD_FROM_ROOM @ true.scene_from_camera
    assert frame.scene_from_camera.matrix == pytest.approx(expected.matrix, abs=1e-4)
    depth = pipeline.depth(frame, ())
    sensed = true.depth().at(depth.camera.ray_grid())
    errors = depth.metres[sensed > 0] / sensed[sensed > 0] - 1
    assert np.abs(errors).mean() < 0.03


def test_one_true_length_rescales_the_whole_scene(tmp_path):
    first = next(iter(sparc.open(captures.write_transforms(tmp_path)).dataset))
    longer = next(iter(sparc.open(tmp_path, pose_unit=first.pose_unit(1.25)).dataset))
    position = first.scene_from_camera.translation
    assert longer.scene_from_camera.translation == pytest.approx(1.25 * position, rel=1e-4)
    assert longer.points() == pytest.approx(1.25 * first.points(), rel=1e-4)


def test_evaluation_reads_the_poses_in_metres_as_aligning_does(tmp_path):
    frame = next(iter(sparc.open(captures.write_transforms(tmp_path)).dataset))
    (truth,) = read_annotations(ROOM_TRUTH).values()
    true = truth.objects[0]
    seen = replace(true, pose=true.pose.transformed(frame.scene_from_camera.inverse()))
    results = Results.of(Predictions({frame.name: [seen]}))
    (evaluation,) = evaluate_files([results], {frame.scene: Scan([true])}, tmp_path)
    assert evaluation.outcomes[0].errors.translation < 1e-3


def test_without_any_points_the_estimates_agree_on_a_scale(tmp_path):
    captures.write_model(tmp_path)
    captures.copy_images(tmp_path)
    (tmp_path / "points3D.bin").unlink()
    with patch.object(Triangulator, "points", return_value=np.zeros((0, 3))):
        units = float(next(iter(sparc.open(tmp_path).dataset)).pose_unit())
    assert units == pytest.approx(UNITS_PER_METRE, rel=0.15)


def test_one_photo_gives_no_scale(tmp_path):
    path = captures.write_transforms(tmp_path) / "transforms.json"
    content = json.loads(path.read_text())
    path.write_text(json.dumps(content | {"frames": content["frames"][:1]}))
    with pytest.raises(InputError, match="set `pose_unit`"):
        sparc.align(tmp_path, scene=True)
