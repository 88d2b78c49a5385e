"""The parts of the window's state, put together."""

import importlib
import sys
from collections.abc import Callable
from functools import partial

from sparc_core.annotation.project import State
from sparc_core.errors import InputError
from sparc_gui.state.align_all import SceneAligner
from sparc_gui.state.automation import Automation
from sparc_gui.state.calibration import Calibration
from sparc_gui.state.comparisons import Comparisons
from sparc_gui.state.editor import Editor
from sparc_gui.state.navigation import Navigator
from sparc_gui.state.pairs import Pairing
from sparc_gui.state.playback import Playback
from sparc_gui.state.session import Session, Tool

# The core imports SciPy's parts on first use. Editing uses this one, and all that it imports.
_SLOW_MODULE = "scipy.optimize"


class Workbench:
    def __init__(self) -> None:
        session = self.session = Session()
        self.navigator = Navigator(session)
        self.automation = Automation(session, self.navigator)
        self.scene_aligner = SceneAligner(session, self.navigator, self.automation)
        self.editor = Editor(session, self.navigator, self.automation)
        self.calibration = Calibration(session, self.automation)
        self.pairing = Pairing(session, self.editor)
        self.playback = Playback(session)
        self.comparisons = Comparisons(session)
        session.frame_drawn.connect(self._import_ahead)

    def _import_ahead(self) -> None:
        """After the frame's alignment, and before an edit would stall the window for it."""
        if self.session.view and _SLOW_MODULE not in sys.modules:
            self.session.thinker.submit(partial(importlib.import_module, _SLOW_MODULE), later=True)

    def travel(self, forward: bool) -> None:
        """Redo or undo, and show the object that has changed."""
        session, view = self.session, self.session.view
        if item := session.travel(forward):
            here = view and (item.scene, item.frame) == view.space
            if view and here and (item.id in session.selection or item in session.visible(view)):
                session.select(item.id)
            else:
                self.navigator.go_to_object(item)

    def confirm(self) -> None:
        """Enter means "this is right", whatever is being done."""
        if self.session.tool is Tool.PAIRS:
            self.pairing.apply()
        else:
            self.editor.review(State.ACCEPTED)

    def refuse(self) -> None:
        if self.session.tool is Tool.PAIRS:
            self.pairing.take_back()
        else:
            self.editor.review(State.REJECTED)

    def escape(self) -> None:
        """Leave the innermost thing: a drag, a tool, a step of the timeline, the selection."""
        session = self.session
        if session.dragging:
            session.interrupted.emit()
        elif session.tool is not Tool.SELECT:
            session.set_tool(Tool.SELECT)
        elif session.timeline.index is not None:
            self.playback.step(len(self.playback.steps()))
        else:
            session.select()

    def attempt(self, edit: Callable[..., object], *arguments: object) -> None:
        """Make an edit, or say in the status bar why it cannot be made."""
        try:
            edit(*arguments)
        except InputError as error:
            self.session.said.emit(str(error))
            self.session.changed.emit()  # the control that asked for it shows the old value again
