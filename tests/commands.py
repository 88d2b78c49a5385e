"""Running `sparc` as users do."""

import subprocess
import sys

from sparc_core.assets import DEMO_ROOM
from sparc_core.cli import main

ROOM_FRAMES, ROOM_BOXES = DEMO_ROOM / "frames", DEMO_ROOM / "boxes.json"
ROOM_TRUTH = DEMO_ROOM / "full_annotations.json"


def sparc(*arguments):
    main([str(argument) for argument in arguments])


def under_torchrun(*arguments, module="sparc_core"):
    """Two processes that meet on loopback."""
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"]
    meeting = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    command = [sys.executable, *launcher, *meeting, "-m", module, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done
