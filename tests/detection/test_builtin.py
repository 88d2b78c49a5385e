"""The shipped detector, on the built-in room."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from sparc_core.alignment.pipeline import Pipeline
from sparc_core.assets import DEPTH_WEIGHTS
from sparc_core.datasets.readers import open_dataset
from sparc_core.errors import InputError
from sparc_core.geometry.regions import box_iou
from sparc_core.graphs.runtime import GraphRunner, TorchRunner
from sparc_core.perception.detection.config import GRAPH, read_detector_weights
from sparc_core.perception.detection.detector import missing_classes, open_detector
from sparc_core.perception.detection.inputs import make_maps
from sparc_core.perception.detection.network import network_with


@pytest.fixture(scope="module")
def detector():
    return open_detector("builtin", "cpu")


@pytest.fixture(scope="module")
def room():
    return Pipeline()


@pytest.fixture(scope="module")
def frame(room):
    return next(iter(room.dataset))


def match(box, detections):
    alike = (each for each in detections if each.category == box.category)
    return next((each for each in alike if box_iou(each.box, box.box) >= 0.5), None)


@pytest.mark.parametrize("with_depth", [True, False])
def test_the_rooms_furniture_is_found(detector, room, with_depth):
    found = []
    for frame in room.dataset:
        detections = detector.detect(frame, frame.depth() if with_depth else None)
        found += [match(box, detections) is not None for box in room.given_detections(frame)]
        scores = [each.score for each in detections]
        assert scores == sorted(scores, reverse=True)
        assert [each.box_id for each in detections] == list(range(1, len(scores) + 1))
        assert all((each.box_3d is not None) == with_depth for each in detections)
    assert np.mean(found) >= 0.7
    assert missing_classes(detector) == ()


def test_the_mask_and_the_3d_box_lie_on_the_object(detector, room, frame):
    sofa = next(posed for posed in room.truth(frame) if posed.category == "sofa")
    depth = frame.depth()
    found = match(sofa, detector.detect(frame, depth))
    rows, columns = np.nonzero(found.mask)
    rays = frame.camera.resized(*found.mask.shape[::-1]).rays(np.stack([columns, rows], axis=1))
    metres = depth.at(rays)
    assert sofa.pose.holds((rays * metres[:, None])[metres > 0], 0.05).mean() > 0.85
    assert np.linalg.norm(found.box_3d.center - sofa.pose.center) < 0.25
    assert found.box_3d.overlap(sofa.pose, 0.05) > 0.7


def test_pointing_gives_the_object_under_the_pointer(detector, room, frame):
    segmentation = pickle.loads(pickle.dumps(detector.segment(frame, frame.depth())))
    best = detector.detect(frame, frame.depth())[0]
    rows, columns = np.nonzero(best.mask)
    scale = frame.camera.width / best.mask.shape[1]
    pointed = [segmentation.at((x * scale, y * scale)) for x, y in zip(columns, rows, strict=True)]
    assert np.mean([each is not None and each.box == best.box for each in pointed]) > 0.9
    assert segmentation.at((frame.camera.width - 30, frame.camera.height - 10)) is None  # the floor
    assert segmentation.at((-1, 10)) is None


@pytest.mark.parametrize("size", [(1, 1), (900, 20), (240, 320)])
def test_a_blank_photo_of_any_shape_has_no_furniture(detector, tmp_path, size):
    Image.new("RGB", size, (180, 175, 170)).save(tmp_path / "wall.png")
    (photo,) = open_dataset(tmp_path / "wall.png")
    assert not [each for each in detector.detect(photo, None) if each.score > 0.5]


def test_an_empty_depth_map_counts_as_none(detector, frame):
    empty = replace(frame.depth(), metres=0 * frame.depth().metres)
    assert detector.detect(frame, empty) == detector.detect(frame, None)


def test_the_graph_equals_pytorch_at_another_size_and_number_of_classes(frame):
    weights, rng = read_detector_weights("builtin"), np.random.default_rng(0)
    maps = make_maps(frame.color(), frame.camera, frame.depth(), (9, 12))
    inputs = {
        "features": rng.standard_normal((1, 12, 9, 1536), np.float32),
        "view": maps.view[None],
        "geometry": maps.geometry[None],
        "classifier": weights.arrays["label_weights"][:11],
    }
    found = GraphRunner(GRAPH, weights.arrays)(inputs)
    for name, expected in TorchRunner(network_with(weights), "cpu")(inputs).items():
        assert np.isclose(found[name], expected, atol=0.02, rtol=0.01).mean() > 0.99, name


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        (DEPTH_WEIGHTS, "not weights from `sparc train-detector`"),
        ("gone.safetensors", "cannot read"),
    ],
)
def test_other_files_are_refused(name, cause):
    with pytest.raises(InputError, match=cause):
        open_detector(str(name))
