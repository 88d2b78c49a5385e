"""The options of `sparc train-detector`. Importing this needs no PyTorch."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from sparc_core.training.loop.settings import RunConfig


class _Options(BaseModel):
    model_config = ConfigDict(
        extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False, frozen=True
    )


class DetectorLossWeights(_Options):
    probe: float = Field(default=0.5, ge=0)
    """Cross-entropy of the linear probe on each patch."""
    label: float = Field(default=1.0, ge=0)
    """Cross-entropy of each cell's and each object's label."""
    box: float = Field(default=2.0, ge=0)
    """Generalised IoU of the 2D boxes."""
    box_3d: float = Field(default=1.0, ge=0)
    """Generalised IoU of the 3D boxes."""
    heading: float = Field(default=0.2, ge=0)
    """The absolute error of the 3D boxes' headings."""
    mask: float = Field(default=1.5, ge=0)
    """Dice loss and cross-entropy of the masks."""
    quality: float = Field(default=1.0, ge=0)
    """Cross-entropy of the predicted overlaps with the truth."""


class DetectorAugmentation(_Options):
    without_depth: float = Field(default=0.25, ge=0, le=1)
    """The share of examples that lose their depth, so that the network also serves photos."""
    without_floor: float = Field(default=0.15, ge=0, le=1)
    """The share of examples that are not told the floor's height."""
    scale: float = Field(default=0.06, ge=0, le=1)
    """The standard deviation of the log of a factor on all lengths."""
    dropped_channels: float = Field(default=0.15, ge=0, lt=1)
    """The share of the encoder's channels that are zeroed in each example."""
    dropped_patches: float = Field(default=0.1, ge=0, lt=1)
    """The share of patches whose features are replaced by the image's mean."""
    feature_shift: float = Field(default=0.3, ge=0)
    """A random offset of each channel in each example, in its standard deviations."""
    style_mixing: float = Field(default=0.5, ge=0)
    """How far an example's mean feature may move toward another example's."""


class DetectorRunConfig(RunConfig):
    data: Path | None = None
    """A project whose reviewed objects to learn, beside synthetic rooms. Default: rooms alone."""
    reviewed_share: float = Field(default=0.5, gt=0, le=1)
    """With `data`, the share of batches that come from it."""
    frames: int | None = Field(default=None, ge=1, le=10**7)
    """Synthetic frames to train on, at 1.1 MB of disk each. Default: steps × batch size / 10."""
    furniture: Path | None = None
    """Artists' models at their real size (.sh3f), to furnish synthetic rooms with."""
    start_from: str | None = None
    """Weights to fine-tune: a file, or `builtin`."""
    cache: Path | None = None
    """A folder for encoded frames, which later runs reuse. Default: in the run's folder."""
    losses: DetectorLossWeights = DetectorLossWeights()
    augmentation: DetectorAugmentation = DetectorAugmentation()
