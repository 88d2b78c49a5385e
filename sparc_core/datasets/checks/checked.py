"""Frames as the rest of SPARC sees them: checked, with mended poses and a known up direction."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache

from sparc_core.datasets.checks import intrinsics
from sparc_core.datasets.checks.findings import Findings, check_scene
from sparc_core.datasets.convention import NOTHING_STATED, Stated
from sparc_core.datasets.frame import DepthMap, StoredFrame
from sparc_core.datasets.wrapped import WrappedFrame
from sparc_core.errors import InputError
from sparc_core.geometry import Array, Camera, Rigid
from sparc_core.geometry.coarse_view import CoarseView
from sparc_core.geometry.image_turn import ImageTurn
from sparc_core.geometry.upright import turn_for, turn_scores
from sparc_core.options import DataOptions

_log = logging.getLogger(__name__)


class SceneChecks:
    """The checks run when first needed. Threads that race to run them get the same findings."""

    def __init__(
        self,
        source: object,
        frames: Sequence[StoredFrame],
        options: DataOptions,
        stated: Stated = NOTHING_STATED,
    ) -> None:
        self.source, self.options, self.stated, self._frames = source, options, stated, frames

    @cached_property
    def findings(self) -> Findings:
        found = check_scene(self._frames, self.options, self.stated)
        if found.convention != self.stated.poses.with_options(self.options):
            _say_once(f"{self.source}: the depth shows that the poses are {found.convention}")
        if found.turn and self.options.image_turn is None:
            degrees = 90 * found.turn.quarters
            _say_once(f"{self.source}: the images stand upright after a turn of {degrees}°")
        return found

    def refuse(self, fault: str | None) -> None:
        if fault:
            raise InputError(f"{self.source}: {fault}")


@lru_cache(64)
def _say_once(message: str) -> None:
    _log.warning(message)


class CheckedFrame(WrappedFrame[StoredFrame]):
    """Each member refuses only its own fault: bad poses do not stop the use of the images."""

    def __init__(self, stored: StoredFrame, checks: SceneChecks) -> None:
        super().__init__(stored)
        self.checks = checks

    @cached_property
    def camera(self) -> Camera:
        camera = self.stored.camera
        if self._is_off_centre(camera):
            fits = self.checks.findings.depth_fits_intrinsics
            self._check_intrinsics(camera, fits, "color", f"image {self.name}")
        return camera

    @cached_property
    def scene_from_camera(self) -> Rigid | None:
        pose = self.stored.stored_pose
        if pose is None:
            return None
        self.checks.refuse(self.checks.findings.pose_fault)
        return self.checks.findings.convention.read(pose)

    def depth(self) -> DepthMap | None:
        depth = self.stored.depth()
        if depth is None:
            return None
        found = self.checks.findings
        if self._is_off_centre(depth.camera):
            image = f"depth of {self.name}"
            self._check_intrinsics(depth.camera, found.depth_fits_intrinsics, "depth", image)
        self.checks.refuse(found.depth_fault)
        return depth

    @property
    def scene_up(self) -> Array:
        return self.checks.findings.up

    @cached_property
    def upright_turn(self) -> ImageTurn:
        if self.checks.options.image_turn is not None:
            return ImageTurn(self.checks.options.image_turn // 90)
        found = self.checks.findings
        with suppress(InputError):  # a faulty pose or depth map is reported where it is needed
            if pose := self.scene_from_camera:
                return turn_for(found.up @ pose.rotation, found.turn)
        with suppress(InputError):
            depth = self.stored.depth() if found.other_turns else None
            if depth and (view := CoarseView.of(depth.metres, depth.camera)).has_shape:
                scores = turn_scores(view)
                return max((found.turn, *found.other_turns), key=lambda turn: scores[turn.quarters])
        return found.turn

    def _is_off_centre(self, camera: Camera) -> bool:
        trusted = self.checks.options.trust_intrinsics
        return camera.off_centre > intrinsics.MAX_OFF_CENTRE and not trusted

    def _check_intrinsics(self, camera: Camera, fits: bool | None, kind: str, image: str) -> None:
        if fits is False or (fits is None and intrinsics.suits_another_size(camera)):
            raise intrinsics.mismatch(self.stored.intrinsics_file(kind), camera, image)
