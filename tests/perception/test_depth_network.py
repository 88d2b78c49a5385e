"""The shipped decoder, its losses and its training. These download facebook/dinov2-small."""

import json
import math
import sys

import numpy as np
import pytest
import torch

from sparc_core.assets import ALIGNER_WEIGHTS, DEMO_ROOM
from sparc_core.cli import main
from sparc_core.datasets.frame import Frame
from sparc_core.geometry.depth import resample
from sparc_core.geometry.image_turn import ImageTurn
from sparc_core.options import DataOptions
from sparc_core.perception.depth.config import DepthConfig
from sparc_core.perception.depth.network import Decoder, save_decoder
from sparc_core.perception.depth.normal_fusion import fuse
from sparc_core.perception.depth.source import DepthSource
from sparc_core.perception.hub import ModelError
from sparc_core.training.depth.losses import (
    angular_vmf_nll,
    depth_metrics,
    gaussian_nll,
    normal_metrics,
)


def test_builtin_sees_the_shape_of_new_rooms_and_knows_where_it_errs(examples, as_photo):
    source, shapes, angles, sure, unsure = (
        DepthSource(DataOptions(depth_model="builtin")),
        [],
        [],
        [],
        [],
    )
    for example in examples[:4]:
        depth = source.depth(as_photo(example))
        size = depth.camera.width, depth.camera.height
        ratio = depth.metres / resample(example.truth.metres, *size)
        error = np.abs(ratio / np.median(ratio) - 1)
        cosines = (depth.normals * resample(example.truth.normals, *size)).sum(axis=2)
        spread = depth.uncertainty / depth.metres
        shapes.append(error.mean())
        angles.append(np.degrees(np.arccos(np.median(cosines))))
        sure.append(error[spread < np.median(spread)].mean())
        unsure.append(error[spread > np.median(spread)].mean())
    assert np.mean(shapes) < 0.12
    assert np.mean(angles) < 10
    assert np.mean(unsure) > 1.3 * np.mean(sure)


class HeldSideways(Frame):
    """A frame as a phone that was held on its side stores it."""

    upright_turn, scene_from_camera = ImageTurn(1), None

    def __init__(self, upright):
        self.name, self.scene, self._upright = upright.name, upright.scene, upright

    @property
    def camera(self):
        return ImageTurn(3).camera(self._upright.camera)

    def color(self):
        return ImageTurn(3).image(self._upright.color())

    def depth(self):
        return None


def test_the_network_sees_a_frame_upright_and_its_depth_is_the_stored_images(photo):
    source = DepthSource(DataOptions())
    upright, stored = source.depth(photo), source.depth(HeldSideways(photo))
    np.testing.assert_allclose(stored.metres, np.rot90(upright.metres), rtol=1e-3)
    np.testing.assert_allclose(stored.normals[..., 0], np.rot90(upright.normals[..., 1]), atol=1e-3)


def test_a_decoder_of_other_sizes_runs_in_pytorch_or_names_the_extra(photo, tmp_path, monkeypatch):
    path = tmp_path / "small.safetensors"
    save_decoder(path, Decoder(DepthConfig(width=16, patches=20)), {})
    options = DataOptions(depth_model=str(path))
    with monkeypatch.context() as plain_install, pytest.raises(ModelError, match=r"\[train\]"):
        plain_install.setitem(sys.modules, "torch", None)
        DepthSource(options).depth(photo)
    assert 1 < np.median(DepthSource(options).depth(photo).metres) < 4


def test_other_weights_are_not_taken_for_a_decoder(photo):
    with pytest.raises(ModelError, match="train-depth"):
        DepthSource(DataOptions(depth_model=str(ALIGNER_WEIGHTS))).depth(photo)


def test_normals_smooth_the_depth_and_keep_its_edges(truth):
    log_depth, normals = np.log(resample(truth.metres, 88, 66)), resample(truth.normals, 88, 66)
    noisy = log_depth + np.random.default_rng(0).normal(0, 0.01, log_depth.shape)
    fused = fuse(noisy, normals, truth.camera.resized(88, 66))
    assert np.abs(fused - log_depth).mean() < 0.6 * np.abs(noisy - log_depth).mean()


@pytest.mark.parametrize("spread", [0.1, 1.0, 20.0])
def test_both_likelihoods_integrate_to_one(spread):
    angle, error = torch.linspace(0, math.pi, 4000), torch.linspace(-6, 6, 4000) * spread
    on_sphere = (-angular_vmf_nll(angle, torch.tensor(spread))).exp() * math.tau * angle.sin()
    on_line = (-gaussian_nll(error, torch.tensor(spread))).exp()
    assert torch.trapezoid(on_sphere, angle) == pytest.approx(1, rel=1e-3)
    assert torch.trapezoid(on_line, error) == pytest.approx(1, rel=1e-3)


def test_the_measures_ignore_pixels_without_truth():
    depth = depth_metrics(torch.tensor([[1.5, 3, 9]]), torch.tensor([[1.0, 2, 0]]))
    names = ("abs_rel", "shape_abs_rel", "delta1", "delta2", "rmse")
    assert [depth[name] for name in names] == pytest.approx([0.5, 0, 0, 1, 0.625**0.5])
    normals = normal_metrics(
        torch.eye(3)[None], torch.tensor([[[1.0, 0, 0], [1, 0, 0], [0, 0, 0]]])
    )
    assert (normals["angle_mean"], normals["within_30"]) == pytest.approx((45, 0.5), abs=0.1)


@pytest.mark.parametrize(
    "data", [[], ["--data", str(DEMO_ROOM / "frames")]], ids=["rooms", "scans"]
)
def test_training_lowers_the_error_and_writes_weights_that_load(tmp_path, photo, data, capsys):
    run = tmp_path / "run"
    main(
        [
            "train-depth",
            "-o",
            str(run),
            "--steps",
            "40",
            "--batch-size",
            "2",
            "--frames",
            "6",
            *data,
        ]
    )
    before, after = json.loads((run / "figures.json").read_text()).values()
    assert after["angle_mean"] < 0.8 * before["angle_mean"]
    assert "abs_rel" in capsys.readouterr().out
    depth = DepthSource(DataOptions(depth_model=str(run / "weights.safetensors"))).depth(photo)
    assert 0.5 < np.median(depth.metres) < 8
