"""Telling and showing answers: ``python -m benchmarks.results``. Times are milliseconds."""

import gc
import statistics
import time
from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QHBoxLayout, QWidget

import engine
from benchmarks.desktop import scratch_application
from engine import Kind, Options, edits
from engine.analysis.policy_table import PolicyTable
from engine.analysis.rules import policy_rules
from engine.arrays import Array
from meugui.document.document import Document
from meugui.resources import EXAMPLES
from meugui.results.convergence import ConvergencePanel
from meugui.results.junction import JunctionPanel
from meugui.results.panel import ResultsPanel
from meugui.solving.controller import SolveController
from tests.support.answers import answer_with
from tests.support.examples import pigs


def timed(job: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    job(*arguments)
    return 1000 * (time.perf_counter() - started)


def policies(axes: int) -> dict[str, Array]:
    x, shape = np.indices((2,) * axes, sparse=True), (2,) * axes
    return {
        "simple": np.broadcast_to(x[1] & x[-1] | x[4], shape).copy(),
        "majority": (sum(x) > axes / 2).astype(int),
        "random": np.random.default_rng(0).integers(0, 2, shape),
    }


def rules() -> None:
    print(f"{'policy':<10}{'rows':>10}{'rules':>8}{'table':>8}")
    for axes in (10, 17, 20):
        for name, choices in policies(axes).items():
            random = np.random.default_rng(1)
            values = random.random((*choices.shape, 2))
            answer = answer_with(choices, probabilities=random.random(choices.shape), values=values)
            spent = [timed(job, *answer, "D") for job in (policy_rules, PolicyTable)]
            print(f"{name:<10}{choices.size:>10,}{spent[0]:>8.1f}{spent[1]:>8.1f}")


class Window(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.document = Document(self)
        self.controller = SolveController(self.document, self)
        self.results = ResultsPanel(self.document, self.controller)
        self.results.setFixedSize(320, 640)
        QHBoxLayout(self).addWidget(self.results)
        self.show()

    def wait(self) -> None:
        """Until the answer is painted."""
        loop = QEventLoop()
        self.controller.changed.connect(loop.quit)
        while self.controller.running:
            loop.exec()
        self.repaint()

    def edit_live(self, name: str, weight: float) -> None:
        self.document.edit("Weigh", lambda diagram: edits.update(diagram, name, weight=weight))
        self.wait()


def live(window: Window) -> None:
    print(f"\n{'live mode, edit to paint':<28}{'median':>8}{'worst':>8}")
    window.controller.commands["live"].setChecked(True)
    for path in sorted(EXAMPLES.glob("*.meu")):
        window.document.reset(engine.load(path))
        window.wait()
        name = window.document.diagram.of_kind(Kind.UTILITY)[0].name
        spent = [timed(window.edit_live, name, 1 + step / 50) for step in range(1, 16)]
        print(f"{path.stem:<28}{statistics.median(spent):>8.1f}{max(spent):>8.1f}")
    window.controller.commands["live"].setChecked(False)


def stalls(window: Window) -> None:
    print(f"\n{'900 decisions, solving':<28}{'longest stall':>16}")
    window.document.reset(pigs(901, "limited"))
    window.controller.set_options(Options(time_limit=2))
    ticks: list[float] = []
    clock = QTimer(window, interval=2)
    clock.timeout.connect(lambda: ticks.append(time.perf_counter()))
    clock.start()
    for panel in (
        ConvergencePanel(window.document, window.controller),
        JunctionPanel(window.document, window.controller),
    ):
        panel.setFixedSize(1030, 620)
        window.layout().addWidget(panel)
        rest(0.3)
        ticks.clear()
        window.controller.solve()
        window.wait()
        rest(0.5)
        print(f"{type(panel).__name__:<28}{1000 * np.diff(ticks).max():>16.1f}")
        panel.hide()


def rest(seconds: float) -> None:
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def main() -> None:
    rules()
    with scratch_application():
        engine.warm_up()
        gc.freeze()  # as the program does once it is warm
        window = Window()
        live(window)
        stalls(window)


if __name__ == "__main__":
    main()
