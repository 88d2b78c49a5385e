"""The project document: immutable records in three tables, changed only by `Project.apply`."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal

from sparc_core.geometry import Box, Pose
from sparc_core.options import DataOptions
from sparc_core.records import PosedObject, Provenance

UpAxis = Literal["x", "y", "z"]


class State(StrEnum):
    """Automation changes proposed objects, and no others."""

    PROPOSED = "proposed"
    ACCEPTED = "accepted"
    CORRECTED = "corrected"
    REJECTED = "rejected"


@dataclass(frozen=True)
class SceneObject:
    """One piece of furniture, however many frames show it."""

    id: int
    scene: str
    posed: PosedObject  # in the scene's frame, unless `frame` is set
    state: State = State.PROPOSED
    frame: str | None = None  # a frame without a camera pose, in whose camera the object lives
    origin: int | None = None  # its place in the Scan2CAD annotation that it was taken from

    @property
    def pose(self) -> Pose:
        return self.posed.pose

    @property
    def confirmed(self) -> bool:
        return self.state in (State.ACCEPTED, State.CORRECTED)

    @property
    def label(self) -> str:
        return f"{self.posed.category} {self.id}"

    @property
    def exported(self) -> PosedObject:
        return replace(self.posed, object_id=self.id, confirmed=self.confirmed)

    def corrected(self, **changes: Any) -> "SceneObject":
        return replace(self, posed=replace(self.posed, **changes), state=State.CORRECTED)


@dataclass(frozen=True)
class Sighting:
    """An object's box in one frame."""

    id: int
    object: int
    frame: str
    box: Box
    box_id: int | None = None
    drawn: bool = False  # a person drew or changed it
    named: bool = False  # it came with its CAD model, so none is retrieved for it
    score: float = 1.0  # the detector's


@dataclass(frozen=True)
class FrameNote:
    """What the project knows of a frame, apart from its boxes."""

    searched: bool = False  # its detections have been proposed, and are not proposed again
    depth: Literal["sensor", "estimate"] | None = None  # None: as the data options say
    focal_length: float | None = None  # in pixels, where the user has adjusted it
    median_depth: float | None = None  # in metres: fixes the scale of estimated depth


@dataclass(frozen=True)
class MeshFile:
    """A mesh that the user brought in as a CAD model."""

    path: Path
    category: str
    up_axis: UpAxis | None = None


@dataclass
class Change:
    """Records to put in the tables; None removes one."""

    label: str
    objects: dict[int, SceneObject | None] = field(default_factory=dict)
    sightings: dict[int, Sighting | None] = field(default_factory=dict)
    notes: dict[str, FrameNote | None] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.objects or self.sightings or self.notes)

    def then(self, later: "Change") -> "Change":
        return Change(
            self.label,
            self.objects | later.objects,
            self.sightings | later.sightings,
            self.notes | later.notes,
        )


class Project:
    """The annotation of the data at `data`, or of the built-in room where that is None."""

    def __init__(self, data: Path | None = None, options: DataOptions | None = None) -> None:
        self.data = data
        self.options = options or DataOptions()
        self.provenance = Provenance()
        self.last_frame: str | None = None  # where the work stopped
        self.meshes: dict[str, MeshFile] = {}  # by CAD id
        self.objects: dict[int, SceneObject] = {}
        self.sightings: dict[int, Sighting] = {}
        self.notes: dict[str, FrameNote] = {}
        self.last_object_id = self.last_sighting_id = 0
        self._in_scene: dict[str, set[int]] = defaultdict(set)
        self._in_frame: dict[str, set[int]] = defaultdict(set)
        self._of_object: dict[int, set[int]] = defaultdict(set)

    @property
    def files(self) -> list[Path]:
        """What it reads besides its frames."""
        named = [value for value in vars(self.options).values() if isinstance(value, Path)]
        return [*named, *(mesh.path for mesh in self.meshes.values())]

    def new_object_id(self) -> int:
        self.last_object_id += 1
        return self.last_object_id

    def new_sighting_id(self) -> int:
        self.last_sighting_id += 1
        return self.last_sighting_id

    @property
    def scenes(self) -> list[str]:
        return sorted(scene for scene, ids in self._in_scene.items() if ids)

    def in_scene(self, scene: str) -> list[SceneObject]:
        return [self.objects[id] for id in sorted(self._in_scene.get(scene, ()))]

    def in_space(self, scene: str, frame: str | None) -> list[SceneObject]:
        """The objects whose poses share one frame of reference; see `SceneObject.frame`."""
        return [item for item in self.in_scene(scene) if item.frame == frame]

    def sightings_in(self, frame: str) -> list[Sighting]:
        return [self.sightings[id] for id in sorted(self._in_frame.get(frame, ()))]

    def sightings_of(self, object_id: int) -> list[Sighting]:
        return [self.sightings[id] for id in sorted(self._of_object.get(object_id, ()))]

    def sighting(self, object_id: int, frame: str) -> Sighting | None:
        return next((seen for seen in self.sightings_in(frame) if seen.object == object_id), None)

    def note(self, frame: str) -> FrameNote:
        return self.notes.get(frame, FrameNote())

    def snapshot(self) -> Callable[[], "Project"]:
        """Quick to take. The function, which another thread may call, builds the copy."""
        content = Change("Copy", {**self.objects}, {**self.sightings}, {**self.notes})
        copy = Project(self.data, self.options)
        copy.provenance, copy.meshes = self.provenance, dict(self.meshes)

        def build() -> Project:
            copy.apply(content)
            return copy

        return build

    def apply(self, change: Change) -> Change:
        """Make a change, and return the one that undoes it. Boxes go when their object does."""
        removed = [id for id, item in change.objects.items() if item is None]
        orphans = {seen.id: None for id in removed for seen in self.sightings_of(id)}
        sightings = orphans | change.sightings
        inverse = Change(
            change.label,
            _swap(self.objects, change.objects),
            _swap(self.sightings, sightings),
            _swap(self.notes, change.notes),
        )
        _reindex(self._in_scene, "scene", inverse.objects.values(), change.objects.values())
        _reindex(self._in_frame, "frame", inverse.sightings.values(), sightings.values())
        _reindex(self._of_object, "object", inverse.sightings.values(), sightings.values())
        self.last_object_id = max([self.last_object_id, *change.objects])
        self.last_sighting_id = max([self.last_sighting_id, *sightings])
        return inverse


def _swap(table: dict[Any, Any], records: dict[Any, Any]) -> dict[Any, Any]:
    before = {key: table.get(key) for key in records}
    for key, record in records.items():
        if record is None:
            table.pop(key, None)
        else:
            table[key] = record
    return before


def _reindex(index: dict[Any, set[int]], key: str, old: Iterable[Any], new: Iterable[Any]) -> None:
    for record in filter(None, old):
        index[getattr(record, key)].discard(record.id)
    for record in filter(None, new):
        index[getattr(record, key)].add(record.id)
