"""All of a scene's views together: which boxes show one object, and one pose for each."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from sparc_core.alignment.aligner import Aligner, step_of, usable_box
from sparc_core.alignment.fit import FITS, Glimpse, fit
from sparc_core.alignment.fusion import Evidence, fuse
from sparc_core.alignment.runner import Query
from sparc_core.alignment.trace import Alignment
from sparc_core.cad.cage import Shape
from sparc_core.cad.model import CadModel
from sparc_core.cad.surface import surface_of
from sparc_core.datasets.frame import DepthMap, Frame
from sparc_core.geometry import Pose
from sparc_core.records import Detection

ROUNDS = 2
LEAST_OVERLAP = 0.35
MARGIN = 0.05  # metres around a box
POINTS_KEPT, VIEWS_FITTED = 400, 16


@dataclass(frozen=True, eq=False)
class View:
    frame: Frame
    detections: Sequence[Detection]
    depth: DepthMap
    alignments: Sequence[Alignment | None]  # from `Aligner.align`


@dataclass(eq=False)
class _Sighting:
    view: int
    number: int
    named: bool  # its box names its model
    query: Query
    evidence: Evidence


class _Object:
    def __init__(self, sightings: list[_Sighting]) -> None:
        self.sightings, self.category = sightings, sightings[0].query.category
        self.views = {sighting.view for sighting in sightings}
        self.named = {sighting.query.model.id for sighting in sightings if sighting.named}
        self.pose, self.spread = fuse([sighting.evidence for sighting in sightings])
        self.shape: Shape = ()
        points = np.concatenate([sighting.evidence.points for sighting in sightings])
        self.points = (
            points[:: len(points) // POINTS_KEPT + 1] if len(points) else self.pose.center[None]
        )

    def overlap(self, other: "_Object") -> float:
        """How much of what was seen of either lies in the other's box."""
        distinct = self.category != other.category or len(self.named | other.named) > 1
        if distinct or self.views & other.views:
            return 0
        return max(a.pose.holds(b.points, MARGIN).mean() for a, b in ((self, other), (other, self)))

    def fit_to_views(self, extras: Collection[str], measured: Collection[int]) -> None:
        """The aligner's last fits, to the points of all the views whose depth was measured."""
        seen = [sighting.evidence for sighting in self.sightings if sighting.view in measured]
        seen = seen[:: len(seen) // VIEWS_FITTED + 1]
        glimpses = [Glimpse(each.points, each.scene_from_camera.translation) for each in seen]
        for how in (how for label, how in FITS.items() if label in extras):
            fitted = fit(self.pose, self.spread, glimpses, surface_of(self.model), how)
            self.pose, self.shape = fitted or (self.pose, self.shape)

    @property
    def model(self) -> CadModel:
        votes: Counter[str] = Counter()
        for sighting in self.sightings:
            belief = sighting.evidence.belief
            votes[sighting.query.model.id] += (
                100 * sighting.named + expit(belief.match) * belief.score
            )
        return max((s.query.model for s in self.sightings), key=lambda model: votes[model.id])


def align_scene(aligner: Aligner, views: Sequence[View]) -> list[list[Alignment | None]]:
    """Each view's alignments, with a last step "scene" and the `object_id` of what they show.

    Views without a camera pose pass through unchanged.
    """
    sightings = [s for number, view in enumerate(views) for s in _sightings(aligner, number, view)]
    sightings.sort(key=lambda sighting: -sighting.evidence.belief.score)
    objects = _merged([_Object([sighting]) for sighting in sightings])
    for _ in range(ROUNDS):
        _look_again(aligner, views, objects, iterations=1)
        objects = _merged([_Object(each.sightings) for each in objects])
    measured = {index for index, view in enumerate(views) if view.depth.source == "sensor"}
    for each in objects:
        each.fit_to_views(aligner.extras, measured)
    _look_again(aligner, views, objects, iterations=0)
    results = [list(view.alignments) for view in views]
    for object_id, each in enumerate(objects):
        score = float(np.mean(sorted(s.evidence.belief.score for s in each.sightings)[-3:]))
        for sighting in each.sightings:
            view, number = sighting.view, sighting.number
            alone = results[view][number]
            ranked = aligner.score(views[view].detections[number], score)
            assert alone
            results[view][number] = _extended(alone, sighting, each, object_id, score, ranked)
    return results


def _sightings(aligner: Aligner, index: int, view: View) -> list[_Sighting]:
    scene_from_camera = view.frame.scene_from_camera
    aligned = {number: each.result for number, each in enumerate(view.alignments) if each}
    if scene_from_camera is None or not aligned:
        return []
    maps, queries = aligner.maps(view.frame, view.depth), {}
    for number, result in aligned.items():
        if (box := usable_box(view.frame, view.detections[number], maps)) is not None:
            queries[number] = Query(box, result.category, aligner.library.load(result.cad))
    beliefs = aligner.runner.look(maps, list(queries.values()), [aligned[n].pose for n in queries])
    return [
        _Sighting(
            index, n, view.detections[n].cad is not None, query, Evidence(belief, scene_from_camera)
        )
        for (n, query), belief in zip(queries.items(), beliefs, strict=True)
    ]


def _merged(objects: Sequence[_Object]) -> list[_Object]:
    """Each object, surest first, joins the one before it that it overlaps most."""
    kept: list[_Object] = []
    for each in objects:
        overlaps = [each.overlap(other) for other in kept]
        if max(overlaps, default=0) < LEAST_OVERLAP:
            kept.append(each)
        else:
            best = int(np.argmax(overlaps))
            kept[best] = _Object(kept[best].sightings + each.sightings)
    return kept


def _look_again(
    aligner: Aligner, views: Sequence[View], objects: Sequence[_Object], iterations: int
) -> None:
    """Every view refines its objects from their common poses, with their common models."""
    by_view: dict[int, list[tuple[_Sighting, Pose]]] = defaultdict(list)
    for each in objects:
        model = each.model
        for sighting in each.sightings:
            sighting.query = replace(sighting.query, model=model)
            start = each.pose.transformed(sighting.evidence.scene_from_camera.inverse())
            by_view[sighting.view].append((sighting, start))
    for index, pairs in by_view.items():
        maps = aligner.maps(views[index].frame, views[index].depth)
        queries, starts = [sighting.query for sighting, _ in pairs], [start for _, start in pairs]
        tracks = aligner.runner.follow(maps, queries, starts, iterations)
        for (sighting, _), track in zip(pairs, tracks, strict=True):
            sighting.evidence = replace(sighting.evidence, belief=track[-1])


def _extended(
    alone: Alignment,
    sighting: _Sighting,
    shown: _Object,
    object_id: int,
    score: float,
    ranked: float,
) -> Alignment:
    model, evidence = sighting.query.model, sighting.evidence
    pose = shown.pose.transformed(evidence.scene_from_camera.inverse())
    step = step_of("scene", replace(evidence.belief, pose=pose, score=score), shown.shape)
    result = replace(
        alone.result,
        cad=model.id,
        pose=pose,
        stored_box=model.stored_box,
        symmetry=model.symmetry,
        score=ranked,
        shape=shown.shape,
        object_id=object_id,
    )
    tracks = (track + (step,) * (n == alone.best) for n, track in enumerate(alone.tracks))
    return Alignment(result, tuple(tracks), alone.best)
