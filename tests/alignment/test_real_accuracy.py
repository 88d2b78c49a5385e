"""The shipped weights on real scans. The floors leave room for another machine's rounding."""

import json
import subprocess
import sys

from benchmarks.accuracy import box_figures
from tests.commands import sparc


def test_scan2cad_scene(real_data, tmp_path, capsys):
    data, output = real_data / "scan2cad-scene", tmp_path / "a.json"
    figures = box_figures(real_data, "scan2cad-scene", output)
    assert figures["within_20cm_20deg_20pct"] >= 93
    truth = (
        "--annotations",
        data / "full_annotations.json",
        "--frames",
        data / "scannet_frames_25k",
    )
    sparc("evaluate", output, *truth, "--json")
    assert json.loads(capsys.readouterr().out)["correct"] >= 6


def test_scannet_frames(real_data, tmp_path):
    figures = box_figures(real_data, "scannet-frames", tmp_path / "b.json")
    assert figures["center_within_20cm"] >= 65
    assert figures["iou_over_50"] >= 70
    together = box_figures(real_data, "scannet-frames", tmp_path / "c.json", "+ `--scene`")
    assert together["center_within_20cm"] >= 78
    assert together["iou_over_50"] >= 85


def test_real_rooms(real_data, tmp_path):
    rooms, output = real_data / "real-rooms", tmp_path / "d.json"
    sparc("align", rooms / "frames", "--boxes", rooms / "boxes.json", "-o", output)
    scorer = real_data.parent / "tools" / "score_rooms.py"
    scored = subprocess.check_output([sys.executable, scorer, output, rooms / "truth.json"])
    figures = json.loads(scored)["given"]
    assert figures["right"] >= 63 and figures["iou_over_50"] >= 65
