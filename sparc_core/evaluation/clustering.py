"""From many sightings to one of each object: the protocol's suppression and count limit."""

from collections.abc import Mapping

import numpy as np

from sparc_core.evaluation.errors import Errors, may_be_within, pair_errors
from sparc_core.evaluation.table import ObjectTable
from sparc_core.geometry import Array

CLUSTER_LIMITS = Errors(0.4, 60.0, 0.6)


def survivors(table: ObjectTable, limits: Mapping[tuple[str, str], int] | None = None) -> Array:
    """The rows that are kept, best score first; ties keep their order.

    Going down each scene's objects of a class, one is dropped if it is near one that was kept.
    `limits` says how many of each scene and class to keep. All of these lists advance together,
    so the work takes as many rounds as the longest has survivors.
    """
    numbers = {kind: number for number, kind in enumerate(dict.fromkeys(table.kinds))}
    kinds = np.array([numbers[kind] for kind in table.kinds], int)
    room = np.array([len(table) if limits is None else limits.get(kind, 0) for kind in numbers])
    waiting = np.lexsort((-table.scores, kinds))
    kept = np.zeros(len(table), bool)
    while len(waiting := waiting[room[kinds[waiting]] > 0]):
        leads = np.diff(kinds[waiting], prepend=-1) != 0
        leaders = waiting[leads]
        kept[leaders] = True
        room[kinds[leaders]] -= 1
        rivals, waiting = leaders[np.cumsum(leads) - 1][~leads], waiting[~leads]
        near = np.flatnonzero(
            may_be_within(CLUSTER_LIMITS.translation, table, rivals, table, waiting)
        )
        rivals = rivals[near]
        # The original scale error, kept over candidate, even in the corrected protocol.
        errors = pair_errors(table, rivals, table, waiting[near], table.fold[rivals], "original")
        waiting = np.delete(waiting, near[errors.within(CLUSTER_LIMITS)])
    rows = np.flatnonzero(kept)
    return rows[np.argsort(-table.scores[rows], kind="stable")]
