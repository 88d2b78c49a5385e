"""The evaluator against the published scripts' results."""

import json
import subprocess
import sys

import pytest

from tests.formats.samples import matrix_text, sparc, write

ROCA_ROWS = {  # the supplement's Tables 1 and 2, then the counts without and with the exact model
    "original": ([22.5, 10.0, 29.3, 14.2, 15.8, 41.0, 30.4, 15.9, 14.6, 21.5, 27.4], 778, 618),
    "corrected": ([20.8, 8.6, 26.3, 9.0, 13.1, 39.9, 24.6, 10.6, 12.7, 18.4, 25.0], 710, 563),
}


def scored(capsys, predictions, *options):
    annotations = predictions.with_name("full_annotations.json")
    sparc("evaluate", predictions, "--annotations", annotations, "--json", *options)
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("scale_error", ROCA_ROWS)
def test_rocas_rows(real_data, capsys, scale_error):
    folder = real_data / "roca-results"
    options = ("--scale-error", scale_error, "--scenes", folder / "scannetv2_val.txt")
    score = scored(capsys, folder / "raw_results.csv", *options)
    row = [*score["per_class"].values(), score["class_accuracy"], score["instance_accuracy"]]
    found = ([round(x, 1) for x in row], score["correct"], score["retrieval_aware"]["correct"])
    assert found == ROCA_ROWS[scale_error] and score["total"] == 2844


def test_the_command_needs_no_pytorch(real_data):
    code = "import sys; from sparc_core.cli import main; main(); assert 'torch' not in sys.modules"
    command = ["evaluate", "raw_results.csv", "--annotations", "full_annotations.json"]
    output = subprocess.check_output(
        [sys.executable, "-c", code, *command], cwd=real_data / "roca-results", text=True
    )
    assert "18.4" in output and "corrected scale error" in output


@pytest.mark.parametrize("scale_error", ["corrected", "original"])
def test_each_rule(real_data, capsys, scale_error):
    cases = json.loads((real_data / "evaluator-cases/expected.json").read_text())
    for name, expected in cases.items():
        path = real_data / "evaluator-cases" / name / "raw_results.csv"
        score = scored(capsys, path, "--scenes", "all", "--scale-error", scale_error)
        found = (score["correct"], score["total"])
        assert found == (expected[scale_error], expected["total"]), name


@pytest.mark.parametrize(
    "form", ["raw_results.csv", "per_frame.json", "our_single_predictions.json"]
)
@pytest.mark.parametrize(("scale_error", "correct"), [("corrected", 3), ("original", 4)])
def test_each_form_scores_the_same(real_data, tmp_path, capsys, form, scale_error, correct):
    basic = real_data / "evaluator-cases/basic"
    for name, matrix in json.loads((basic / "poses.json").read_text()).items():
        scene, _, file_name = name.rpartition("_")
        write(tmp_path / scene / "pose" / file_name, matrix_text(matrix))
    for frames in (basic / "poses.json", tmp_path):
        score = scored(capsys, basic / form, "--frames", frames, "--scale-error", scale_error)
        assert (score["correct"], score["total"]) == (correct, 5)


def test_an_annotation_scores_fully_against_itself(real_data, capsys):
    score = scored(capsys, real_data / "scan2cad-scene/full_annotations.json")
    assert (score["correct"], score["total"]) == (7, 7)
