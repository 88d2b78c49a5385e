"""What a detector's weights file says of its network. Importing this needs no PyTorch."""

from dataclasses import dataclass
from pathlib import Path

from sparc_core.assets import DETECTOR_WEIGHTS
from sparc_core.cad.classes import CATEGORIES
from sparc_core.perception.encoder_config import EncoderConfig
from sparc_core.weights_file import Weights, read_weights

BUILTIN, GRAPH, FORMAT = "builtin", "detector", "sparc-detector"

# The network's labels: walls, floors and ceilings; things of no class; then the classes.
BACKGROUND, CLUTTER, FIRST_CLASS = range(3)


@dataclass(frozen=True)
class DetectorConfig(EncoderConfig):
    classes: tuple[str, ...] = CATEGORIES
    """What it was trained to find, in the order of its labels."""

    @property
    def labels(self) -> int:
        return FIRST_CLASS + len(self.classes)


def read_detector_weights(name: str) -> Weights:
    """`name` is "builtin", or a file."""
    path = DETECTOR_WEIGHTS if name == BUILTIN else Path(name)
    return read_weights(path, FORMAT, "weights from `sparc train-detector`")
