"""The render-and-compare loop, for any runtime.

It takes and returns NumPy arrays. In between, a batch stays in the runtime's own arrays, on its
device, so the loop uses only operations that NumPy and PyTorch share.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from types import ModuleType
from typing import Any, Literal, NamedTuple

import numpy as np

from sparc_core.geometry import Array, turn
from sparc_core.model.inputs import Arrays, EngineInputs

ROTATIONS = 4
QUARTER_TURNS = turn((0, 1, 0), np.arange(ROTATIONS) * np.pi / 2).round().astype(np.float32)

CONVERGED_ITERATIONS = 3
"""From here on a pose hardly moves, so the pass that moves it can also score it."""

StepName = Literal["sample", "start", "compare"]


class PoseArrays(NamedTuple):
    """In the camera's frame, in single precision."""

    center: Array  # (B, 3)
    rotation: Array  # (B, 3, 3)
    size: Array  # (B, 3)

    def resized(self, size: Array, face_errors: Array) -> "PoseArrays":
        """At another size. Of two opposite faces, the one with the larger error moves more."""
        low, high = face_errors[..., 0, :] ** 2, face_errors[..., 1, :] ** 2
        shift = (size - self.size) / 2 * (high - low) / (high + low)
        center = self.center + (self.rotation @ shift[..., None])[..., 0]
        return PoseArrays(center, self.rotation, size)


class Placement(NamedTuple):
    poses: PoseArrays
    cad_points: Array  # (B, M, 3): the models' points that the network is shown, at those poses

    def moved_to(self, poses: PoseArrays) -> "Placement":
        old = self.poses
        unit_points = (self.cad_points - old.center[:, None]) @ old.rotation / old.size[:, None]
        points = (unit_points * poses.size[:, None]) @ poses.rotation.swapaxes(1, 2)
        return Placement(poses, points + poses.center[:, None])


class PassOutput(NamedTuple):
    """What a network predicts about B poses, besides their updates."""

    score_logit: Array  # (B,) that the pose is right, before calibration
    ranking: Array  # (B,) among a box's four starting rotations, the highest wins
    score: Array  # (B,) the calibrated probability that the pose is right
    match_logit: Array  # (B,) that the model resembles the object
    heading_logits: Array  # (B, 4) that turning by 0 to 3 quarters gives the true heading
    face_errors: Array  # (B, 2, 3) the expected error, in metres, of the low and the high faces
    depth_scale: Array  # (B, 2) the log of the factor that estimated depth needs, and its error
    image_points: Array  # (B, N, 3) in the camera's frame; zero where the depth is unknown
    on_object: Array  # (B, N) the probability that each image point lies on the object


class Pass(NamedTuple):
    """One run of the network on a batch of poses."""

    at: Placement
    output: PassOutput
    moved: Placement  # after the predicted update

    def after_update(self) -> "Pass":
        """At the moved poses. The outputs hold there too, if the poses have converged."""
        return self._replace(at=self.moved)

    def keeping_sizes(self, fixed: Array, xp: ModuleType) -> "Pass":
        """With an update that leaves the size as it was, in the rows where (B,) `fixed` is true."""
        size = xp.where(fixed[:, None], self.at.poses.size, self.moved.poses.size)
        poses = self.moved.poses.resized(size, self.output.face_errors)
        return self._replace(moved=self.moved.moved_to(poses))


class Search(NamedTuple):
    passes: list[Pass]  # for the start and for each iteration; row 4·b + r is box b's rotation r
    best: Array  # (B,) each box's best rotation


