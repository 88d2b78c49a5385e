"""How each preset is trained."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from sparc_core.model.network import AlignmentNet
from sparc_core.model.poses import Poses
from sparc_core.model.refinement import Pass
from sparc_core.training import objective
from sparc_core.training.examples import Augmentation, Dice, Examples
from sparc_core.training.settings import LoopSettings


@dataclass(frozen=True)
class Recipe:
    loop: LoopSettings
    fine_tuning: LoopSettings
    faults: Augmentation
    optimizers: Callable[[AlignmentNet, float], list[torch.optim.Optimizer]]
    starts: Callable[[AlignmentNet, Tensor, Examples, Dice], Poses]
    losses: Callable[[Pass, Examples, Dice], dict[str, Tensor]]
    update_each_pass: bool


def _muon_and_adamw(net: AlignmentNet, rate: float) -> list[torch.optim.Optimizer]:
    """Muon takes the hidden layers' matrices, and AdamW the rest."""
    hidden = {p for p in net.parameters() if p.ndim == 2 and min(p.shape) >= 32}
    matrices, rest = (
        [p for p in net.parameters() if (p in hidden) == way] for way in (True, False)
    )
    return [
        torch.optim.Muon(matrices, rate, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, rate, betas=(0.9, 0.98), weight_decay=0, fused=True),
    ]


RECIPES = {
    "default": Recipe(
        LoopSettings(steps=30_000, batch_size=96, learning_rate=0.002),
        LoopSettings(steps=400, batch_size=48, learning_rate=0.0003),
        Augmentation(),
        _muon_and_adamw,
        objective.training_starts,
        objective.losses,
        update_each_pass=False,
    ),
}
