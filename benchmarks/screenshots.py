"""Follow the tutorial with mouse and key events, and save the manual's pictures in docs/images.

They look best with the Inter font installed.

python -m benchmarks.screenshots
"""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QWidget

import engine
from benchmarks.desktop import scratch_application
from engine.model.condition_edits import Slot
from meugui import style
from meugui.resources import DOCS, EXAMPLES
from meugui.window.leads import enter_condition
from meugui.window.main_window import MainWindow
from tests.support import driving


def main() -> None:
    with scratch_application():
        window = MainWindow.show_new()
        window.setWindowState(Qt.WindowState.WindowNoState)
        window.resize(1280, 720)
        follow_tutorial(window)
        show_wildcatter(window)
        show_search(window)
        show_conditions(window)
        show_markov_model(window)
        window.close()


def follow_tutorial(window: MainWindow) -> None:
    save("tutorial-welcome", grab(window))
    window.opening.new()
    driving.pause(0.1)
    driving.draw_wildcatter(window)
    driving.type_states(window, "Oil", ["dry", "wet", "soaking"])
    driving.type_table(window, "Oil", "0.5 0.3 0.2")
    driving.type_states(window, "Result", ["closed", "open", "diffuse"])
    driving.type_table(window, "Result", ".1 .3 .6 .3 .4 .3 .5 .4")
    driving.press(window, "Return")
    save("tutorial-tables", grab(window))
    driving.fill_in_wildcatter(window)
    driving.press(window, "F5")
    save("window", grab(window))
    style.choose("dark")
    driving.ask(window, "How risky is it?")
    save("tutorial-risk", grab(window))
    style.choose("light")
    window.document.undo_stack.setClean()


def show_wildcatter(window: MainWindow) -> None:
    workspace = window.workspace
    solve_example(window, "oil_wildcatter")
    save("canvas", grab(workspace.canvas))
    rules = grab(workspace.results)
    workspace.results.tabs.setCurrentIndex(1)
    workspace.results.show_policy("Drill")
    pages = [page.copy(0, 0, page.width(), 450) for page in (rules, grab(workspace.results))]
    save("results", joined(*pages, QPoint(rules.width(), 0)))
    workspace.results.tabs.setCurrentIndex(0)
    driving.ask(window, "What matters most?")
    save("analyses", grab(workspace))


def show_search(window: MainWindow) -> None:
    window.document.reset(engine.random_limid(30, seed=7))
    window.controller.options = engine.Options(time_limit=10)
    driving.go_to(window, "solver")
    driving.run(window, "solve")
    save("convergence", grab(window.workspace))
    window.controller.options = engine.Options()


def show_conditions(window: MainWindow) -> None:
    workspace = window.workspace
    solve_example(window, "drug_development")
    for name in ("sidebar", "bottom"):
        workspace.model.docks[name].hide()
    window.resize(1280, 590)
    driving.pause(0.1)
    window.commands["fit"].trigger()
    enter_condition(workspace, Slot("Next", "when"))
    save("conditions", grab(workspace))


def show_markov_model(window: MainWindow) -> None:
    window.resize(1280, 720)
    solve_example(window, "hiv_therapy")
    workspace = window.workspace
    workspace.show_tab("details")
    workspace.show_tab("table")
    workspace.table.show_cell("State", (0, 0, 1))
    workspace.canvas.fit()
    save("markov", grab(workspace))


def solve_example(window: MainWindow, name: str) -> None:
    driving.open_file(window, EXAMPLES / f"{name}.meu")
    window.commands["solve"].trigger()
    driving.settle(window, 0.3)


def grab(widget: QWidget) -> QImage:
    driving.settle(widget.window(), 0.3)
    return widget.grab().toImage().convertToFormat(QImage.Format.Format_RGB888)


def joined(first: QImage, second: QImage, corner: QPoint) -> QImage:
    whole = first.copy(second.rect().translated(corner).united(first.rect()))
    with QPainter(whole) as painter:
        painter.drawImage(corner, second)
    return whole


def save(name: str, image: QImage) -> None:
    image.save(str(DOCS / "images" / f"{name}.png"), quality=0)


if __name__ == "__main__":
    main()
