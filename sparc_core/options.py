"""The data options that `sparc align`, `sparc-gui` and Python share."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Literal

import msgspec

from sparc_core.errors import InputError

DEFAULT_DEPTH_MODEL = "builtin"
DEFAULT_DETECTOR = "builtin"


@dataclass(frozen=True)
class DataOptions:
    """How a capture is read and aligned. A project stores these."""

    boxes: Path | None = None
    """2D boxes: a COCO file, or ROCA's per-frame predictions."""
    cads: Path | None = None
    """CAD models: ShapeNet, a folder of meshes by class, or .sh3f. Default: built-in furniture."""
    up_axis: Literal["x", "y", "z"] | None = None
    """The up axis of loose meshes in `cads`. Default: what is usual for each file type."""
    front_axis: Literal["x", "-x", "y", "-y", "z", "-z"] | None = None
    """The axis that loose meshes in `cads` face along. Default: found from each one's shape."""
    classes: Path | None = None
    """Your own classes: a TOML, JSON or CSV file, or a list of names. Default: those found."""
    annotations: Path | None = None
    """Scan2CAD's or ARKitScenes' annotations: the truth, and the boxes if `boxes` is not given."""
    depth: Literal["auto", "sensor", "estimate"] = "auto"
    """Which depth to use; auto takes the sensor's where a frame has it."""
    depth_model: str = DEFAULT_DEPTH_MODEL
    """`builtin`, a Hugging Face name, a model's folder, or weights from `sparc train-depth`."""
    depth_maps: Path | None = None
    """A folder of precomputed depth and normal maps, named like the images."""
    sparse_depth: Path | None = None
    """LiDAR or SfM points: a file for one photo, or a folder of files named like the images."""
    detector: str = DEFAULT_DETECTOR
    """`builtin`, weights from `sparc train-detector`, or a Hugging Face name or folder."""
    boxes_alone: bool = False
    """Align given boxes without the detector's masks and 3D boxes: faster, and less accurate."""
    intrinsics: str | None = None
    """For images that store none: `fx,fy,cx,cy`, or a matrix's file. Default: EXIF, or a guess."""
    trust_intrinsics: bool = False
    """Use a capture's intrinsics as they are, as for cropped images. Default: check them."""
    depth_unit: str | None = None
    """The unit of stored depth: m, cm, mm, or a number of units per metre. Default: checked mm."""
    image_turn: Literal[0, 90, 180, 270] | None = None
    """The clockwise turn, in degrees, that stands the stored images upright. Default: found."""
    world_up: Literal["x", "-x", "y", "-y", "z", "-z"] | None = None
    """The axis that points up in the world of the camera poses. Default: found."""
    pose_direction: Literal["camera-to-world", "world-to-camera"] | None = None
    """Which way the stored camera poses map. Default: found from the depth."""
    pose_axes: Literal["opencv", "opengl"] | None = None
    """The camera axes of the stored poses; opengl has y up and z back. Default: found."""
    pose_unit: str | None = None
    """The unit of camera positions: m, cm, mm, or a number of units per metre. Default: found."""
    find_poses: bool = False
    """Find the camera poses of a capture that has none. Default: for a video or a whole scene."""
    weights: Path | None = None
    """SPARC-Net weights from `sparc train`. Default: those that ship with SPARC."""
    iterations: int = 3
    """Refinements of each starting pose."""
    shape: bool = False
    """Also bend each model to its object."""
    true_sizes: bool = False
    """Keep each model of `cads` at its own size, and find only its position and rotation."""

    def __post_init__(self) -> None:
        for option in fields(self):
            if (value := getattr(self, option.name)) is not option.default:
                object.__setattr__(self, option.name, _checked(option.name, value, option.type))

    def with_changes(self, changes: Mapping[str, Any]) -> "DataOptions":
        if unknown := changes.keys() - vars(self).keys():
            raise InputError(f"{min(unknown)!r} is not an option: {', '.join(vars(self))}")
        return replace(self, **changes)


def _checked(name: str, value: Any, kind: Any) -> Any:
    """The value as the option's type. Paths may be text, and numbers need not be."""
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    elif name == "intrinsics" and isinstance(value, tuple | list):
        value = ",".join(map(str, value))
    elif kind == str | None and isinstance(value, int | float):
        value = str(value)
    try:
        return msgspec.convert(value, kind, dec_hook=lambda _, text: Path(text))
    except msgspec.ValidationError as error:
        expected = re.sub(r"typing\.|pathlib\.|<class '|'>", "", str(kind)).replace(
            "Literal", "one of "
        )
        raise InputError(f"`{name}` {value!r}: expected {expected}") from error
