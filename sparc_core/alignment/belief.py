"""What the network makes of one model at one pose."""

from dataclasses import dataclass

import numpy as np

from sparc_core.geometry import Array, Pose

SURE = 0.85  # that a point is on the object, where one that is not would do harm


@dataclass(frozen=True, eq=False)
class Belief:
    pose: Pose  # in the camera's frame
    score: float  # the chance that it is right
    match: float  # logit: how like the object the model is
    turns: Array  # (4,) logits: turning by so many quarters gives the true heading
    spread: Array  # (2, 3) the likely error, in metres, of the box's low and high faces
    scale: Array  # (2,) the log of what estimated depth should be multiplied by, and its error
    image_points: Array  # (N, 3); zero where the depth is unknown
    belongs: Array  # (N,) the chance that each lies on the object
    cad_points: Array

    @property
    def object_points(self) -> Array:
        return self.image_points[self.belongs > 0.5]

    @property
    def sure_points(self) -> Array:
        return self.image_points[self.belongs > SURE]


def faces_of(pose: Pose, axes: Array) -> Array:
    """(2, 3): where a box's low and high faces lie along axes that are nearly its own."""
    return pose.center @ axes + np.stack([-pose.size, pose.size]) / 2


def pose_between(faces: Array, axes: Array) -> Pose:
    """The inverse of `faces_of`."""
    return Pose.from_rotation(
        axes @ faces.mean(axis=0), axes, np.maximum(faces[1] - faces[0], 0.02)
    )
