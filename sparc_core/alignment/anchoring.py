"""The one scale of a frame's estimated depth, from what the network makes of its objects."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sparc_core.alignment.belief import Belief
from sparc_core.datasets.frame import DepthMap

# How far off, as a log, an estimator's own scale usually is.
ESTIMATOR_SPREAD = 0.25


def anchored(depth: DepthMap, beliefs: Sequence[Belief]) -> DepthMap:
    """Each object votes from its size, the floor and the camera's height, by how sure it is."""
    votes, spreads = np.array([(0, ESTIMATOR_SPREAD), *(belief.scale for belief in beliefs)]).T
    scale = np.float32(np.exp(np.average(votes, weights=spreads**-2)))
    uncertainty = None if depth.uncertainty is None else depth.uncertainty * scale
    return replace(depth, metres=depth.metres * scale, uncertainty=uncertainty, source="anchored")
