"""Bringing the default network's weights up to the present format. Each step changes its arrays.

A newer input gets weights of zero, so the network ignores it and gives the results that it gave.
"""

import numpy as np

from sparc_core.model.inputs import Arrays
from sparc_core.model.priors import PRIOR

_MASK_CHANNELS = 2  # the last of a token's


def _add_priors(arrays: Arrays) -> None:
    arrays["embed_priors.weight"] = np.zeros((arrays["embed.0.bias"].size, PRIOR.width), np.float32)


def _add_mask(arrays: Arrays) -> None:
    heads = len(arrays["glance.attention.weight"])
    # Each head pools a token's channels, so two of these layers read them once for each head.
    readers = {
        "glance.first.weight": 1,
        "glance.gather.weight": heads,
        "study.gather.weight": heads,
    }
    for name, copies in readers.items():
        rows = len(arrays[name])
        padding = (0, 0), (0, 0), (0, _MASK_CHANNELS)
        arrays[name] = np.pad(arrays[name].reshape(rows, copies, -1), padding).reshape(rows, -1)


MIGRATIONS = (_add_priors, _add_mask)
"""From version 1 to 2, and from 2 to 3."""
