"""What each part adds, on the real sets and on synthetic rooms of shapes unseen in training.

SPARC_TEST_DATA=... python -m benchmarks.accuracy
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree
from scipy.stats import mannwhitneyu

from benchmarks.rooms import HeldBackLibrary, RoomFrame, room_scenes, unnamed
from sparc_core.alignment.config import AlignmentConfig, ShapeConfig
from sparc_core.alignment.frame.aligner import DEFAULT_EXTRAS, Aligner
from sparc_core.alignment.observation import FrameResult
from sparc_core.alignment.pipeline import Pipeline
from sparc_core.alignment.resuming import align_to_file
from sparc_core.alignment.scene.builder import SceneBuilder
from sparc_core.cad.builtin import is_builtin
from sparc_core.cad.library import CadLibrary
from sparc_core.cad.surface import surface_of
from sparc_core.geometry import Array, Pose, rotation_error
from sparc_core.options import DataOptions
from sparc_core.records import PosedObject
from sparc_core.training.aligner.validation import TIGHT_LIMITS

SETS = {
    "scan2cad-scene": ("scannet_frames_25k", "ShapeNetCore.v2"),
    "scannet-frames": ("posed_images", None),
}
# Each row's iterations, extra steps, and whether it uses all views.
PARTS = {
    "1 iteration": (1, (), False),
    "3 iterations": (3, (), False),
    "+ average": (3, ("average",), False),
    "+ joint (the default)": (3, DEFAULT_EXTRAS, False),
    "+ `--scene`": (3, DEFAULT_EXTRAS, True),
}
ROOMS, VIEWS, SEED = 80, 10, 3 * 10**6
View = tuple[RoomFrame, FrameResult]
Pair = tuple[PosedObject, PosedObject]  # what was found, and the truth


def scored(predictions: Path, data: Path) -> dict[str, float]:
    """By the scorer that comes with the data, which shares no code with ours."""
    scorer = data.parent.parent / "tools" / "score_boxes.py"
    return json.loads(
        subprocess.check_output([sys.executable, scorer, predictions, data / "truth.json"])
    )


def box_figures(
    root: Path, name: str, output: Path, part: str = "+ joint (the default)"
) -> dict[str, float]:
    (frames, cads), (iterations, extras, scene), data = SETS[name], PARTS[part], root / name
    options = DataOptions(boxes=data / "boxes.json", cads=data / cads if cads else None)
    pipeline = Pipeline(data / frames, options, iterations=iterations)
    pipeline.aligner.extras = extras
    align_to_file(pipeline, output, scene)
    return scored(output, data)


def aligned_views(
    aligner: Aligner, scenes: Sequence[Sequence[RoomFrame]], retrieve: bool
) -> list[list[View]]:
    def view(frame: RoomFrame) -> View:
        boxes, depth = unnamed(frame.detections) if retrieve else frame.detections, frame.depth()
        return frame, FrameResult(frame.name, boxes, depth, aligner.align(frame, boxes, depth))

    return [[view(frame) for frame in frames] for frames in scenes]


def pairs_of(aligner: Aligner, scenes: Sequence[Sequence[View]], together: bool) -> list[Pair]:
    pairs = []
    for views in scenes:
        frames, results = [frame for frame, _ in views], [result for _, result in views]
        if together:
            builder = SceneBuilder(aligner)
            for frame, result in views:
                builder.add(frame, result)
            results = builder.finish()
        for frame, result in zip(frames, results, strict=True):
            both = zip(result.alignments, frame.truth, strict=True)
            pairs += [(found.result, true) for found, true in both if found]
    return pairs


def within(pairs: Sequence[Pair], limits: tuple[float, float, float] = (0.2, 20, 0.2)) -> Array:
    found, truth = (Pose.stack([each.pose for each in side]) for side in zip(*pairs, strict=True))
    errors = [
        np.linalg.norm(found.center - truth.center, axis=1),
        rotation_error(found.rotation, truth.rotation, [true.symmetry for _, true in pairs]),
        np.abs(found.size / truth.size - 1).mean(axis=1),
    ]
    return (np.transpose(errors) <= limits).all(axis=1)


def surface_distance(library: CadLibrary, pair: Pair) -> float:
    """The mean distance, both ways, from each surface's samples to the other's nearest plane."""
    sides = []
    for posed in pair:
        surface, pose = surface_of(library.load(posed.cad).deformed(posed.shape)), posed.pose
        normals = surface.normals / pose.size @ pose.rotation.T
        points = pose.place(surface.points)
        sides.append((points, normals / np.linalg.norm(normals, axis=1, keepdims=True)))
    gaps = []
    for (points, _), (others, normals) in (sides, sides[::-1]):
        distance, nearest = KDTree(others).query(points)
        off_plane = np.abs(((points - others[nearest]) * normals[nearest]).sum(axis=1))
        # Samples are a few centimetres apart; beyond that, a plane says nothing.
        gaps.append(np.maximum(off_plane, distance - 0.04).mean())
    return float(np.mean(gaps))


def by_artists(pairs: Sequence[Pair]) -> Array:
    """Which objects are artists' models; the rest are built-in designs that were held back."""
    return np.array([not is_builtin(true.cad) for _, true in pairs])


