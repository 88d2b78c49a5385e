"""What the window tells the user: the banner above the photo, and the status bar."""

from collections.abc import Mapping

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QProgressBar,
    QPushButton,
    QStatusBar,
)

from sparc_gui import theme
from sparc_gui.panels.depth import depth_text
from sparc_gui.panels.widgets import button, close_button, keyless, label, tooltip
from sparc_gui.state.session import Notice
from sparc_gui.state.workbench import Workbench

_MESSAGE_MILLISECONDS = 6000


class Banner(QFrame):
    """Shows the latest notice until it is closed; then the one before it."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.notices: list[Notice] = []
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.remedy = keyless(QPushButton())
        self.remedy.clicked.connect(self._run)
        self.dismiss = close_button("Close", lambda: self.withdraw(self.notices[-1].text))
        layout = QHBoxLayout(self)
        layout.setContentsMargins(14, 5, 5, 5)
        layout.addWidget(self.text, 1)
        layout.addWidget(self.remedy)
        layout.addWidget(self.dismiss)
        self.hide()

    def add(self, notice: Notice) -> None:
        self.notices = [*(each for each in self.notices[-9:] if each.text != notice.text), notice]
        self._follow()

    def withdraw(self, text: str | None = None) -> None:
        """One notice, or all."""
        self.notices = [each for each in self.notices if text not in (None, each.text)]
        self._follow()

    def _run(self) -> None:
        notice = self.notices[-1]
        self.withdraw(notice.text)
        if notice.run:
            notice.run()

    def _follow(self) -> None:
        self.setVisible(bool(self.notices))
        for notice in self.notices[-1:]:
            self.text.setText(notice.text)
            self.remedy.setText(notice.remedy or "")
            self.remedy.setVisible(notice.remedy is not None)


class StatusBar(QStatusBar):
    def __init__(self, bench: Workbench, actions: Mapping[str, QAction]) -> None:
        super().__init__(sizeGripEnabled=False)
        self._bench, session = bench, bench.session
        self.activity, self.frame, self.saved = (label(muted=True) for _ in range(3))
        self.progress = QProgressBar(textVisible=False)
        self.progress.setFixedSize(140, 10)
        self.cancel = button(actions["stop"])
        self.cancel.setFixedHeight(20)
        for widget in (self.activity, self.progress, self.cancel, self.frame, self.saved):
            widget.setContentsMargins(6, 0, 6, 0)
            self.addPermanentWidget(widget)
        self.saved.setMinimumWidth(90)
        self._view: object = None
        # Most work is over before it would be worth a word.
        self._pause = QTimer(self, singleShot=True, interval=120)
        self._pause.timeout.connect(self._follow_work)
        session.thinker.busy_changed.connect(lambda: self._pause.isActive() or self._pause.start())
        session.said.connect(lambda text: self.showMessage(text, _MESSAGE_MILLISECONDS))
        session.changed.connect(self._follow_frame)
        session.saved.connect(self._follow_file)
        self._follow_work()

    def _follow_work(self) -> None:
        progress = self._bench.scene_aligner.progress
        self.progress.setVisible(progress is not None)
        self.cancel.setVisible(progress is not None)
        if progress:
            number = progress.scenes.index(progress.scene) + 1 if progress.scene else 1
            of = f" ({number} of {len(progress.scenes)})" * (len(progress.scenes) > 1)
            self.activity.setText(f"Aligning {progress.scene}{of}")
            self.progress.setRange(0, progress.total + 1)
            self.progress.setValue(progress.done)
        else:
            self.activity.setText("Working…" * self._bench.session.thinker.busy)

    def _follow_frame(self) -> None:
        view = self._bench.session.view
        if view is not self._view:
            self._view = view
            guessed = view and getattr(view.frame, "intrinsics_source", "") == "guess"
            parts = [view.name[-60:], depth_text(view)] if view else []
            self.frame.setText("   ·   ".join(parts + ["Focal length guessed"] * bool(guessed)))

    def _follow_file(self) -> None:
        session = self._bench.session
        file = session.workspace.file if session.is_open else None
        failed = file is not None and file.error is not None
        text = (
            "" if file is None else "Not saved" if failed else "Saved" if file.saved else "Saving…"
        )
        if text != self.saved.text():
            self.saved.setText(text)
            self.saved.setStyleSheet(f"color: {theme.BAD.name()}; font-weight: bold" * failed)
        self.saved.setToolTip(tooltip(file.error or str(file.path)) if file else "")
