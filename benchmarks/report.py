"""Previewing and saving a report in the window: ``python -m benchmarks.report``."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import engine
from benchmarks import families
from benchmarks.desktop import scratch_application
from benchmarks.window import idle, rest, watch, with_stall
from engine import Options, layout
from meugui.report.sitting import Sitting
from meugui.resources import EXAMPLES
from meugui.window import application
from meugui.window.main_window import MainWindow
from meugui.worker import Worker


def steps(window: MainWindow, folder: Path) -> Iterator[tuple[str, tuple[float, float]]]:
    def is_idle() -> bool:
        return not any(worker.busy for worker in window.report.dialog.findChildren(Worker))

    yield "analyse and preview", watch(window.commands["report"].trigger, is_idle)
    dialog = window.report.dialog
    yield "preview again", watch(dialog.changed.emit, is_idle)
    bar = dialog.preview.verticalScrollBar()
    yield "scroll", watch(lambda: bar.setValue(bar.maximum() // 2), is_idle)
    for name in ("out.pdf", "out.html", "out.xlsx"):
        yield name, watch(partial(dialog.findChild(Sitting).save, folder / name), is_idle)
    dialog.reject()
    rest(window)


def main() -> None:
    with scratch_application() as folder:
        window = MainWindow.show_new()
        watch(lambda: application.prepare(window), idle(window, 0.5))
        window.controller.options = Options(time_limit=2)
        print("Milliseconds, with 2 s for the analyses; in brackets, the longest stall.")
        for diagram in (
            engine.load(EXAMPLES / "drug_development.meu"),
            layout.placed(families.process(333, seed=7), spread=False),
        ):
            window.document.reset(diagram)
            rest(window)
            timings = (f"{name} {with_stall(timing)}" for name, timing in steps(window, folder))
            print(f"{len(diagram):,} nodes:", "; ".join(timings))
        window.close()


if __name__ == "__main__":
    main()