def auroc(scores: Array, right: Array) -> float:
    return mannwhitneyu(scores[right], scores[~right]).statistic / right.sum() / (~right).sum()


def print_scores(pairs: Sequence[Pair]) -> None:
    right, scores = within(pairs), np.array([found.score for found, _ in pairs])
    for name, rows in (("all", np.ones_like(right)), ("artists'", by_artists(pairs))):
        print(f"  AUROC {auroc(scores[rows], right[rows]):.3f} over {rows.sum()} boxes ({name})")
    for low, high in ((0, 0.3), (0.3, 0.6), (0.6, 0.9), (0.9, 1)):
        band = (low < scores) & (scores <= high)
        mean, share = scores[band].mean(), right[band].mean()
        print(f"  score {low}-{high}: {band.sum()} boxes, mean {mean:.2f}, right {share:.2f}")


def print_shape_gain(library: CadLibrary, plain: Sequence[Pair], bent: Sequence[Pair]) -> None:
    """Over the boxes whose pose, with a retrieved built-in model, was right before bending."""
    right = np.flatnonzero(within(plain))
    centimetres = 100 * np.array(
        [[surface_distance(library, pairs[row]) for pairs in (plain, bent)] for row in right]
    )
    for name, rows in (("all", centimetres), ("artists'", centimetres[by_artists(plain)[right]])):
        before, after = rows.mean(axis=0)
        gain = f"{before:.2f} to {after:.2f} cm, {1 - after / before:.1%} less"
        print(f"  Surface distance over {len(rows)} boxes ({name}): {gain}")
    print(
        f"  Poses: loose {within(bent).mean():.1%}, tight {within(bent, TIGHT_LIMITS).mean():.1%}"
    )


def main() -> None:
    root, library = Path(os.environ["SPARC_TEST_DATA"]).resolve(), HeldBackLibrary()
    scenes, aligner = list(room_scenes(library.catalogue, ROOMS, VIEWS, SEED)), Aligner(library)
    columns = ["scan2cad 20", "scan2cad 5", "centre", "IoU 0.5"]
    columns += [f"{model} {limit}" for model in ("exact", "retrieved") for limit in (20, 5)]
    print("| Part |", " | ".join(columns), "|")
    pairs, views = {}, {}
    for part, (aligner.iterations, aligner.extras, scene) in PARTS.items():
        with tempfile.TemporaryDirectory() as folder:
            first, second = (box_figures(root, name, Path(folder, "a.json"), part) for name in SETS)
        cells = [first["within_20cm_20deg_20pct"], first["within_5cm_5deg_10pct"]]
        cells += [second["center_within_20cm"], second["iou_over_50"]]
        for retrieve in (False, True):
            if not scene:  # which starts from the row before it
                views[retrieve] = aligned_views(aligner, scenes, retrieve)
            found = pairs[part, retrieve] = pairs_of(aligner, views[retrieve], scene)
            cells += [100 * within(found).mean(), 100 * within(found, TIGHT_LIMITS).mean()]
        print("|", " | ".join([part, *(f"{cell:.1f}" for cell in cells)]), "|", flush=True)
    alone, together = list(PARTS)[-2:]
    for part, retrieve in ((alone, False), (alone, True), (together, True)):
        print(part, "retrieved" if retrieve else "exact")
        print_scores(pairs[part, retrieve])
    aligner.extras = (*DEFAULT_EXTRAS, "shape")
    shaped = aligned_views(aligner, scenes, retrieve=True)
    for part, others in ((alone, 0), (together, 0), (together, ShapeConfig.other_models)):
        aligner.config = AlignmentConfig(shape=ShapeConfig(other_models=others))
        bent = pairs_of(aligner, shaped, together=PARTS[part][2])
        print(part, f"with `--shape` and {others} other models")
        print_shape_gain(library, pairs[part, True], bent)


if __name__ == "__main__":
    main()
