"""The `sparc` command. Each command's module is imported only when it runs."""

import logging
import sys
from collections.abc import Sequence

from cyclopts import App

from sparc_core.errors import InputError

COMMANDS = {
    "info": "Describe a data set, a scene or a photo.",
    "align": "Align CAD models to the objects in images.",
    "evaluate": "Score predictions by the ScanNet25k protocol.",
    "export": "Write a project or predictions in another format.",
    "train": "Train or fine-tune SPARC-Net.",
    "train-depth": "Train the depth and normal decoder.",
}

app = App(name="sparc", help="Align CAD models to images.", result_action="return_value")
for name, summary in COMMANDS.items():
    function = name.replace("-", "_")
    app.command(f"sparc_core.cli.{function}:{function}", name=name, help=summary)


def main(arguments: Sequence[str] | None = None) -> None:
    logging.basicConfig(format="sparc: %(message)s")
    try:
        app(arguments)
    except InputError as error:
        sys.exit(f"sparc: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
