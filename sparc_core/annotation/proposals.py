"""How the network's results enter a project. An object that a person has reviewed never changes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sparc_core.annotation.project import Change, Project, SceneObject, Sighting, State
from sparc_core.records import Detection, PosedObject

SAME_OBJECT = 0.35  # the overlap above which two poses of a class are one piece of furniture
_PADDING = 0.05  # metres, so that thin things can overlap


@dataclass(frozen=True)
class Found:
    """A box that was aligned."""

    frame: str
    detection: Detection
    sighting: Sighting | None = None  # None: the project does not hold the box yet
    drawn: bool = False

    def as_sighting(self, id: int, object_id: int) -> Sighting:
        seen, named = self.detection, self.detection.cad is not None
        return Sighting(
            id, object_id, self.frame, seen.box, seen.box_id, self.drawn, named, seen.score
        )


@dataclass(frozen=True)
class Proposal:
    scene: str
    frame: str | None  # as `SceneObject.frame`
    posed: PosedObject
    boxes: tuple[Found, ...]


def without_sighting(posed: PosedObject) -> PosedObject:
    """Only what a project stores of an object."""
    return replace(posed, box=None, box_id=None, object_id=None, steps=(), confirmed=False)


def best_match(posed: PosedObject, items: Iterable[SceneObject]) -> SceneObject | None:
    """The object that a pose is another sighting of. A person may have changed its class."""
    best, most = None, SAME_OBJECT
    for item in items:
        same_class = item.posed.category == posed.category
        if not same_class and item.state is not State.CORRECTED:
            continue
        shared = posed.pose.overlap(item.pose, _PADDING)
        if not same_class:  # then it must be the same box, and not a chair under a table
            small, large = sorted([np.prod(posed.pose.size), np.prod(item.pose.size)])
            shared *= 0.6 * small / large
        if shared > most:
            best, most = item, shared
    return best


def propose(project: Project, proposals: Iterable[Proposal], label: str = "Align") -> Change:
    """The change that adds proposals, each as a new object or as more sightings of a known one."""
    change, undo = Change(label), Change(label)
    settled: set[int] = set()
    # Each proposal must see those before it, so they are applied in turn and then taken back.
    for proposal in sorted(proposals, key=lambda each: -each.posed.score):
        step = _place(project, proposal, settled)
        change, undo = change.then(step), project.apply(step).then(undo)
    project.apply(undo)
    return change


def _place(project: Project, proposal: Proposal, settled: set[int]) -> Change:
    change = Change("")
    boxes = [now for found in proposal.boxes if (now := _as_it_is_now(project, found))]
    owners = Counter(found.sighting.object for found in boxes if found.sighting)
    free = [
        found
        for found in boxes
        if not found.sighting or project.objects[found.sighting.object].state is State.PROPOSED
    ]
    if not free:
        return change
    target = _target(project, proposal, free, owners, settled)
    posed = without_sighting(proposal.posed)
    if target is None:
        target = SceneObject(project.new_object_id(), proposal.scene, posed, frame=proposal.frame)
        change.objects[target.id] = target
    elif target.state is State.PROPOSED:
        covered = owners[target.id] == len(project.sightings_of(target.id))
        if covered or posed.score > target.posed.score:
            change.objects[target.id] = replace(target, posed=posed)
    settled.add(target.id)
    for found in free:
        if found.sighting:
            seen = replace(found.sighting, object=target.id)
        else:
            seen = found.as_sighting(project.new_sighting_id(), target.id)
        change.sightings[seen.id] = seen
    for owner in owners.keys() - {target.id}:
        if all(seen.id in change.sightings for seen in project.sightings_of(owner)):
            change.objects[owner] = None
    return change


def _as_it_is_now(project: Project, found: Found) -> Found | None:
    """While a box was aligned, another job may have added it, and a person moved or deleted it."""
    if found.drawn or not (found.sighting or project.note(found.frame).searched):
        return found
    for seen in project.sightings_in(found.frame):
        category = project.objects[seen.object].posed.category
        if (seen.box, category) == (found.detection.box, found.detection.category):
            return replace(found, sighting=seen)
    return None


def _target(
    project: Project,
    proposal: Proposal,
    free: Sequence[Found],
    owners: Counter[int],
    settled: set[int],
) -> SceneObject | None:
    """A reviewed object if one fits, else the one that had these boxes, else any that fits."""
    own = {found.sighting.id for found in free if found.sighting}
    # Two boxes in one frame are two objects.
    rivals = {
        seen.object
        for found in free
        for seen in project.sightings_in(found.frame)
        if seen.id not in own
    }
    items = [
        item for item in project.in_space(proposal.scene, proposal.frame) if item.id not in rivals
    ]
    earlier = [project.objects[id] for id, _ in owners.most_common() if id not in rivals]
    reviewed = [item for item in items if item.state is not State.PROPOSED]
    return (
        next((item for item in earlier if item.state is not State.PROPOSED), None)
        or best_match(proposal.posed, reviewed)
        or next((item for item in earlier if item.id not in settled), None)
        or best_match(proposal.posed, items)
    )
