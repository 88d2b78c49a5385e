"""Accuracy on raw ScanNet frames for each source of depth, as Markdown tables.

SPARC_TEST_DATA=... python -m benchmarks.photo_accuracy [DEPTH MODEL]
"""

import os
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from benchmarks.accuracy import scored
from sparc_core.alignment.observation import FrameSettings, median_depth
from sparc_core.alignment.pipeline import Pipeline
from sparc_core.datasets.frame import DepthMap, Frame
from sparc_core.formats.predictions import write_predictions
from sparc_core.geometry import Array
from sparc_core.geometry.depth import resample
from sparc_core.options import DataOptions
from sparc_core.records import Predictions
from sparc_core.training.depth.examples import scanned_example
from sparc_core.training.depth.losses import depth_metrics, normal_metrics

POINTS = 500
COLUMNS = ("Depth", "Found", "≤ 20 cm", "IoU ≥ 0.25", "IoU ≥ 0.5", "Median cm", "AbsRel")
MEASURES = ("center_within_20cm", "iou_over_25", "iou_over_50", "median_cm")


def copy_frames(source: Path, target: Path, points: int) -> Path:
    """With only so many pixels of each depth image; with none, without the files."""
    rng = np.random.default_rng(0)
    for file in sorted(source.glob("*/*")):
        copy = target / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if file.suffix != ".png":
            shutil.copyfile(file, copy)
        elif points:
            dense = np.array(Image.open(file))
            dense.flat[rng.permutation(np.flatnonzero(dense))[points:]] = 0
            Image.fromarray(dense).save(copy)
    return target


def at_size_of(values: Array, depth: DepthMap) -> torch.Tensor:
    return torch.from_numpy(resample(values, depth.camera.width, depth.camera.height))


def main(depth_model: str = "builtin") -> None:
    root = Path(os.environ["SPARC_TEST_DATA"]).resolve()
    data = root / "scannet-frames"
    options = DataOptions(boxes=data / "boxes.json", depth_model=depth_model)
    dense = Pipeline(data / "posed_images", options)
    frames = [frame for frame in dense.dataset if dense.detections(frame)]
    truth = {frame.name: each.truth for frame in frames if (each := scanned_example(frame))}

    with tempfile.TemporaryDirectory() as folder:
        thinned = copy_frames(data / "posed_images", Path(folder, "sparse"), POINTS)
        bare = Pipeline(copy_frames(data / "posed_images", Path(folder, "bare"), 0), options)
        both, alone = (
            Pipeline(thinned, options),
            Pipeline(thinned, replace(options, depth="sensor")),
        )

        def as_it_is(frame: Frame) -> FrameSettings:
            return FrameSettings()

        def at_true_scale(frame: Frame) -> FrameSettings:
            depth, true = bare.depth_source.depth(frame), truth[frame.name]
            ratios = (true.metres / at_size_of(depth.metres, true).numpy())[true.metres > 0]
            return FrameSettings(median_depth=float(np.median(ratios)) * median_depth(depth))

        rows = {
            "Sensor": (dense, as_it_is),
            f"{POINTS} points, alone": (alone, as_it_is),
            f"{POINTS} points and `{depth_model}`": (both, as_it_is),
            f"`{depth_model}`": (bare, as_it_is),
            "… at each frame's best scale": (bare, at_true_scale),
        }
        print("|", " | ".join(COLUMNS), "|\n" + "|---" * len(COLUMNS) + "|")
        for name, (pipeline, settings_of) in rows.items():
            predictions, errors, file = Predictions(), [], Path(folder, "predictions.json")
            for frame in (each for each in pipeline.dataset if each.name in truth):
                result = pipeline.align_frame(frame, settings=settings_of(frame))
                depth, true = result.depth, truth[frame.name]
                predictions.frames[frame.name] = [each.result for each in result.alignments if each]
                pair = at_size_of(depth.metres, true), torch.from_numpy(true.metres)
                errors.append(depth_metrics(*pair)["abs_rel"])
            write_predictions(file, predictions)
            score = scored(file, data)
            cells = [name, f"{score['predicted']}/{score['boxes']}"]
            cells += [*(str(score.get(key)) for key in MEASURES), f"{np.mean(errors):.3f}"]
            print("|", " | ".join(cells), "|", flush=True)

    measures = []
    for frame in frames:
        depth, true = dense.depth_source.estimate(frame), truth[frame.name]
        measures.append(
            depth_metrics(at_size_of(depth.metres, true), torch.from_numpy(true.metres))
        )
        if depth.normals is not None:
            measures[-1] |= normal_metrics(
                at_size_of(depth.normals, true), torch.tensor(true.normals)
            )
    print(f"\n| `{depth_model}` on {len(frames)} frames | Mean |\n|---|---|")
    for key in measures[0]:
        print(f"| {key} | {np.mean([each[key] for each in measures]):.3f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
