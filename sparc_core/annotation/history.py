"""Unlimited undo and redo."""

from collections.abc import Hashable

from sparc_core.annotation.project import Change, Project


class History:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.undoable: list[Change] = []
        self.redoable: list[Change] = []
        self._gesture: Hashable | None = None

    def do(self, change: Change, gesture: Hashable | None = None) -> None:
        """Changes in a row that name the same gesture, such as one drag, undo as one step."""
        if not change:
            return
        inverse = self._project.apply(change)
        if gesture is not None and gesture == self._gesture:
            inverse = inverse.then(self.undoable.pop())
        self.undoable.append(inverse)
        self.redoable.clear()
        self._gesture = gesture

    def abandon(self, gesture: Hashable) -> Change:
        """Take back a gesture that is under way, and leave nothing to redo."""
        return self._move(self.undoable, []) if gesture == self._gesture else Change("")

    def undo(self) -> Change:
        return self._move(self.undoable, self.redoable)

    def redo(self) -> Change:
        return self._move(self.redoable, self.undoable)

    def _move(self, source: list[Change], target: list[Change]) -> Change:
        change = source.pop()
        target.append(self._project.apply(change))
        self._gesture = None
        return change
