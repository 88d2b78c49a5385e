"""The `sparc-gui` command. Qt is imported only once the arguments are understood."""

import builtins
import importlib
import logging
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from sparc_core.errors import InputError
from sparc_core.options import DataOptions
from sparc_gui import MISSING_LIBRARIES

app = App(name="sparc-gui", result_action="return_value")


@app.default
def sparc_gui(
    path: Path | None = None,
    /,
    *,
    project: Path | None = None,
    predictions: Annotated[tuple[Path, ...], Parameter(negative="")] = (),
    options: Annotated[DataOptions | None, Parameter(name="*")] = None,
    screenshot: Path | None = None,
) -> int:
    """Inspect, correct and export CAD alignments.

    Parameters
    ----------
    path
        A data set, a scene, a .sens file, a photo, a folder of photos, or a project.
        Default: the built-in room.
    project
        The project file to open, or to create. Default: one in your user data folder.
    predictions
        Anyone's predictions, to draw beside ours. May be given several times.
    screenshot
        Save a picture of the window once it is ready, and exit.
    """
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"} & {
        *os.environ
    }:
        raise InputError("there is no display. On a server, use `xvfb-run sparc-gui`, or `sparc`")
    try:
        importlib.import_module("PySide6.QtOpenGL")
    except ImportError as error:
        raise InputError(f"{error}. {MISSING_LIBRARIES}") from error
    # PySide hooks `import` for a feature that we do not use, which slows PyTorch's by a sixth.
    builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)
    from sparc_gui.application import run

    return run(path, project, predictions, options, screenshot)


def main(arguments: Sequence[str] | None = None) -> None:
    logging.basicConfig(format="sparc-gui: %(message)s")
    try:
        status = app(arguments)
    except InputError as error:
        sys.exit(f"sparc-gui: {error}")
    if status:
        sys.exit(status)
