"""The optimisers that several networks share."""

import torch
from torch import nn

ADAM_BETAS = (0.9, 0.98)
MIN_MUON_SIDE = 32  # a narrower matrix is an input or output layer, where Muon does not help


def muon_and_adamw(
    network: nn.Module, learning_rate: float, weight_decay: float = 0.05, convolutions: bool = False
) -> list[torch.optim.Optimizer]:
    """Muon for the hidden layers' matrices; AdamW, without weight decay, for other parameters.

    With `convolutions`, the hidden layers are those and not the linear ones.
    """
    matrices: list[nn.Parameter] = []
    others: list[nn.Parameter] = []
    for parameter in network.parameters():
        has_shape = parameter.ndim == (4 if convolutions else 2)
        is_hidden = has_shape and min(parameter.flatten(1).shape) >= MIN_MUON_SIDE
        (matrices if is_hidden else others).append(parameter)
    adamw = torch.optim.AdamW(others, learning_rate, ADAM_BETAS, weight_decay=0, fused=True)
    if not convolutions:
        rate = "match_rms_adamw"
        return [torch.optim.Muon(matrices, learning_rate, weight_decay, adjust_lr_fn=rate), adamw]
    from pytorch_optimizer import Muon  # slow to import, but PyTorch's takes no kernels

    group = {"params": matrices, "use_muon": True}
    return [Muon([group], learning_rate, weight_decay=weight_decay, use_adjusted_lr=True), adamw]
