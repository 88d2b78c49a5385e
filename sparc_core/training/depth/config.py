"""The options of `sparc train-depth`. Importing this needs no PyTorch."""

from pathlib import Path

from pydantic import Field

from sparc_core.perception.encoder_config import EncoderSize
from sparc_core.training.loop.capture import CaptureRunConfig


class DepthRunConfig(CaptureRunConfig):
    data: Path | None = None
    """Captures with depth; a tenth of the rooms is held back. Default: synthetic rooms."""
    frames: int | None = Field(default=None, ge=1, le=10**7)
    """The most frames to train on, at 1.5 MB of disk each. Default: steps × batch size / 10."""
    furniture: Path | None = None
    """Artists' models at their real size (.sh3f), to furnish synthetic rooms with."""
    encoder: EncoderSize = "base"
    """The size of DINOv2 for a new network. small is three times as fast, and less accurate."""
    start_from: str | None = None
    """Weights to fine-tune: a file, or `builtin`."""
    cache: Path | None = None
    """A folder for encoded frames, which later runs reuse. Default: in the run's folder."""
