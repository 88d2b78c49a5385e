"""What the refinement loop and the trainer ask of any alignment network."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, NamedTuple

import torch
from msgspec import Meta
from torch import Tensor, nn

from sparc_core.cad.surface import SURFACE_POINTS
from sparc_core.model.inputs import Batch
from sparc_core.model.poses import Poses, Update

ROTATIONS = 4
# Limits for a network's sizes, which come from users' files.
Side = Annotated[int, Meta(ge=8, le=4096)]
CadCount = Annotated[int, Meta(ge=1, le=SURFACE_POINTS)]
Count = Annotated[int, Meta(ge=1, le=50_000)]
CountOrNone = Annotated[int, Meta(ge=0, le=50_000)]
Width = Annotated[int, Meta(ge=1, le=4096)]


class Tokens(NamedTuple):
    features: Tensor  # (B, C, N)
    context: Tensor  # (B, G)
    image_points: Tensor  # (B, 3, N) in the camera's frame; zero where the depth is unknown
    cad_points: Tensor  # (B, 3, M)


class Insight(NamedTuple):
    """What the default network tells besides the update."""

    turns: Tensor  # (B, 4) logits: turning by so many quarters gives the true heading
    match: Tensor  # (B,) logit: how like the object the CAD model is
    face_spread: Tensor  # (B, 6) log error, in metres, of the updated box's −xyz and +xyz faces
    scale: Tensor  # (B, 2) log of what estimated depth should be multiplied by, and its log error
    belongs: Tensor  # (B, N) logits: this image point lies on the object
    drift: Tensor  # (B, N, 3) its true object coordinates, less its present ones


class Output(NamedTuple):
    update: Update
    score: Tensor  # (B,) logit
    insight: Insight | None = None


class AlignmentNet(nn.Module, ABC):
    """A tokeniser with its network."""

    preset: ClassVar[str]
    uses_color: ClassVar[bool]
    has_insight: ClassVar[bool]  # and so its score is of the whole pose, not only the heading
    config: Any  # a struct with `image_size`, stored with the weights
    token_count: int
    calibration: Tensor

    def __init__(self) -> None:
        super().__init__()
        # The slope and offset that validation finds for the score's logit.
        self.register_buffer("calibration", torch.tensor([1.0, 0.0]))

    def chance(self, score: Tensor) -> Tensor:
        """How often a score like this turned out right, on examples that were held back."""
        return (score * self.calibration[0] + self.calibration[1]).sigmoid()

    @abstractmethod
    def sample(self, batch: Batch, jitter: Tensor | None = None) -> Tensor:
        """The (B, C, N) image samples that hold for every pose. Training gives (B, 3) jitter."""

    @abstractmethod
    def start(self, batch: Batch, samples: Tensor) -> Poses:
        """The first of each box's four starting poses."""

    @abstractmethod
    def tokenise(self, batch: Batch, samples: Tensor, poses: Poses) -> Tokens: ...

    @abstractmethod
    def forward(self, tokens: Tokens, poses: Poses) -> Output: ...

    def use_half_precision(self) -> None:
        """For inference: keep in bfloat16 the layers that can do without more."""

    @abstractmethod
    def merit(self, outputs: Sequence[Output]) -> Tensor:
        """(B,) from the output at each step: of an object's four tracks, the highest wins."""


def scatter(count: int) -> Tensor:
    """(2, count) points that cover the unit square evenly, as does any first part of them."""
    plastic = 1.324717957244746
    steps = torch.tensor([[1 / plastic], [1 / plastic**2]], dtype=torch.float64)
    return ((0.5 + steps * torch.arange(count)) % 1).float()


def spread_over(box: Tensor, pattern: Tensor, jitter: Tensor | None) -> Tensor:
    """A pattern of the unit square, as (B, 2, N) pixels of each (2, 2) box."""
    shares = pattern if jitter is None else (pattern + jitter[:, :2, None]) % 1
    return torch.lerp(box[..., :1], box[..., 1:], shares)