class Engine(ABC):
    """Runs the whole loop on a batch of boxes, which may come from many frames."""

    image_size: tuple[int, int]
    uses_color: bool
    predicts_errors: bool  # and scores the whole pose; the paper's network scores only the heading
    rows_at_once: int  # the largest batch that callers should send
    xp: ModuleType = np  # the library of the runtime's arrays

    def search(self, inputs: EngineInputs, iterations: int, sizes: Array | None = None) -> Search:
        """Refine every box from four starting rotations.

        A box whose row of the (B, 3) `sizes` is not zero has that size throughout.
        """
        sampled = self.sample(inputs, np.zeros((inputs.count, 3), np.float32))
        start = self.start(sampled)
        rows = self.to_device(np.arange(inputs.count).repeat(ROTATIONS))
        rotations = (start.rotation[:, None] @ self.to_device(QUARTER_TURNS)).reshape(-1, 3, 3)
        size, fixed = start.size[rows], None
        if sizes is not None:
            given = self.to_device(sizes.astype(np.float32))[rows]
            size, fixed = self.xp.where(given > 0, given, size), given[:, 0] > 0
        starts = PoseArrays(start.center[rows], rotations, size)
        converged = iterations >= CONVERGED_ITERATIONS
        passes = self._passes(sampled.take(rows), starts, iterations + (not converged), fixed=fixed)
        if converged:
            passes.append(passes[-1].after_update())
        # As in the paper, a network that scores only headings chooses among the starting poses.
        deciding = passes[-1 if self.predicts_errors else 0]
        return Search(passes, deciding.output.ranking.reshape(-1, ROTATIONS).argmax(axis=1))

    def refine(
        self,
        inputs: EngineInputs,
        starts: PoseArrays,
        iterations: int,
        held: Sequence[bool],
        jitter: Array,
    ) -> list[Pass]:
        """A pass for the start and for each iteration.

        `held` says whether the centre, the rotation and the size stay fixed. The (B, 3) `jitter`
        shifts the pattern of pixels that each box samples.
        """
        sampled = self.sample(inputs, jitter)
        return self._passes(sampled, PoseArrays(*map(self.to_device, starts)), iterations + 1, held)

    def sample(self, inputs: EngineInputs, jitter: Array) -> EngineInputs:
        """On the device: the inputs with each box's image samples."""
        tables, rows = (
            {name: self.to_device(values) for name, values in part.items()}
            for part in (inputs.tables, inputs.rows)
        )
        outputs = self.run("sample", tables | rows | {"jitter": self.to_device(jitter)})
        return EngineInputs(tables, rows | outputs)

    def start(self, sampled: EngineInputs) -> PoseArrays:
        """The first of each box's starting poses."""
        return _poses(self.run("start", sampled.named), "start")

    def compare(self, sampled: EngineInputs, poses: PoseArrays) -> Pass:
        """Run the network once, on each box's model at its pose."""
        outputs = self.run("compare", sampled.named | poses._asdict())
        return Pass(
            Placement(poses, outputs["cad_points"]),
            PassOutput(*(outputs[name] for name in PassOutput._fields)),
            Placement(_poses(outputs, "moved"), outputs["moved_cad_points"]),
        )

    @abstractmethod
    def run(self, step: StepName, inputs: Arrays) -> Arrays:
        """A function of `model.steps`. Its inputs and outputs go by name, on the device."""

    def to_device(self, values: Array) -> Any:
        return values

    def to_host(self, passes: list[Pass]) -> list[Pass]:
        return passes

    def _passes(
        self,
        sampled: EngineInputs,
        poses: PoseArrays,
        count: int,
        held: Sequence[bool] = (False,) * 3,
        fixed: Array | None = None,
    ) -> list[Pass]:
        passes = []
        for _ in range(count):
            done = self.compare(sampled, poses)
            passes.append(done if fixed is None else done.keeping_sizes(fixed, self.xp))
            parts = zip(poses, passes[-1].moved.poses, held, strict=True)
            poses = PoseArrays(*(old if keep else new for old, new, keep in parts))
        return self.to_host(passes)


def _poses(outputs: Arrays, prefix: str) -> PoseArrays:
    return PoseArrays(*(outputs[f"{prefix}_{name}"] for name in PoseArrays._fields))
