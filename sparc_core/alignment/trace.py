"""Everything that happened while an object was aligned."""

from dataclasses import dataclass, replace

from sparc_core.alignment.object_view import PoseEstimate
from sparc_core.cad.cage import Shape
from sparc_core.geometry import Array, Pose, Rigid
from sparc_core.records import PosedObject


@dataclass(frozen=True, eq=False)
class Step:
    """One pose on the way, in the camera's frame."""

    label: str  # "start", "1", "2", "3", then any of "average", "joint", "shape", "scene"
    pose: Pose
    score: float  # the probability that this pose is right
    shape: Shape = ()
    # What the network saw at this pose, as (N, 3) points in the camera's frame.
    image_points: Array | None = None
    cad_points: Array | None = None

    @classmethod
    def of(cls, label: str, estimate: PoseEstimate, shape: Shape = ()) -> "Step":
        known = estimate.image_points.compress(estimate.image_points[:, 2] > 0, axis=0)
        return cls(label, estimate.pose, estimate.score, shape, known, estimate.cad_points)

    def transformed(self, new_from_old: Rigid) -> "Step":
        move = new_from_old.apply
        return replace(
            self,
            pose=self.pose.transformed(new_from_old),
            image_points=None if self.image_points is None else move(self.image_points),
            cad_points=None if self.cad_points is None else move(self.cad_points),
        )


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

    def applied(self, pose: Pose, start: Pose) -> Pose:
        """`pose`, with the held parts of `start` to the last digit."""
        return Pose(
            (start if self.translation else pose).center,
            (start if self.rotation else pose).wxyz,
            (start if self.size else pose).size,
        )
