from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import torch

from sparc_core.alignment.frame.aligner import Aligner
from sparc_core.alignment.pipeline import Pipeline
from sparc_core.alignment.trace import Hold
from sparc_core.assets import ALIGNER_WEIGHTS
from sparc_core.cad.builtin import BuiltinLibrary
from sparc_core.errors import InputError
from sparc_core.evaluation.errors import MATCH_LIMITS, Errors, pose_errors
from sparc_core.geometry import Pose, turn
from sparc_core.records import Detection


@pytest.fixture(scope="module")
def pipeline():
    return Pipeline()


@pytest.fixture(scope="module")
def sofa(pipeline):
    """The first frame, the sofa's box and model, the depth, and the truth."""
    frame = next(iter(pipeline.dataset))
    truth = next(each for each in pipeline.truth(frame) if each.category == "sofa")
    return frame, Detection(truth.box, "sofa", cad=truth.cad), frame.depth(), truth


def displaced(pose, metres=0.3, degrees=25, scale=1.2):
    rotation = pose.rotation @ turn((0, 1, 0), np.radians(degrees))
    return Pose.from_rotation(
        pose.center + metres * pose.rotation[:, 0], rotation, pose.size * scale
    )


def test_the_trace_has_every_rotation_and_step(pipeline, sofa):
    frame, detection, depth, truth = sofa
    (found,) = pipeline.aligner.align(frame, [detection], depth)
    assert [[step.label for step in track[:4]] for track in found.tracks] == [["start", *"123"]] * 4
    assert [step.label for step in found.steps[4:]] == ["average", "joint"]
    starts = [track[0].pose.rotation for track in found.tracks]
    assert np.allclose(starts[0] @ turn((0, 1, 0), np.pi / 2), starts[1], atol=1e-5)
    assert found.result.pose == found.steps[-1].pose
    assert pose_errors(found.result, truth).within(Errors(0.05, 3, 0.06))
    assert found.result.score > 0.8 > min(track[3].score for track in found.tracks)
    last = found.steps[3]
    assert np.abs(last.pose.to_unit(last.cad_points)).max() < 0.501
    assert frame.camera.sees(last.image_points).all()


def test_retrieval_mostly_finds_the_very_models_in_the_room(pipeline):
    hits = []
    for frame in pipeline.dataset:
        truths = pipeline.truth(frame)
        boxes = [Detection(each.box, each.category) for each in truths]
        found = pipeline.aligner.align(frame, boxes, frame.depth())
        hits += [a.result.cad == t.cad for a, t in zip(found, truths, strict=True)]
    assert np.mean(hits) > 0.4  # by chance: one in 48 or more


def test_ranking_puts_the_true_model_near_the_top(pipeline, sofa):
    ranking = pipeline.aligner.rank(*sofa[:3], sofa[3].pose)
    fits = [fit for _, fit in ranking]
    assert fits == sorted(fits, reverse=True)
    assert sofa[3].cad in [cad for cad, _ in ranking[:4]]


def test_refining_mends_a_rough_pose(pipeline, sofa):
    start = displaced(sofa[3].pose)
    assert not pose_errors(start, sofa[3]).within(MATCH_LIMITS)
    refined = pipeline.aligner.refine(*sofa[:3], start)
    assert pose_errors(refined.result, sofa[3]).within(Errors(0.08, 5, 0.1))


@pytest.mark.parametrize(
    ("hold", "kept"),
    [(Hold(translation=True), "center"), (Hold(rotation=True), "wxyz"), (Hold(size=True), "size")],
)
def test_what_is_held_stays_to_the_last_digit(pipeline, sofa, hold, kept):
    start = displaced(sofa[3].pose)
    pose = pipeline.aligner.refine(*sofa[:3], start, hold).result.pose
    for part in ("center", "wxyz", "size"):
        assert np.array_equal(getattr(pose, part), getattr(start, part)) == (part == kept)


def test_the_cage_takes_a_seat_to_its_true_height(pipeline, sofa):
    frame, detection, depth, truth = sofa
    true_model = pipeline.library.load(truth.cad)

    class Lowered(BuiltinLibrary):
        def _read(self, cad):
            return true_model.deformed((0, -0.05, -0.09, -0.05, 0, 0))

    library = Lowered()
    found = Aligner(library).fit_shape(frame, detection, depth, truth.pose).result

    def gap(pose, model):
        return np.abs(pose.place(model.vertices) - truth.pose.place(true_model.vertices)).mean()

    wrong = library.load(truth.cad)
    assert gap(found.pose, wrong.deformed(found.shape)) < 0.6 * gap(truth.pose, wrong)


@pytest.mark.parametrize("scale", [0.7, 1.4])
def test_the_objects_give_estimated_depth_its_scale(pipeline, sofa, scale):
    frame, _, depth, _ = sofa
    estimate = replace(depth, metres=depth.metres * np.float32(scale), source="estimate")
    anchored = pipeline.aligner.scaled_depth(frame, pipeline.detections(frame), estimate)
    assert anchored.source == "anchored"
    assert abs(np.log(anchored.metres.sum() / depth.metres.sum())) < 0.6 * abs(np.log(scale))


def test_a_box_without_depth_or_off_the_image_gets_no_pose(pipeline, sofa):
    frame, detection, depth, _ = sofa
    outside = replace(detection, box=(700, 10, 900, 200))
    found = pipeline.aligner.align(frame, [outside, detection], depth)
    assert [each is None for each in found] == [True, False]
    empty = replace(depth, metres=np.full_like(depth.metres, np.nan))
    assert pipeline.aligner.align(frame, [detection], empty) == [None]
    with pytest.raises(InputError, match="has no depth"):
        pipeline.aligner.refine(frame, detection, empty, sofa[3].pose)


def test_bad_weights_are_named_and_never_unpickled(pipeline, tmp_path):
    with safetensors.safe_open(ALIGNER_WEIGHTS, "pt") as file:
        metadata = file.metadata()
    tensors, path = safetensors.torch.load_file(ALIGNER_WEIGHTS), tmp_path / "weights"
    spoilt = tensors | {"head.bias": tensors["head.bias"] * torch.nan}
    save = safetensors.torch.save_file
    for write, cause in [
        (lambda: None, "cannot read"),
        (lambda: torch.save(tensors, path), "cannot read"),
        (lambda: path.write_bytes(ALIGNER_WEIGHTS.read_bytes()[:9999]), "cannot read"),
        (lambda: save(tensors, path), "not SPARC-Net weights"),
        (lambda: save(tensors, path, metadata | {"version": "99"}), "newer release"),
        (lambda: save(tensors, path, metadata | {"sizes": '{"width": 4000}'}), "cannot read"),
        (
            lambda: save(tensors, path, metadata | {"sizes": '{"box_points": 9999999999}'}),
            "cannot read",
        ),
        (lambda: save(spoilt, path, metadata), "not numbers"),
    ]:
        write()
        with pytest.raises(InputError, match=f"weights: .*{cause}"):
            Aligner(pipeline.library, path)
