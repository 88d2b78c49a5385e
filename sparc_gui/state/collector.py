"""Garbage collection, on the UI thread alone.

Python collects on whichever thread allocates, even one that is loading a library and so holds the
system loader's lock. If it gives up the GIL there to another that imports, both wait for ever.
"""

import gc
import sys

from PySide6.QtCore import QObject, QTimer

_MILLISECONDS = 100
_MANY_MODULES = 50


class Collector(QObject):
    """Takes the place of automatic collection until it is stopped."""

    def __init__(self) -> None:
        super().__init__()
        self._modules = 0
        self._timer = QTimer(self, interval=_MILLISECONDS)
        self._timer.timeout.connect(self._collect)
        self._timer.start()
        gc.disable()

    def stop(self) -> None:
        self._timer.stop()
        gc.enable()

    def spare_what_exists(self) -> None:
        """Walking a large project, or PyTorch's and VTK's modules, would stall the window."""
        self._modules = len(sys.modules)
        gc.freeze()

    def _collect(self) -> None:
        if len(sys.modules) > self._modules + _MANY_MODULES:
            self.spare_what_exists()
        counts, limits = gc.get_count(), gc.get_threshold()
        if counts[0] > limits[0]:
            gc.collect(max(age for age in range(3) if counts[age] > limits[age]))
