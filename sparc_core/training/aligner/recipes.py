"""How each preset is trained."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from sparc_core.geometry import Array
from sparc_core.model.network import AlignmentNet
from sparc_core.model.poses import Poses
from sparc_core.training.aligner import losses, paper, starts
from sparc_core.training.aligner.augmentation import Augmentation
from sparc_core.training.aligner.examples import Examples
from sparc_core.training.aligner.passes import RandomNumbers, TrainingPass
from sparc_core.training.loop.optimizers import muon_and_adamw
from sparc_core.training.loop.settings import LoopSettings


@dataclass(frozen=True)
class Recipe:
    from_scratch: LoopSettings
    """The defaults for a new network."""
    fine_tuning: LoopSettings
    """The defaults for a run that starts from weights."""
    augmentation: Augmentation
    optimizers: Callable[[AlignmentNet, float], list[torch.optim.Optimizer]]
    """Takes the network and the learning rate."""
    starts: Callable[[AlignmentNet, Tensor, Examples, RandomNumbers], Poses]
    """Gives the first pass's poses. The tensor is the network's image samples."""
    losses: Callable[[TrainingPass, Examples, RandomNumbers], dict[str, Tensor]]
    update_each_pass: bool
    """Whether the optimiser steps after each pass, or once on the mean of a batch's passes."""
    learn_priors: Callable[[AlignmentNet, Array], None] = lambda net, objects: None
    """Stores statistics of the training objects in a new network."""


def _lamb(net: AlignmentNet, learning_rate: float) -> list[torch.optim.Optimizer]:
    from pytorch_optimizer import Lamb  # slow to import

    return [Lamb(net.parameters(), learning_rate)]


RECIPES = {
    "default": Recipe(
        from_scratch=LoopSettings(steps=30_000, batch_size=96, learning_rate=0.002),
        fine_tuning=LoopSettings(steps=400, batch_size=48, learning_rate=0.0003),
        augmentation=Augmentation(),
        optimizers=muon_and_adamw,
        starts=starts.training_starts,
        losses=losses.losses,
        update_each_pass=False,
    ),
    "paper": Recipe(
        from_scratch=LoopSettings(
            steps=40_000, batch_size=80, learning_rate=0.001, schedule="constant"
        ),
        fine_tuning=LoopSettings(steps=400, batch_size=80, learning_rate=0.0003),
        augmentation=Augmentation(
            box_error=0,
            box_error_of_image=0.1,
            mask_share=0,
            other_model_share=0,
            hidden_other_model_share=0,
            unrelated_model_share=0,
            cuboid_share=0,
            turned_model_share=0,
            hidden_turned_model_share=0,
            hidden_class_share=0,
            mirror_share=0,
            size_sigma=0,
            depth_noise=0.2,
            color_jitter=0.2,
        ),
        optimizers=_lamb,
        starts=paper.training_starts,
        losses=paper.losses,
        update_each_pass=True,
        learn_priors=paper.learn_class_sizes,
    ),
}
