"""The commands that copy and export a picture of the canvas, drawn on a worker."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QGuiApplication, QImage

from engine import EngineError
from meugui.canvas import export
from meugui.canvas.marks import Marks
from meugui.canvas.scene import Scene
from meugui.canvas.scene_view import SceneView
from meugui.widgets import dialogs
from meugui.worker import Worker


class Pictures(QObject):
    def __init__(self, view: SceneView) -> None:
        super().__init__(view)
        self._view = view
        self.worker = Worker(self)
        self.worker.finished.connect(self._deliver)
        self.worker.failed.connect(self._complain)

    def copy(self) -> None:
        self._draw(export.image)

    def export(self) -> None:
        name = Path(self._view.window().windowFilePath()).stem or "Diagram"
        suggestion = dialogs.last_folder() / name  # the chosen type adds its own extension
        if path := dialogs.choose_to_write(
            self._view, "Export Picture", suggestion, export.FORMATS
        ):
            self._draw(lambda scene: export.export(scene, path))

    def _draw(self, output: Callable[[Scene], QImage | None]) -> None:
        """The diagram as shown, without the selection, the warnings or stale beliefs."""
        shown = self._view.scene
        diagram, drawn = shown.pinned(shown.diagram), shown.marks
        spreads = {} if drawn.under_way else drawn.spreads
        marks = Marks(drawn.marginals, drawn.utilities, drawn.means, drawn.means_sampled, spreads)
        marks.amounts, marks.traces = drawn.amounts, drawn.traces
        inside = shown.inside
        options = shown.with_beliefs and not shown.marks.stale, shown.with_recall

        def job(_monitor: object) -> QImage | None:
            scene = Scene(diagram, inside)
            scene.marks = marks
            scene.set_options(*options)
            return output(scene)

        self.worker.start(job)

    def _deliver(self, image: QImage | None) -> None:
        if image is not None:
            QGuiApplication.clipboard().setImage(image)

    def _complain(self, error: EngineError) -> None:
        dialogs.complain(self._view, "The picture was not exported.", str(error))
