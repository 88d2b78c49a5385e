"""All of a scene's views together: one pose for each object."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sparc_core.alignment.aligner import Aligner, step_of, usable_box
from sparc_core.alignment.association import Group, Sighting, merged
from sparc_core.alignment.bending import Bender, Sight
from sparc_core.alignment.fit import Glimpse, fit
from sparc_core.alignment.fusion import Evidence
from sparc_core.alignment.runner import Query
from sparc_core.alignment.trace import Alignment
from sparc_core.cad.surface import surface_of
from sparc_core.datasets.frame import DepthMap, Frame
from sparc_core.geometry import Pose
from sparc_core.records import Detection

RIVALS = 5  # other models to bend, where none was named
ROUNDS = 2
VIEWS_FITTED = 16


@dataclass(frozen=True, eq=False)
class View:
    frame: Frame
    detections: Sequence[Detection]
    depth: DepthMap
    alignments: Sequence[Alignment | None]  # from `Aligner.align`


def align_scene(aligner: Aligner, views: Sequence[View]) -> list[list[Alignment | None]]:
    """Each view's alignments, with a last step "scene" and the `object_id` of what they show.

    Views without a camera pose pass through unchanged.
    """
    sightings = [s for number, view in enumerate(views) for s in _sightings(aligner, number, view)]
    sightings.sort(key=lambda sighting: -sighting.evidence.belief.score)
    objects = merged([Group([sighting]) for sighting in sightings])
    for _ in range(ROUNDS):
        _look_again(aligner, views, objects, iterations=1)
        objects = merged([Group(each.sightings) for each in objects])
    for each in objects:
        if "fit" in aligner.extras:
            seen = [sighting.evidence for sighting in _measured(each)]
            glimpses = [Glimpse(one.points, one.scene_from_camera.translation) for one in seen]
            each.pose = fit(each.pose, each.spread, glimpses, surface_of(each.model)) or each.pose
        if "shape" in aligner.extras:
            _bend(aligner, views, each)
    _look_again(aligner, views, objects, iterations=0)
    results = [list(view.alignments) for view in views]
    for object_id, each in enumerate(objects):
        score = max(sighting.evidence.belief.score for sighting in each.sightings)
        for sighting in each.sightings:
            view, number = sighting.view, sighting.number
            alone = results[view][number]
            ranked = aligner.score(views[view].detections[number], score)
            assert alone
            results[view][number] = _extended(alone, sighting, each, object_id, score, ranked)
    return results


def _sightings(aligner: Aligner, index: int, view: View) -> list[Sighting]:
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
        Sighting(
            index,
            n,
            view.detections[n].cad is not None,
            query,
            maps.depth,
            Evidence(belief, scene_from_camera),
        )
        for (n, query), belief in zip(queries.items(), beliefs, strict=True)
    ]


def _measured(group: Group) -> list[Sighting]:
    """Some of its sightings whose depth is true enough, point by point, to fit to."""
    found = [each for each in group.sightings if each.depth.source == "sensor"]
    return found[:: len(found) // VIEWS_FITTED + 1]


def _bend(aligner: Aligner, views: Sequence[View], shown: Group) -> None:
    """To the points of all the views. Unless a box named the model, a few rivals are tried too."""
    sights = []
    for sighting in _measured(shown):
        view, camera = views[sighting.view], sighting.evidence.scene_from_camera
        maps, pose = aligner.maps(view.frame, view.depth), shown.pose.transformed(camera.inverse())
        sights.append(Sight(aligner.runner.gaze(maps, sighting.query, pose), maps.depth, camera))
    if not sights or not (bender := Bender(shown.pose, shown.spread, sights)).has_enough:
        return
    rivals = (
        []
        if shown.named
        else aligner.retriever.shortlist(shown.category, shown.pose, sights, RIVALS)
    )
    fits = {
        model: bender.bend(surface_of(model)) for model in dict.fromkeys([shown.model, *rivals])
    }
    shown.model = min(fits, key=lambda model: fits[model].misfit)
    shown.pose, shown.shape, _ = fits[shown.model]


def _look_again(
    aligner: Aligner, views: Sequence[View], objects: Sequence[Group], iterations: int
) -> None:
    """Every view refines its objects from their common poses, with their common models."""
    by_view: dict[int, list[tuple[Sighting, Pose]]] = defaultdict(list)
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
    sighting: Sighting,
    shown: Group,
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
