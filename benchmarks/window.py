"""How quickly the whole window answers, and the longest that it ever stops answering.

python -m benchmarks.window
"""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QTabBar

import engine
from benchmarks import families, reading
from benchmarks.desktop import scratch_application
from engine import Diagram, Kind, Options, edits, layout
from meugui.resources import EXAMPLES
from meugui.window import application
from meugui.window.main_window import MainWindow
from meugui.worker import Worker

# The program as people start it, ended as soon as its window has been painted.
LAUNCH = """
import os, sys
from PySide6.QtCore import QSettings, QTimer
from meugui.cli import main
from meugui.window.main_window import MainWindow
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, sys.argv[1])
MainWindow.paintEvent = lambda *_: QTimer.singleShot(0, lambda: os._exit(0))
main([])
"""
# Between them they have every question: quantities, parameters, criteria and periods.
SMALL_MODELS = ("oil_wildcatter", "pig_breeding", "drug_estimates", "sick_sicker")
PLACES = ("analysis", "solver", "model")


def watch(start: Callable[[], object], done: Callable[[], bool]) -> tuple[float, float]:
    """The milliseconds until ``done``, and the longest in which no event was handled."""
    loop, ticks = QEventLoop(), [time.perf_counter()]

    def tick() -> None:
        ticks.append(time.perf_counter())
        if done():
            timer.timeout.disconnect()
            timer.timeout.connect(loop.quit)  # one more turn, in which the result is painted

    timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(tick)
    timer.start()
    start()
    loop.exec()
    timer.stop()
    ticks.append(time.perf_counter())
    gaps = (later - earlier for earlier, later in pairwise(ticks))
    return 1000 * (ticks[-1] - ticks[0]), 1000 * max(gaps)


def new_window() -> MainWindow:
    window = MainWindow.show_new()
    window.setWindowState(Qt.WindowState.WindowNoState)
    window.resize(1280, 720)
    return window


def idle(window: MainWindow, grace: float = 0.0) -> Callable[[], bool]:
    workers, end = window.findChildren(Worker), time.perf_counter() + grace
    return lambda: time.perf_counter() >= end and not any(worker.busy for worker in workers)


def rest(window: MainWindow, seconds: float = 0.15) -> None:
    watch(lambda: None, idle(window, seconds))


def prepare(window: MainWindow) -> tuple[float, float]:
    """What follows the first frame, until the kernels are loaded."""
    said: list[str] = []
    window.controller.status.connect(said.append)
    return watch(partial(application.prepare, window), lambda: "Ready" in said)


def load(window: MainWindow, path: Path) -> tuple[float, float]:
    window.document.undo_stack.setClean()
    result = watch(lambda: window.opening.open(path), lambda: not window.opening.worker.busy)
    rest(window)
    return result


def nudge(window: MainWindow) -> None:
    node = window.document.diagram.of_kind(Kind.UTILITY)[0]
    window.document.edit("Edit", lambda old: edits.update(old, node.name, table=node.table + 1))


def median(window: MainWindow, step: Callable[[], object], done: Callable[[], bool]) -> str:
    times = []
    for _ in range(5):
        times.append(watch(step, done)[0])
        rest(window, 0.08)
    return f"{statistics.median(times):.0f}"


def with_stall(timing: tuple[float, float]) -> str:
    return f"{timing[0]:.0f} ({timing[1]:.0f})"


def everyday(window: MainWindow, path: Path) -> Iterator[tuple[str, str]]:
    controller, commands, workspace = window.controller, window.commands, window.workspace
    yield "open", with_stall(load(window, path))
    window.document.select([window.document.diagram.of_kind(Kind.UTILITY)[0].name])
    yield "edit a number", median(window, lambda: nudge(window), lambda: True)
    yield "undo", median(window, commands["undo"].trigger, lambda: True)
    yield "save", with_stall(watch(commands["save"].trigger, lambda: not window.file.is_writing))
    yield "solve", with_stall(watch(commands["solve"].trigger, idle(window)))
    commands["live"].setChecked(True)
    yield "live answer", median(window, lambda: nudge(window), lambda: not controller.running)
    commands["live"].setChecked(False)
    rest(window, 1.1)  # lets the autosave pass
    for name in workspace.names:
        yield from visit(window, name)
    for name in PLACES:
        yield f"go to {name}", with_stall(watch(commands[f"show_{name}"].trigger, idle(window)))
    workspace.show_tab("table")


def visit(window: MainWindow, name: str) -> Iterator[tuple[str, str]]:
    """A page, and then each further view under its tabs."""
    yield name, with_stall(watch(partial(window.workspace.show_tab, name), idle(window, 0.03)))
    for tabs in window.workspace.show_tab(name).findChildren(QTabBar):
        first = tabs.currentIndex()
        for index in range(tabs.count() * tabs.isVisible()):
            if index != first:
                timing = watch(partial(tabs.setCurrentIndex, index), idle(window, 0.03))
                yield f"{name}: {tabs.tabText(index).lower()}", with_stall(timing)
        tabs.setCurrentIndex(first)
        rest(window, 0)


def searching(window: MainWindow, path: Path) -> str:
    load(window, path)
    window.controller.options = Options(time_limit=30)
    end = time.perf_counter() + 3
    _, stall = watch(window.commands["solve"].trigger, lambda: time.perf_counter() > end)
    if not window.controller.running:
        return f"longest stall {stall:.0f}; ended before Stop"
    latency, _ = watch(window.commands["stop"].trigger, lambda: not window.controller.running)
    return f"longest stall {stall:.0f}; Stop takes {latency:.0f}"


def launch(folder: Path) -> float:
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, "-c", LAUNCH, str(folder)], check=True, timeout=20, capture_output=True
    )
    return 1000 * (time.perf_counter() - started)


def main() -> None:
    with scratch_application() as folder:

        def saved(diagram: Diagram, name: str) -> Path:
            engine.save(layout.placed(diagram, spread=False), folder / name)
            return folder / name

        print("Milliseconds; in brackets, the longest stall.")
        print(f"launch: {statistics.median(launch(folder) for _ in range(3)):.0f}")
        models = [engine.load(EXAMPLES / f"{name}.meu") for name in SMALL_MODELS]
        models += [families.process(stages, seed=7) for stages in (33, 333)]
        paths = [saved(diagram, f"{index}.meu") for index, diagram in enumerate(models)]
        hard = {
            "random diagram": engine.random_limid(200, seed=7),
            "sensor network": engine.sensor_network(8, 8, seed=7),
        }
        window = new_window()
        print(f"preparing the pages and the solver: {with_stall(prepare(window))}")
        rest(window)
        window.controller.options = Options(time_limit=2)
        columns = [dict(everyday(window, path)) for path in paths]
        print(f"{'nodes':32}", *(f"{len(diagram):>11,}" for diagram in models))
        for row in dict.fromkeys(row for column in columns for row in column):
            cells = (f"{column.get(row, ''):>11}" for column in columns)
            print(f"{row.replace('_', ' '):32}", *cells)
        for name, diagram in hard.items():
            print(f"{name} of {len(diagram)} nodes:", searching(window, saved(diagram, "hard.meu")))
        huge = reading.network(40, 10)
        for name in ("huge.meu", "huge.xdsl"):
            megabytes = saved(huge, name).stat().st_size / 1e6
            print(f"open {name}, {megabytes:.0f} MB:", with_stall(load(window, folder / name)))
            if name.endswith(".meu"):
                save = window.commands["save"].trigger
                print("save it:", with_stall(watch(save, lambda: not window.file.is_writing)))
        window.close()


if __name__ == "__main__":
    main()
