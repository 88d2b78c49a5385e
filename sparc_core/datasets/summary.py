"""What a data set holds, for `sparc info`."""

from dataclasses import asdict
from typing import Any

from sparc_core.datasets.frame import Dataset
from sparc_core.errors import InputError

_PROBLEMS_SHOWN = 5


def summarise(dataset: Dataset) -> dict[str, Any]:
    """Counts over all frames, and the sizes and camera of the first. No other image is opened."""
    counts, posed, unposed, problems = {}, 0, 0, []
    for scene in dataset.scenes:
        try:
            frames = dataset.frames(scene)
        except InputError as error:
            frames = []
            problems.append(str(error))
        counts[scene] = len(frames)
        for frame in frames:
            try:
                has_pose = frame.scene_from_camera is not None
                posed, unposed = posed + has_pose, unposed + (not has_pose)
            except InputError as error:
                problems.append(str(error))
    if not any(counts.values()):
        raise InputError(problems[0] if problems else f"{dataset.path}: no frames")
    first = dataset.frames(next(scene for scene, count in counts.items() if count))[0]
    depth = first.depth()
    return {
        "layout": dataset.layout,
        "scenes": len(counts),
        "frames": sum(counts.values()),
        "frames_with_pose": posed,
        "frames_without_pose": unposed,
        "first_frame": first.name,
        "camera": asdict(first.camera),
        "depth_camera": asdict(depth.camera) if depth else None,
        "frames_by_scene": counts,
        "problems": list(dict.fromkeys(problems)),
    }


def _camera_text(camera: dict[str, float] | None) -> str:
    pattern = "{width}×{height}, fx {fx:.1f}, fy {fy:.1f}, cx {cx:.1f}, cy {cy:.1f}"
    return pattern.format(**camera) if camera else "none"


def describe(summary: dict[str, Any]) -> str:
    posed, unposed = summary["frames_with_pose"], summary["frames_without_pose"]
    lost = f"; {unposed} have none (lost tracking)" if unposed else ""
    problems = summary["problems"]
    more = len(problems) - _PROBLEMS_SHOWN
    lines = [
        ("Layout", summary["layout"]),
        ("Scenes", summary["scenes"]),
        ("Frames", summary["frames"]),
        ("Camera poses", f"{posed} frames{lost}" if posed else "none"),
        ("First frame", summary["first_frame"]),
        ("Colour", _camera_text(summary["camera"])),
        ("Depth", _camera_text(summary["depth_camera"])),
        *(("Problem", problem) for problem in problems[:_PROBLEMS_SHOWN]),
        *([("", f"and {more} more; see --json")] if more > 0 else []),
    ]
    return "\n".join(f"{label:<14}{value}" for label, value in lines)
