"""A scan with no boxes, or too few: the detector, clicks, and classes of one's own."""

import json

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from sparc_core.annotation.project import State
from sparc_core.annotation.storage import read_project
from sparc_core.cad.cuboid import is_cuboid
from sparc_core.options import DataOptions
from sparc_gui.jobs.worker import WorkerProcess
from sparc_gui.panels.class_chooser import NewClassDialog
from tests.annotation.studio import content
from tests.formats import samples
from tests.gui.driver import pixels_of
from tests.gui.stand_ins import use_chair_detector


@pytest.fixture(scope="module")
def worker(private_cache, studio):
    with WorkerProcess() as process:
        process.call(use_chair_detector, studio)
        yield process


def true_box(studio, index):
    """In the first frame."""
    x, y, width, height = json.loads(studio.boxes.read_text())["annotations"][index]["bbox"]
    return np.array([x, y, x + width, y + height])


def classes(app):
    return sorted(item.posed.category for item in app.project.objects.values())


def test_a_scan_aligns_itself_and_one_click_adds_what_the_detector_missed(new_window, studio):
    app = new_window().open(studio.frames)
    assert (classes(app), app.project.provenance.mode) == (["chair", "chair"], "scene")
    start, on_table = content(app.project), app.photo.from_image(true_box(studio, 1)[:2] + 60)

    app.keys("B")
    plain = pixels_of(app.photo)
    app.move(app.photo, on_table)
    changed = np.argwhere((pixels_of(app.photo) != plain).any(axis=2))[:, ::-1]
    lit = app.photo.to_image(np.array([changed.min(axis=0), changed.max(axis=0)]))
    assert np.allclose(lit.ravel(), true_box(studio, 1), atol=4)

    poses = []
    app.state.document.edited.connect(lambda change: poses.extend(change.objects.values()))
    app.click(app.photo, on_table)
    assert (app.item.posed.category, app.item.state) == ("table", State.PROPOSED)
    assert poses[0].pose != app.item.pose  # first from this frame, then from all
    assert app.controller.playback.steps()[-1].label == "scene"
    for item in poses:
        assert item.pose.rotation[2, 1] == pytest.approx(1)
        assert item.pose.corners[:, 2].min() == pytest.approx(0, abs=0.01)
    assert np.linalg.norm(app.item.pose.center - studio.objects[1].pose.center) < 0.1

    app.click(app.photo, on_table)
    assert "has a model already" in app.status
    app.click(app.photo, app.photo.from_image(np.array([20, 20])))
    assert "Drag a box" in app.status
    app.keys("Shift+C")
    app.choose_class("4")
    assert classes(app) == ["bookshelf", "chair", "chair"]
    app.keys("Ctrl+Z", "Ctrl+Z")
    assert content(app.project) == start


def test_find_more_shows_objects_as_it_goes_and_is_one_step(new_window, studio, tmp_path):
    coco = json.loads(studio.boxes.read_text())
    tables = [each for each in coco["annotations"] if each["category_id"] == 1]
    boxes = samples.write(tmp_path / "boxes.json", {**coco, "annotations": tables})
    app = new_window().open(studio.frames, options=DataOptions(boxes))
    start, seen = content(app.project), []
    assert classes(app) == ["table"]
    app.controller.scene_aligner.progressed.connect(lambda: seen.append(classes(app)))
    app.keys("Ctrl+F")
    assert seen[2] == classes(app) == ["chair", "chair", "table"]  # after the first frame
    assert (sorted(app.project.objects), len(app.project.sightings)) == ([1, 2, 3], 9)
    assert app.status.startswith("Found 2 more")
    app.keys("Ctrl+Z")
    assert content(app.project) == start


def test_a_class_of_ones_own_is_a_cuboid_until_it_gets_a_model(app, studio, tmp_path):
    app.select(1)
    app.keys("Del")
    app.draw_box(true_box(studio, 0), "<b>Kiln & co", "Return")
    dialog = app.dialog(NewClassDialog)
    QTest.keyClicks(dialog.rests_on, "f")
    dialog.sides[0].setValue(0.5)
    QTest.keyClick(dialog.name, Qt.Key.Key_Return)
    assert "all three" in dialog.problem.text()
    dialog.sides[0].setValue(0)
    QTest.keyClick(dialog.name, Qt.Key.Key_Return)
    app.activate()
    app.settle()
    first, gallery = app.item, app.window.gallery
    assert (first.posed.category, is_cuboid(first.posed.cad)) == ("<b>Kiln & co", True)
    assert first.pose.corners[:, 2].min() == pytest.approx(0, abs=0.01)
    assert "cuboid" in gallery.problem.text()

    app.select(3)
    app.keys("Return")
    app.select(3)
    app.keys("Shift+C")
    app.choose_class("kiln", "Return")
    vertices, faces = samples.chair_mesh()
    app.drop(samples.write(tmp_path / "oven.obj", samples.obj_text(vertices, faces)))
    now = app.project.objects[first.id]
    assert "oven" in now.posed.cad
    assert (now.posed.cad, now.pose, now.state) == (app.item.posed.cad, first.pose, first.state)
    assert len(gallery.grid.rows) == 2
    app.type_into(gallery.search, "OVEN")
    assert gallery.grid.rows == [now.posed.cad]

    app.state.document.workspace.file.flush()
    (stored,) = read_project(app.state.document.workspace.file.path).classes
    assert (stored.name, stored.rests_on) == ("<b>Kiln & co", "floor")


def test_find_similar_proposes_the_other_seat_from_an_accepted_one(app, studio):
    app.select(3)
    app.keys("Del")
    app.select(1)
    app.keys("Ctrl+Shift+F")
    assert "First accept" in app.status
    app.keys("Return")
    app.select(1)
    app.keys("Shift+C")
    app.choose_class("bench", "Return")
    start = content(app.project)
    app.keys("Ctrl+Shift+F")
    (found,) = (item for item in app.project.objects.values() if item.id > 3)
    assert np.linalg.norm(found.pose.center - studio.objects[2].pose.center) < 0.3
    assert (found.posed.category, found.state) == ("bench", State.PROPOSED)
    assert [app.project.objects[id] for id in (1, 2)] == [start[0][1], start[0][2]]
    app.keys("Ctrl+Z")
    assert content(app.project) == start


def test_aligning_again_keeps_a_proposal_that_fits_better(app, studio):
    old = app.select(2)
    on_the_wall = (20, 10, 90, 40)
    for seen in app.project.sightings_of(2)[:-1]:
        app.controller.editor.move_box(seen, on_the_wall, None)
    app.keys("Shift+R")
    assert app.item.posed == old.posed
    assert "fitted better before" in app.status
