"""The window's middle: the photo, a second frame, and the four small views beneath."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter

from sparc_gui.state.workbench import Workbench
from sparc_gui.views.orthographic import DIRECTIONS, OrthographicView, Subject
from sparc_gui.views.photo import PhotoView
from sparc_gui.views.scene import SceneView


class ViewArea(QSplitter):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self._session = bench.session
        self.subject = Subject(bench)
        self.photo, self.second = PhotoView(bench), PhotoView(bench, second=True)
        self.scene = SceneView(bench)
        self.sides = {title: OrthographicView(bench, self.subject, title) for title in DIRECTIONS}
        self.all = self.photo, self.second, self.scene, *self.sides.values()
        self._photos, self.strip = QSplitter(childrenCollapsible=False), QSplitter()
        for photo in (self.photo, self.second):
            self._photos.addWidget(photo)
        for view in (self.scene, *self.sides.values()):
            self.strip.addWidget(view)
        self.addWidget(self._photos)
        self.addWidget(self.strip)
        self.setCollapsible(0, False)
        self.reset()
        self.second.hide()
        bench.session.changed.connect(self._follow)

    def reset(self) -> None:
        self.setSizes([7200, 2800])
        self.strip.setSizes([3400, 2200, 2200, 2200])

    def fit(self) -> None:
        for view in self.all:
            view.fit()

    def _follow(self) -> None:
        wanted = self._session.second is not None
        if wanted == self.second.isHidden():
            self.second.setVisible(wanted)
            self._photos.setSizes([1000, 1000])
