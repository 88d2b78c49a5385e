"""The default network's losses."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from sparc_core.evaluation.errors import MATCH_LIMITS
from sparc_core.geometry import Symmetry
from sparc_core.model.engine import ROTATIONS
from sparc_core.model.inputs import SOURCES, SURFACE
from sparc_core.model.object_tokens import dot
from sparc_core.model.poses import Poses
from sparc_core.training.aligner.errors import nearest_equivalent, pose_errors
from sparc_core.training.aligner.examples import Examples, shape_distance
from sparc_core.training.aligner.passes import RandomNumbers, TrainingPass


@dataclass(frozen=True)
class LossWeights:
    faces: float = 4
    """The distance of each of the updated box's six faces from the true one."""
    center: float = 1.5
    rotation: float = 1.5
    wrong_heading: float = 0.45
    """Scales those three for a model that faces the wrong way. It still learns to fit the box, so
    that the four rotations' scores are compared on equally good fits."""
    score: float = 0.8
    """Whether the pose given to the network is right, and its model is of the object's class."""
    heading: float = 0.8
    """Which quarter turn would make the model face the right way."""
    match: float = 0.5
    """Whether the model has the object's shape."""
    face_error: float = 0.1
    """The likelihood of the faces' distances, given their predicted errors."""
    scale: float = 3
    """The error in the log of an estimated depth's scale."""
    scale_error: float = 0.1
    """Its likelihood, given its predicted error."""
    on_object: float = 1
    """For each token: whether its image point lies on the object."""
    displacement: float = 1
    """For each token on the object: where in the true box its point lies."""


@dataclass(frozen=True)
class LossConstants:
    """A knee is the error below which `_robust` is about linear."""

    face_knee: float = 0.02
    """Metres."""
    center_knee: float = 0.05
    """Metres."""
    heading_knee: float = 0.05
    """A distance between the rotations' level axes."""
    tilt_knee: float = 0.02
    """A distance between their up axes."""
    min_face_error: float = 0.004
    """Metres added to each face's distance, which keeps the predicted errors above it."""
    displacement_smoothing: float = 1e-4
    """Added under the square root of a displacement's squared error."""
    few_tokens: int = 10
    """Added to the divisor of the mean over tokens, so an example with few counts for less."""


@dataclass(frozen=True)
class Labels:
    """How the targets of the classifying outputs are made."""

    same_heading_cosine: float = 0.99
    score_sharpness: float = 8
    """The score's target falls smoothly through ½ at the benchmark's limits. A target that jumped
    from 1 to 0 there would be mostly noise."""
    same_shape_distance: float = 0.03
    """The match's target is 1 up to this `shape_distance`, and then decays exponentially."""
    match_decay: float = 12
    """Per unit of that distance."""
    surface_slack: float = 0.07
    """A point is on the object if, along each axis, it is within this share of the side plus
    `surface_margin` of the surface. The share allows for the coarse lookup of nearest points."""
    surface_margin: float = 0.03
    """Metres."""
    box_margin: float = 0.035
    """It must also be less than this many metres outside the true box."""
    floor_margin: float = 0.025
    """And this many above the box's underside, which leaves out the floor."""


WEIGHTS, CONSTANTS, LABELS = LossWeights(), LossConstants(), Labels()
MEASURED_SOURCES = [SOURCES.index("sensor"), SOURCES.index("sparse")]


