"""Files as each release wrote them. They must open whole in every later one: never remake them."""

from pathlib import Path

import numpy as np
import pytest

from sparc_core.alignment.frame.aligner import Aligner
from sparc_core.alignment.pipeline import Pipeline
from sparc_core.annotation.library import ProjectLibrary
from sparc_core.annotation.project import SceneNote, State
from sparc_core.annotation.storage import read_project
from sparc_core.cad.classes import ObjectClass
from sparc_core.formats.predictions import read_predictions
from sparc_core.records import Detection

FIRST = Path(__file__).parent / "version-1"
FRAME, BOX = "living_room/color/000000.jpg", (95, 122, 393, 325)


def is_the_sofa(posed):
    return (
        (posed.category, posed.cad) == ("sofa", "04256520/builtin-000")
        and posed.pose.size.round(3).tolist() == [1.727, 0.986, 1.007]
        and posed.shape == (0.01, 0, 0.02, 0, 0, -0.03)
    )


def test_a_version_1_project():
    project = read_project(FIRST / "room.sparc")
    assert is_the_sofa(project.objects[1].posed)
    assert project.objects[1].state is State.CORRECTED
    assert [(seen.box, seen.drawn) for seen in project.sightings_in(FRAME)] == [(BOX, True)]


@pytest.mark.parametrize("name", ["version-1/dropped-mesh.sparc", "version-2/room.sparc"])
def test_a_project_with_a_dropped_mesh_an_origin_and_frame_settings(name):
    project = read_project(FIRST.parent / name)
    sofa, seat = project.objects.values()
    assert is_the_sofa(sofa.posed) and (sofa.state, sofa.origin) == (State.ACCEPTED, 0)
    assert (project.options.depth, project.options.depth_model) == ("sensor", "builtin")
    assert (project.settings(FRAME).depth, project.settings(FRAME).median_depth) == (
        "estimate",
        2.5,
    )
    box = project.sighting(seat.id, FRAME).detection
    assert (box.category, box.cad, box.box_id, box.score) == ("chair", seat.posed.cad, 2, 0.8)
    model = ProjectLibrary(project, project.options).load(seat.posed.cad)
    assert model.stored_box.size == pytest.approx(seat.posed.stored_box.size)
    assert (model.vertices[model.vertices[:, 1] > 0, 2] == 0.5).all()  # its back is still behind


def test_what_version_2_added():
    project = read_project(FIRST.parent / "version-2/room.sparc")
    box = project.sightings[2].detection
    assert not box.certain and box.mask.nonzero()[1].tolist() == [0, 1, 2]
    assert project.note(FRAME).offered == (("bin", (1, 2, 30, 40)),)
    assert project.orientations == {"03001627/stool": ("z", "x")}
    assert (project.options.iterations, len(project.fingerprint[0].thumbnail)) == (5, 64)
    seat = project.objects[2]
    assert (seat.reviewers, seat.flag, seat.comment) == (("ann", "bob"), "Flagged", "A stool?")
    assert project.scene_notes == {"living_room": SceneNote(True, ("ann",), ("5d41402abc4b2a76",))}
    assert project.classes == [ObjectClass("harp", (0.6, 1.7, 0.9), ("lyre",), "floor")]
    assert project.scene_count == 1


def test_version_1_predictions_and_weights():
    (posed,) = read_predictions(FIRST / "predictions.json").frames[FRAME]
    assert is_the_sofa(posed)
    assert (posed.box, len(posed.steps)) == (BOX, 4)
    # A tiny untrained network: what it answers shows that its tokens still mean the same.
    pipeline = Pipeline()
    aligner = Aligner(pipeline.library, FIRST / "weights.safetensors", extras=())
    frame, box = pipeline.dataset.find(FRAME), Detection(BOX, "sofa", cad=posed.cad)
    size = aligner.refine(frame, box, frame.depth(), posed.pose).result.pose.size
    assert size.tolist() == pytest.approx([2.344, 1.966, 1.612], abs=0.05)


@pytest.mark.parametrize(
    ("version", "expected"), [(2, [1.769, 0.161, 0.987]), (3, [1.693, 0.120, 0.909])]
)
def test_later_weights(version, expected):
    """The same tiny network on a class that it has no input for. Version 2 has weights for the
    priors, and version 3 for the mask too."""
    (posed,) = read_predictions(FIRST / "predictions.json").frames[FRAME]
    pipeline = Pipeline()
    weights = FIRST.parent / f"version-{version}/weights.safetensors"
    aligner, frame = Aligner(pipeline.library, weights, extras=()), pipeline.dataset.find(FRAME)
    box = Detection(BOX, "toilet", cad="04446521/builtin-000", mask=np.array([[True, False]]))
    size = aligner.refine(frame, box, frame.depth(), posed.pose).result.pose.size
    assert size.tolist() == pytest.approx(expected, abs=0.05)
