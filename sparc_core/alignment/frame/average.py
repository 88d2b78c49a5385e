"""The `average` step: a few more passes from a finished pose, and their mean.

Each pass samples other pixels. For a box that names no model, each also tries another candidate,
so the same passes retrieve the model.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from sparc_core.alignment.object_view import ObjectView, PoseEstimate
from sparc_core.alignment.runner import Runner, jitters
from sparc_core.cad.model import CadModel
from sparc_core.geometry import Pose


def averaged(
    runner: Runner, views: Sequence[ObjectView], candidates: Sequence[Sequence[CadModel]]
) -> list[tuple[CadModel, PoseEstimate]]:
    """For each view: the candidate that matches best, and its estimate at the mean pose.

    The view's own estimate counts toward the mean pose and the mean score.
    """
    pairs = list(zip(views, candidates, strict=True))
    tried = [replace(view, model=model) for view, models in pairs for model in models]
    if not tried:
        return []
    jitter = np.concatenate([jitters(len(models)) for models in candidates])
    found = iter(runner.updated(tried, [view.estimate.pose for view in tried], jitter))
    results = []
    for view, models in pairs:
        estimates = list(islice(found, len(models)))
        best = int(np.argmax([each.match_logit for each in estimates]))
        every = [view.estimate, *estimates]
        pose = _mean_pose(Pose.stack([each.pose for each in every]))
        score = sum(each.score for each in every) / len(every)
        results.append((models[best], replace(estimates[best], pose=pose, score=score)))
    return results


def _mean_pose(poses: Pose) -> Pose:
    """Of poses whose rotations are close. A quaternion and its negative are one rotation."""
    wxyz = np.sign(poses.wxyz @ poses.wxyz[0]) @ poses.wxyz
    return Pose(poses.center.mean(0), wxyz / np.linalg.norm(wxyz), poses.size.mean(0))