def losses(step: TrainingPass, examples: Examples, random: RandomNumbers) -> dict[str, Tensor]:
    """Weighted, and averaged over the batch."""
    poses, update, auxiliary = step.poses, step.output.update, step.output.auxiliary
    assert auxiliary
    batch, symmetry = examples.batch, examples.symmetry
    # The target is the true box at the nearest quarter turn, whichever way the object faces.
    target, angle = nearest_equivalent(poses, examples.truth, symmetry.clamp(min=ROTATIONS))
    turned = angle[:, None] + torch.arange(ROTATIONS, device=angle.device) * math.pi / 2
    is_right_turn = (turned * symmetry[:, None]).cos() > LABELS.same_heading_cosine  # (B, 4)
    is_right_turn |= symmetry[:, None] == Symmetry.ROUND
    faces_right_way = is_right_turn[:, 0]
    weight = torch.where(faces_right_way, 1.0, WEIGHTS.wrong_heading)

    offset = ((poses.center + update.shift - target.center)[:, None] @ poses.rotation)[:, 0]
    excess = (poses.size + update.growth - target.size) / 2
    faces = torch.cat([offset - excess, offset + excess], 1).abs()  # (B, 6) metres
    axes = poses.rotation @ update.turn - target.rotation
    tilt = axes[:, :, 1].norm(dim=1)
    heading = axes[:, :, ::2].flatten(1).norm(dim=1) * (symmetry != Symmetry.ROUND)
    rotation = _robust(heading, CONSTANTS.heading_knee) + _robust(tilt, CONSTANTS.tilt_knee)
    face_nll = _laplace_nll(faces.detach() + CONSTANTS.min_face_error, auxiliary.log_face_error)

    worst_error = (pose_errors(poses, examples) / poses.size.new_tensor(MATCH_LIMITS)).amax(1)
    is_right = (-LABELS.score_sharpness * worst_error.log()).sigmoid() * examples.is_related
    distance = shape_distance(batch.shapes, batch.shape, examples.true_shape)
    is_match = (-LABELS.match_decay * (distance - LABELS.same_shape_distance)).exp().clamp(max=1)

    is_unanchored = batch.source == SOURCES.index("estimate")
    scale_error = (auxiliary.log_scale - examples.log_scale).abs()
    scale_nll = _laplace_nll(scale_error.detach(), auxiliary.log_scale_error)
    heading_loss = cross_entropy(auxiliary.heading_logits, is_right_turn).mean(1)
    per_example = {
        "faces": WEIGHTS.faces * weight * _robust(faces, CONSTANTS.face_knee).mean(1),
        "center": WEIGHTS.center * weight * _robust(offset.norm(dim=1), CONSTANTS.center_knee),
        "rotation": WEIGHTS.rotation * weight * rotation,
        "score": WEIGHTS.score * cross_entropy(step.output.score, is_right),
        "heading": WEIGHTS.heading * examples.is_related * heading_loss,
        "match": WEIGHTS.match * faces_right_way * cross_entropy(auxiliary.match_logit, is_match),
        "face_error": WEIGHTS.face_error * face_nll.mean(1),
        "scale": is_unanchored * (WEIGHTS.scale * scale_error + WEIGHTS.scale_error * scale_nll),
        **_token_losses(step, examples, target),
    }
    return {name: values.mean() for name, values in per_example.items()}


def cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """For each element. Targets are booleans or probabilities."""
    return binary_cross_entropy_with_logits(logits, targets.float(), reduction="none")


def _robust(error: Tensor, knee: float) -> Tensor:
    """Steepest near zero, so that improving a nearly right pose counts for most."""
    return (error + knee).sqrt() - math.sqrt(knee)


def _laplace_nll(error: Tensor, log_expected_error: Tensor) -> Tensor:
    return error * (-log_expected_error).exp() + log_expected_error


def _token_losses(step: TrainingPass, examples: Examples, target: Poses) -> dict[str, Tensor]:
    """(B,) each. With a target at every token, training is far faster than with poses alone."""
    points, auxiliary, batch = step.tokens.image_points, step.output.auxiliary, examples.batch
    assert auxiliary
    unit, size = examples.truth.to_unit(points), examples.truth.size[..., None]
    gap = (batch.shapes.closest(examples.true_shape, unit)[:, SURFACE["point"]] - unit).abs()
    near_surface = ((gap - LABELS.surface_slack).clamp(0) * size).amax(1) < LABELS.surface_margin
    in_box = ((unit.abs() - 0.5) * size).amax(1) < LABELS.box_margin
    above_floor = (unit[:, 1] + 0.5) * size[:, 1] > LABELS.floor_margin
    on_object = near_surface & in_box & above_floor
    # Estimated depth is too far from the true surface for these labels.
    is_measured = torch.isin(batch.source, batch.source.new_tensor(MEASURED_SOURCES))
    labelled = (points[:, 2] > 0) & is_measured[:, None]

    true_displacement = (target.to_unit(points) - step.poses.to_unit(points)).clamp(-1, 1)
    miss = auxiliary.displacement.mT - true_displacement
    distance = (dot(miss, miss)[:, 0] + CONSTANTS.displacement_smoothing).sqrt()
    counted = on_object & labelled
    displacement = (distance * counted).sum(1) / (counted.sum(1) + CONSTANTS.few_tokens)
    classification = (cross_entropy(auxiliary.on_object, on_object) * labelled).mean(1)
    return {
        "on_object": WEIGHTS.on_object * classification,
        "displacement": WEIGHTS.displacement * displacement,
    }
