"""The main window: it lays out the views and panels, and remembers where they were."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from platformdirs import user_config_path
from PySide6.QtCore import QByteArray, QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import (
    QDockWidget,
    QMainWindow,
    QMenu,
    QMessageBox,
    QTabWidget,
    QToolBar,
    QVBoxLayout,
    QWidget,
)

from sparc_core.errors import InputError
from sparc_gui.commands import commands
from sparc_gui.commands.actions import Actions
from sparc_gui.exports import Exports
from sparc_gui.files import Files
from sparc_gui.panels.browser import Browser
from sparc_gui.panels.depth import DepthPanel
from sparc_gui.panels.gallery import Gallery
from sparc_gui.panels.inspector import Inspector
from sparc_gui.panels.messages import Banner, StatusBar
from sparc_gui.panels.objects import ObjectPanel
from sparc_gui.panels.results import ResultsPanel
from sparc_gui.panels.shape import ShapePanel
from sparc_gui.panels.shortcuts import ShortcutSheet
from sparc_gui.panels.timeline import TimelinePanel
from sparc_gui.panels.toolbar import Toolbar
from sparc_gui.panels.widgets import keyless
from sparc_gui.state.session import Notice
from sparc_gui.state.workbench import Workbench
from sparc_gui.theme import Theme, apply_theme, icon
from sparc_gui.views.area import ViewArea

LAYOUT_VERSION = 1
_LEFT, _RIGHT = Qt.DockWidgetArea.LeftDockWidgetArea, Qt.DockWidgetArea.RightDockWidgetArea
_CONTEXT_MENU = (
    "accept",
    "reject",
    "refine",
    "realign",
    "best-frame",
    "merge",
    "split",
    "delete-box",
    "delete",
)


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        settings_file = user_config_path("sparc", appauthor=False) / "window.ini"
        self.settings = QSettings(str(settings_file), QSettings.Format.IniFormat)
        stored = str(self.settings.value("theme"))
        self.theme = Theme(stored) if stored in list(Theme) else Theme.SYSTEM
        apply_theme(self.theme)
        bench = self.bench = Workbench()
        self.files = Files(self, bench, self.settings)
        self.exports = Exports(bench, self.files)
        actions = self.commands = Actions(self, bench, commands(self))
        self.views, self.banner, self.status = ViewArea(bench), Banner(), StatusBar(bench, actions)
        self.browser, self.gallery = Browser(bench), Gallery(bench)
        self.objects, self.inspector = ObjectPanel(bench, actions), Inspector(bench, actions)
        self.shape, self.depth_panel = ShapePanel(bench, actions), DepthPanel(bench, actions)
        self.results, self.timeline = ResultsPanel(bench, actions), TimelinePanel(bench, actions)
        self.toolbar = Toolbar(bench, actions)
        self.tabs = QTabWidget(documentMode=True)
        keyless(self.tabs.tabBar()).setDrawBase(False)
        self.docks: dict[str, QDockWidget] = {}
        self._lay_out()
        self._save_error: str | None = None
        self._connect()
        self.set_theme(self.theme)
        self._follow_file()

    def _lay_out(self) -> None:
        middle = QWidget()
        column = QVBoxLayout(middle)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        column.addWidget(self.banner)
        column.addWidget(self.views, 1)
        self.setCentralWidget(middle)
        self.setStatusBar(self.status)
        self.addToolBar(self.toolbar)
        bottom = QToolBar("Timeline", movable=False)
        bottom.setObjectName("Timeline")
        bottom.addWidget(self.timeline)
        self.addToolBar(Qt.ToolBarArea.BottomToolBarArea, bottom)
        self.tabs.addTab(self.gallery, "Models")
        self.tabs.addTab(self.shape, "Shape")
        self.tabs.addTab(self.depth_panel, "Depth")
        self.tabs.addTab(self.results, "Results")
        self._dock("Frames", self.browser)
        self._dock("Objects", self.objects)
        self._dock("Pose", self.inspector)
        self._dock("Details", self.tabs)
        self._place_docks()
        self.resize(QSize(1600, 1000).boundedTo(QGuiApplication.primaryScreen().availableSize()))
        self._restore("geometry", self.restoreGeometry)
        # Not sooner: before it is first laid out, a panel claims a width that it does not need.
        QTimer.singleShot(0, self, self._restore_panels)

    def _restore(self, key: str, restore: Callable[[QByteArray], object]) -> None:
        if isinstance(state := self.settings.value(key), QByteArray):
            restore(state)

    def _restore_panels(self) -> None:
        self._restore("panels", lambda state: self.restoreState(state, LAYOUT_VERSION))
        self._restore("views", self.views.restoreState)
        self._restore("strip", self.views.strip.restoreState)

    def _dock(self, title: str, panel: QWidget) -> None:
        dock = self.docks[title] = QDockWidget(title, self)
        dock.setObjectName(title)
        dock.setWidget(panel)
        self.commands.menu("View/Panels").addAction(dock.toggleViewAction())

    def _place_docks(self) -> None:
        for title, dock in self.docks.items():
            dock.setFloating(False)
            self.addDockWidget(_LEFT if title == "Frames" else _RIGHT, dock)
            dock.show()

    def _connect(self) -> None:
        session, actions = self.bench.session, self.commands
        session.changed.connect(actions.refresh)
        session.noticed.connect(self.banner.add)
        session.opening.connect(self.banner.withdraw)
        session.saved.connect(self._follow_file)
        self.results.file_opened.connect(lambda: self.tabs.setCurrentWidget(self.results))
        recent = actions.menu("File/Open recent")
        recent.aboutToShow.connect(partial(self.files.fill_recent, recent, actions["forget"]))
        self.object_menu = QMenu(self)
        self.object_menu.addActions([actions[id] for id in _CONTEXT_MENU])
        for view in self.views.all:
            view.menu_wanted.connect(self.object_menu.popup)
        self.objects.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.objects.list.customContextMenuRequested.connect(
            lambda point: self.object_menu.popup(self.objects.list.mapToGlobal(point))
        )
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system_theme)
        self.setAcceptDrops(True)
        self.views.photo.setFocus()

    @property
    def idle(self) -> bool:
        """Whether everything that was asked for is on show."""
        session = self.bench.session
        timers = self.views.scene.lag, self.gallery.pause, self.results.pause
        busy = session.afterwards.busy or any(worker.busy for worker in session.workers)
        return not busy and not any(timer.isActive() for timer in timers)

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        apply_theme(theme)
        self.commands.recolor()
        self.setWindowIcon(icon("cube-scan", self.palette().highlight().color()))
        self.bench.session.changed.emit()

    def _follow_system_theme(self) -> None:
        self.set_theme(self.theme)

    def reset_panels(self) -> None:
        self._place_docks()
        docks = list(self.docks.values())
        self.resizeDocks(docks, [d.sizeHint().width() for d in docks], Qt.Orientation.Horizontal)
        for bar in self.findChildren(QToolBar):
            bar.show()
        self.views.reset()

    def show_keys(self) -> None:
        ShortcutSheet(self, self.commands.commands, self.commands).show()

    def _follow_file(self) -> None:
        session = self.bench.session
        error = session.workspace.file.error if session.is_open else None
        name = f"{self.files.stem.replace('[*]', '')} – " if session.is_open else ""
        self.setWindowTitle(f"{'Not saved: ' * bool(error)}{name}SPARC")
        problem = error and f"Your edits are not saved. {error}"
        if problem != self._save_error:
            if self._save_error:
                self.banner.withdraw(self._save_error)
            if problem:
                self.banner.add(Notice(problem, "Save as…", self.files.save_as))
            self._save_error = problem

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        try:
            self.files.take(paths[0])
        except InputError as error:
            self.bench.session.report(error)

    def closeEvent(self, event: QCloseEvent) -> None:
        session = self.bench.session
        event.ignore()
        if session.is_open and not session.workspace.file.flush() and not self._may_discard():
            return
        event.accept()
        stored = {
            "theme": str(self.theme),
            "geometry": self.saveGeometry(),
            "panels": self.saveState(LAYOUT_VERSION),
            "views": self.views.saveState(),
            "strip": self.views.strip.saveState(),
        }
        for key, value in stored.items():
            self.settings.setValue(key, value)
        self.settings.sync()
        self.hide()
        self.views.scene.close_stage()
        session.shut_down()

    def _may_discard(self) -> bool:
        buttons = QMessageBox.StandardButton
        box = QMessageBox(self, textFormat=Qt.TextFormat.PlainText, icon=QMessageBox.Icon.Warning)
        box.setText(f"Your last edits are not saved.\n\n{self.bench.session.workspace.file.error}")
        box.setStandardButtons(buttons.Save | buttons.Discard | buttons.Cancel)
        box.setDefaultButton(buttons.Save)
        answer = box.exec()
        if answer == buttons.Save:
            self.files.save_as()
        return answer == buttons.Discard
