"""A document with its solve controller, as the results' views need them."""

from PySide6.QtWidgets import QWidget

from engine import edits
from meugui.document.document import Document
from meugui.solving.controller import SolveController
from tests.support.workers import is_idle, shut_down


class Bench(QWidget):
    def __init__(self, qtbot, diagram):
        super().__init__()
        self._qtbot = qtbot
        self.document = Document(self)
        self.document.reset(diagram)
        self.controller = SolveController(self.document, self)
        qtbot.addWidget(self)

    def closeEvent(self, event):
        shut_down(self)

    def mount(self, panel, width=1000, height=600):
        panel.setParent(self)
        panel.resize(width, height)
        self.resize(width, height)
        self.show()
        panel.show()
        return panel

    def wait(self, condition):
        self._qtbot.waitUntil(lambda: bool(condition()))

    def settle(self):
        self.wait(lambda: is_idle(self))

    def press(self, command):
        assert self.controller.commands[command].isEnabled()
        self.controller.commands[command].trigger()

    def solve(self):
        self.press("solve")
        self.settle()
        return self.controller.solution

    def step(self):
        """Returns the number of the sweep at which the solver then waits."""
        search = self.controller.search
        before = search.progress
        self.press("step")
        self.wait(lambda: search.progress is not before and search.at_rest)
        return search.progress.sweep.number

    def update_node(self, name, **changes):
        assert self.document.edit("Edit", lambda diagram: edits.update(diagram, name, **changes))
