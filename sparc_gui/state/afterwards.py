"""What can wait until the photo is on the screen."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal

_PAUSE_MILLISECONDS = 40


class Afterwards(QObject):
    """Makes a round of calls, one for each turn of the event loop, so that input gets between."""

    finished = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.calls: list[Callable[[], object]] = []
        self._made = 0
        self._outdated = False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._go_on)

    @property
    def busy(self) -> bool:
        return self._timer.isActive()

    def ask(self) -> None:
        """For a round soon. One that is under way ends first, so a long drag starves no call."""
        if self.busy:
            self._outdated = self._made > 0
        else:
            self.restart()

    def restart(self) -> None:
        self._made, self._outdated = 0, False
        self._timer.start(_PAUSE_MILLISECONDS)

    def _go_on(self) -> None:
        if self._made < len(self.calls):
            self._made += 1
            self._timer.start(0)
            self.calls[self._made - 1]()
            return
        if self._outdated:
            self.restart()
        self.finished.emit()
