"""The steps that led to each pose, and which of them is on show."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from cachetools import LRUCache

from sparc_core.alignment.trace import Alignment, Step
from sparc_core.annotation.project import Project, SceneObject
from sparc_core.geometry import Box, Rigid
from sparc_gui.state.frames import FrameView

FRAMES_KEPT = 16  # a trace is quick to make again, so few are kept and none is saved
REFINED_STEPS_KEPT = 12


class Timeline:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._traces: LRUCache[str, dict[Box, Alignment | None]] = LRUCache(FRAMES_KEPT)
        self._refined: LRUCache[int, list[Step]] = LRUCache(10 * FRAMES_KEPT)
        self.track: int | None = None  # None: the one that the network chose
        self.index: int | None = None  # None: the pose that the project holds

    def rewind(self) -> None:
        self.track = self.index = None

    def record(self, frame: str, traces: Iterable[tuple[Box, Alignment | None]]) -> None:
        self._traces.setdefault(frame, {}).update(traces)

    def forget(self, frame: str) -> None:
        self._traces.pop(frame, None)

    def covers(self, frame: str) -> bool:
        known = self._traces.get(frame, {})
        return all(seen.box in known for seen in self._project.sightings_in(frame))

    def extend(self, item: SceneObject, view: FrameView, steps: Sequence[Step]) -> None:
        """Add the steps of a refinement that began at the user's pose."""
        first, *rest = _in_space(tuple(steps), view.space_from_camera)
        earlier = self._refined.pop(item.id, [])
        steps = [*earlier, replace(first, label="yours"), *rest]
        self._refined[item.id] = steps[-REFINED_STEPS_KEPT:]

    def alignment(self, item: SceneObject, view: FrameView) -> Alignment | None:
        seen = self._project.sighting(item.id, view.name)
        return self._traces.get(view.name, {}).get(seen.box) if seen else None

    def steps(self, item: SceneObject, view: FrameView) -> list[Step]:
        """In the view's space: the trace of the object's box there, then its refinements."""
        found = self.alignment(item, view)
        track = found.tracks[self.track_of(found)] if found else ()
        return [*_in_space(track, view.space_from_camera), *self._refined.get(item.id, ())]

    def track_of(self, alignment: Alignment) -> int:
        chosen = self.track is not None and self.track < len(alignment.tracks)
        return self.track if chosen and self.track is not None else alignment.best

    def step(self, item: SceneObject, view: FrameView) -> Step | None:
        """The step on show, if the timeline is not at its end."""
        if self.index is None or not (steps := self.steps(item, view)):
            return None
        return steps[min(self.index, len(steps) - 1)]


@lru_cache(64)
def _in_space(steps: tuple[Step, ...], space_from_camera: Rigid) -> tuple[Step, ...]:
    move = space_from_camera.apply
    return tuple(
        replace(
            step,
            pose=step.pose.transformed(space_from_camera),
            image_points=None if step.image_points is None else move(step.image_points),
            cad_points=None if step.cad_points is None else move(step.cad_points),
        )
        for step in steps
    )
