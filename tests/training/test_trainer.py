import json
import subprocess
import sys
import time

import pytest
import safetensors.torch
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from benchmarks.fine_tuning import fine_tune_on_an_odd_family
from sparc_core.formats.predictions import read_predictions
from tests.commands import ROOM_BOXES, ROOM_FRAMES, ROOM_TRUTH, sparc, under_torchrun

SMALL_PAPER = """
preset = "paper"
[sizes]
image_size = [64, 48]
cad_points = 20
box_points = 30
context_points = 30
latents = 8
width = 16
"""


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return "--rooms", 4, "--batch-size", 4, "--cache", tmp_path_factory.mktemp("examples")


@pytest.fixture
def paper(tmp_path):
    (tmp_path / "paper.toml").write_text(SMALL_PAPER)
    return "--config", tmp_path / "paper.toml", "--data", ROOM_FRAMES, "--annotations", ROOM_TRUTH


def same_weights(first, second):
    a, b = (safetensors.torch.load_file(run / "weights.safetensors") for run in (first, second))
    return all(torch.equal(a[name], b[name]) for name in a)


def test_a_short_run_learns_and_leaves_curves_and_pictures(tmp_path, capsys):
    sparc("train", "-o", tmp_path, "--steps", 75, "--batch-size", 24, "--rooms", 40)
    assert "before" in capsys.readouterr().out
    events = EventAccumulator(str(tmp_path)).Reload()
    assert [event.step for event in events.Scalars("loss/faces")] == [25, 50, 75]
    assert events.Images("overlays")
    figures = json.loads((tmp_path / "figures.json").read_bytes())
    key = "centre within 20 cm (sensor depth)"
    assert figures["75"][key] > figures["0"][key] + 5
    with pytest.raises(SystemExit, match="holds an earlier run"):
        sparc("train", "-o", tmp_path)


def test_a_killed_run_resumes_to_the_same_weights(small, tmp_path):
    options = [*map(str, small), "--steps", "40", "--checkpoint-every", "3"]
    sparc("train", "-o", tmp_path / "whole", *options)
    broken = tmp_path / "broken"
    process = subprocess.Popen(
        [sys.executable, "-m", "sparc_core", "train", "-o", broken, *options]
    )
    while not (broken / "checkpoint.safetensors").exists():
        assert process.poll() is None
        time.sleep(0.01)
    process.kill()
    process.wait()
    assert not same_weights(tmp_path / "whole", broken)
    sparc("train", "-o", broken, "--resume")
    assert same_weights(tmp_path / "whole", broken)


def test_the_paper_preset_resumes_exactly_and_its_weights_align(paper, tmp_path):
    sparc("train", "-o", tmp_path / "whole", *paper, "--steps", 4, "--batch-size", 4)
    sparc("train", "-o", tmp_path / "halves", *paper, "--steps", 2, "--batch-size", 4)
    sparc("train", "-o", tmp_path / "halves", "--resume", "--steps", 4)
    assert same_weights(tmp_path / "whole", tmp_path / "halves")
    weights = ("--weights", tmp_path / "whole/weights.safetensors")
    sparc("align", ROOM_FRAMES, "--boxes", ROOM_BOXES, *weights, "-o", tmp_path / "a.json")
    first = next(iter(read_predictions(tmp_path / "a.json").frames.values()))[0]
    assert first.steps[0].center[2] == pytest.approx(3)
    assert len(first.steps) == 4


def test_two_processes_train_in_step_on_different_examples(small, tmp_path):
    under_torchrun("train", "-o", tmp_path, *small, "--steps", 3, module="tests.training.watched")
    first, second = (json.loads((tmp_path / f"{rank}.json").read_bytes()) for rank in (0, 1))
    assert first["weights"] == second["weights"]
    assert len(set(first["weights"])) == 3
    assert not set(first["examples"]) & set(second["examples"])


def test_a_run_that_diverges_stops_and_keeps_its_checkpoint(small, tmp_path):
    with pytest.raises(SystemExit, match="not finite at step"):
        sparc(
            "train",
            "-o",
            tmp_path,
            *small,
            "--steps",
            30,
            "--checkpoint-every",
            1,
            "--learning-rate",
            1e12,
        )
    kept = safetensors.torch.load_file(tmp_path / "checkpoint.safetensors")
    assert all(tensor.isfinite().all() for tensor in kept.values())


def test_flags_override_a_file_saved_by_notepad(small, tmp_path):
    (tmp_path / "run.toml").write_bytes(
        b"\xef\xbb\xbfSteps = 1\r\n\r\nlearning-rate = 0.5\r\nseed = 7\r\n"
    )
    sparc("train", "-o", tmp_path / "run", "--config", tmp_path / "run.toml", *small, "--seed", 0)
    stored = json.loads((tmp_path / "run/sparc-run.json").read_bytes())
    assert (stored["steps"], stored["learning_rate"], stored["seed"]) == (1, 0.5, 0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("stepz = 3", "stepz"),
        ("steps = -1", "steps"),
        ("learning_rate = 0,5", "not valid TOML"),
        ("[sizes]\nwidht = 3", "widht"),
        ("[sizes]\ncad_points = 5000", "cad_points"),
        ('data = "."', "--annotations"),
        ('annotations = "a.json"', "--data"),
    ],
)
def test_a_bad_configuration_names_its_fault(tmp_path, text, cause):
    (tmp_path / "run.toml").write_text(text)
    with pytest.raises(SystemExit, match=cause):
        sparc("train", "-o", tmp_path / "run", "--config", tmp_path / "run.toml")


def test_fine_tuning_on_corrections_improves_unseen_rooms(tmp_path):
    before, after = fine_tune_on_an_odd_family(tmp_path, rooms=12, steps=50)
    assert after > before + 15


@pytest.mark.parametrize(
    ("flag", "cause"), [("--batch-size=0", "--batch-size 0: .* 1$"), ("--stepz=1", "stepz")]
)
def test_a_bad_flag_gives_one_line(tmp_path, flag, cause):
    with pytest.raises(SystemExit, match=f"^sparc: .*{cause}"):
        sparc("train", "-o", tmp_path, flag)
