"""Training the depth and normal decoder, from a configuration to weights."""

from pathlib import Path

from sparc_core.perception.depth.config import DepthConfig
from sparc_core.perception.depth.network import Decoder, load_decoder
from sparc_core.perception.depth.source import weights_path
from sparc_core.training.depth.config import DepthRunConfig
from sparc_core.training.depth.data import DepthData, RoomSource, ScanSource
from sparc_core.training.depth.task import DepthTask
from sparc_core.training.loop.log import RunSummary
from sparc_core.training.loop.settings import LoopSettings
from sparc_core.training.loop.trainer import train

FROM_SCRATCH = LoopSettings(steps=8000, batch_size=8, learning_rate=0.002)
FINE_TUNING = LoopSettings(steps=8000, batch_size=8, learning_rate=0.0005)
EPOCHS = 10  # unless `frames` is given, there are enough frames to draw each about this often
MIN_VALIDATION_FRAMES, MAX_VALIDATION_FRAMES = 2, 200
TRAINING_PER_VALIDATION_FRAME = 10


def train_decoder(config: DepthRunConfig, run: Path, resume: bool = False) -> RunSummary | None:
    """`sparc train-depth`. Under `torchrun`, only the first process returns an outcome."""
    start = load_decoder(weights_path(config.start_from)) if config.start_from else None
    loop = config.loop(FINE_TUNING if start else FROM_SCRATCH)
    source = (
        ScanSource(config.data, config.data_options())
        if config.data
        else RoomSource(config.furniture, config.seed)
    )
    frames = config.frames or 1 + loop.steps * loop.batch_size // EPOCHS

    def make_task() -> DepthTask:
        decoder = start or Decoder(DepthConfig.on(config.encoder))
        data = DepthData(config.cache or run / "cache", source, decoder.config, loop)
        training = data.encoded(held_back=False, limit=frames)
        wanted = MIN_VALIDATION_FRAMES + frames // TRAINING_PER_VALIDATION_FRAME
        validation = data.encoded(held_back=True, limit=min(wanted, MAX_VALIDATION_FRAMES))
        record = config.shareable() | vars(loop) | {"frames": len(training)}
        return DepthTask(decoder, training, validation, record)

    return train(make_task, run, config, loop, resume)
