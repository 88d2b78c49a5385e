"""Everything that happened while an object was aligned."""

from dataclasses import dataclass

from sparc_core.cad.cage import Shape
from sparc_core.geometry import Array, Pose
from sparc_core.records import PosedObject


@dataclass(frozen=True, eq=False)
class Step:
    """One pose on the way, in the camera's frame."""

    label: str  # "start", "1", "2", "3", then any of "joint", "fit", "shape", "scene"
    pose: Pose
    score: float  # the chance that this pose is right
    shape: Shape = ()
    # What the network saw at this pose, as (N, 3) points in the camera's frame.
    image_points: Array | None = None
    cad_points: Array | None = None


@dataclass(frozen=True, eq=False)
class Alignment:
    """The result for one box, with its whole trace."""

    result: PosedObject  # at the last step of the best track
    tracks: tuple[tuple[Step, ...], ...]  # one for each starting rotation: 0°, 90°, 180°, 270°
    best: int

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.tracks[self.best]


@dataclass(frozen=True)
class Hold:
    """The parts of a pose that a refinement leaves as they are."""

    translation: bool = False
    rotation: bool = False
    size: bool = False
