"""The toolbar: the commands that are used most, and how the models are drawn."""

from collections.abc import Mapping

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSizePolicy, QToolBar, QToolButton, QWidget

from sparc_gui.panels.widgets import choice, slider
from sparc_gui.state.look import Backdrop, Style
from sparc_gui.state.workbench import Workbench

_GROUPS = (
    ("open-folder", "save"),
    ("undo", "redo"),
    ("previous", "next", "best-frame", "second"),
    ("box", "pairs", "measure"),
    ("align-all", "accept-all"),
)
_WITH_TEXT = ("box", "align-all", "accept-all")
_LAYERS = ("show-models", "show-boxes", "show-truth", "show-samples", "show-occlusion", "keys")


class Toolbar(QToolBar):
    def __init__(self, bench: Workbench, actions: Mapping[str, QAction]) -> None:
        super().__init__("Toolbar", movable=False, iconSize=QSize(20, 20))
        self.setObjectName("Toolbar")
        session = self._session = bench.session
        for index, group in enumerate(_GROUPS):
            if index:
                self.addSeparator()
            self.addActions([actions[id] for id in group])
        for id in _WITH_TEXT:
            if isinstance(widget := self.widgetForAction(actions[id]), QToolButton):
                widget.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.backdrop = choice(
            "What lies under the models",
            [each.capitalize() for each in Backdrop],
            lambda index: session.set_look(backdrop=list(Backdrop)[index]),
        )
        self.style_choice = choice(
            "How the models are drawn",
            [each.capitalize() for each in Style],
            lambda index: session.set_look(style=list(Style)[index]),
        )
        self.opacity = slider("The models' opacity", 0, 100)
        self.opacity.setFixedWidth(90)
        self.opacity.valueChanged.connect(lambda value: session.set_look(opacity=value / 100))
        for widget in (gap, self.backdrop, self.style_choice, self.opacity):
            self.addWidget(widget)
        self.addSeparator()
        self.addActions([actions[id] for id in _LAYERS])
        session.changed.connect(self._follow)

    def _follow(self) -> None:
        look = self._session.look
        self.backdrop.setCurrentIndex(list(Backdrop).index(look.backdrop))
        self.style_choice.setCurrentIndex(list(Style).index(look.style))
        with QSignalBlocker(self.opacity):
            self.opacity.setValue(round(100 * look.opacity))
