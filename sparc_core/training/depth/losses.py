"""The depth decoder's losses, and the usual measures of depth and normal errors."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from sparc_core.perception.depth.network import Prediction

MIN_DEPTH = 0.01  # metres; keeps the log of an unknown depth finite
COARSE_STRIDE = 4  # pixels between the samples of the second, coarser gradient loss
FEW_PIXELS = 100  # added to the divisor of a mean, so that an image with fewer counts for less
DELTA_RATIO = 1.25  # `delta1` counts depths within this factor of the truth; `delta2`, its square
ANGLE_LIMITS = (11.25, 22.5, 30)  # degrees
_MAX_COSINE = 1 - 1e-6  # the gradient of acos is infinite at ±1


@dataclass(frozen=True)
class DepthLossWeights:
    """A photo shows a room's shape much better than its scale, so the two have separate losses."""

    depth: float = 6.0
    """The likelihood of each pixel's log-depth, once the image's scale error is removed."""
    scale: float = 1.0
    """The image's mean error in log-depth."""
    furniture: float = 4.0
    """The error in log-depth on furniture, scale included: that is what alignment depends on."""
    slopes: float = 4.0
    """The error in log-depth's gradient, which sharpens edges and flattens planes."""
    normals: float = 0.6
    """The likelihood of each pixel's normal."""
    up: float = 2.0
    """The distance between the predicted and the true up vector."""


WEIGHTS = DepthLossWeights()


def gaussian_nll(error: Tensor, sigma: Tensor) -> Tensor:
    return 0.5 * (error / sigma) ** 2 + sigma.log() + 0.5 * math.log(math.tau)


def angular_vmf_nll(angle: Tensor, kappa: Tensor) -> Tensor:
    """For the density (κ² + 1) exp(−κ·angle) / 2π(1 + exp(−κπ)) on the sphere."""
    normaliser = functional.softplus(-kappa * math.pi) - torch.log1p(kappa**2) + math.log(math.tau)
    return kappa * angle + normaliser


def depth_losses(
    predicted: Prediction, metres: Tensor, normals: Tensor, up: Tensor, furniture: Tensor
) -> dict[str, Tensor]:
    """The targets are (B, H, W), (B, H, W, 3), (B, 3) and (B, H, W); zero where unknown."""
    known, error = metres > 0, predicted.log_depth - metres.clamp(min=MIN_DEPTH).log()
    scale = (error * known).sum((1, 2)) / known.sum((1, 2)).clamp(min=1)
    # A plain likelihood lets the network ignore hard pixels, which are mostly on furniture, by
    # predicting a large sigma there. Weighting each pixel by its own detached sigma (β-NLL)
    # prevents that, and does not change which sigma is best.
    sigma, normal_sigma = predicted.sigma, (predicted.kappa + 1) ** -0.5
    depth_nll = gaussian_nll(error - scale[:, None, None], sigma) * sigma.detach()
    angle = _angle(predicted.normals, normals.permute(0, 3, 1, 2))
    normal_nll = angular_vmf_nll(angle, predicted.kappa) * normal_sigma.detach()
    coarse = (..., slice(None, None, COARSE_STRIDE), slice(None, None, COARSE_STRIDE))
    slopes = _slope_error(error, known) + _slope_error(error[coarse], known[coarse])
    counted = furniture * known
    on_furniture = (error.abs() * counted).sum((1, 2)) / (counted.sum((1, 2)) + FEW_PIXELS)
    return {
        "depth": WEIGHTS.depth * _mean(depth_nll, known),
        "scale": WEIGHTS.scale * scale.abs().mean(),
        "furniture": WEIGHTS.furniture * on_furniture.mean(),
        "slopes": WEIGHTS.slopes * slopes,
        "normals": WEIGHTS.normals * _mean(normal_nll, normals.any(3)),
        "up": WEIGHTS.up * _mean((predicted.up - up).norm(dim=1), up.any(1)),
    }


def depth_metrics(metres: Tensor, truth: Tensor) -> dict[str, float]:
    """For one image. `shape_abs_rel` is `abs_rel` after scaling by the median ratio."""
    predicted, truth = metres[truth > 0], truth[truth > 0]
    ratio = predicted / truth
    factor = torch.maximum(ratio, 1 / ratio)
    measures = {
        "abs_rel": (ratio - 1).abs().mean(),
        "shape_abs_rel": (ratio / ratio.median() - 1).abs().mean(),
        "sq_rel": ((predicted - truth) ** 2 / truth).mean(),
        "rmse": ((predicted - truth) ** 2).mean().sqrt(),
        "rmse_log": (ratio.log() ** 2).mean().sqrt(),
        **{f"delta{power}": (factor < DELTA_RATIO**power).float().mean() for power in (1, 2, 3)},
    }
    return {name: float(value) for name, value in measures.items()}


def normal_metrics(normals: Tensor, truth: Tensor) -> dict[str, float]:
    """For one image, from (H, W, 3) maps; in degrees."""
    known = truth.any(2)
    degrees = _angle(normals[known], truth[known]).rad2deg()
    measures = {
        "angle_mean": degrees.mean(),
        "angle_median": degrees.median(),
        "angle_rmse": (degrees**2).mean().sqrt(),
        **{f"within_{limit}": (degrees < limit).float().mean() for limit in ANGLE_LIMITS},
    }
    return {name: float(value) for name, value in measures.items()}


def _angle(a: Tensor, b: Tensor) -> Tensor:
    """Between unit vectors that lie along the second axis."""
    return (a * b).sum(1).clamp(-_MAX_COSINE, _MAX_COSINE).acos()


def _mean(values: Tensor, known: Tensor) -> Tensor:
    return (values * known).sum() / known.sum().clamp(min=1)


def _slope_error(error: Tensor, known: Tensor) -> Tensor:
    down = _mean(error.diff(dim=1).abs(), known[:, 1:] & known[:, :-1])
    across = _mean(error.diff(dim=2).abs(), known[:, :, 1:] & known[:, :, :-1])
    return (down + across) / 2
