"""Stepping and playing through the timeline."""

from PySide6.QtCore import QTimer

from sparc_core.alignment.trace import Alignment, Step
from sparc_gui.state.session import Session

STEP_MILLISECONDS = 550


class Playback:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._timer = QTimer(session, interval=STEP_MILLISECONDS)
        self._timer.timeout.connect(self._advance)

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    def steps(self) -> list[Step]:
        """The selected object's or, with nothing selected, the longest list in the frame."""
        session, view = self._session, self._session.view
        if view is None:
            return []
        items = [session.selected] if session.selected else session.visible(view)
        return max((session.timeline.steps(item, view) for item in items), key=len, default=[])

    def alignment(self) -> Alignment | None:
        session = self._session
        item, view = session.selected, session.view
        return session.timeline.alignment(item, view) if item and view else None

    @property
    def position(self) -> int:
        """An index into `steps`; one past them is the pose that the project holds."""
        index, count = self._session.timeline.index, len(self.steps())
        return count if index is None else min(index, count)

    def go(self, position: int) -> None:
        timeline = self._session.timeline
        timeline.index = max(position, 0) if max(position, 0) < len(self.steps()) else None
        self._session.changed.emit()

    def step(self, offset: int) -> None:
        self._timer.stop()
        self.go(self.position + offset)

    def choose_track(self, track: int) -> None:
        """Show where one of the starting rotations ended."""
        if (alignment := self.alignment()) and track < len(alignment.tracks):
            self._timer.stop()
            self._session.timeline.track = track
            self.go(len(alignment.tracks[track]) - 1)

    def toggle(self) -> None:
        if self.playing:
            self.step(0)
        else:
            self._timer.start()
            self.go(self._session.timeline.index or 0)

    def _advance(self) -> None:
        if self.position + 1 >= len(self.steps()):
            self._timer.stop()
        self.go(self.position + 1)
