"""The window thread's time for each gesture in a large decision tree and a large scenario grid.

python -m benchmarks.tree
"""

import time
from collections.abc import Callable
from dataclasses import replace

import engine
from benchmarks.desktop import scratch_application
from meugui.inspector.scenario_grid import ScenarioGrid
from meugui.resources import EXAMPLES
from meugui.window.main_window import MainWindow
from tests.support import driving


def main() -> None:
    with scratch_application():
        window = MainWindow.show_new()
        window.opening.new()
        time_tree(window)
        time_scenarios(window)
        window.document.undo_stack.setClean()
        window.close()


def time_tree(window: MainWindow) -> None:
    window.document.reset(engine.load(EXAMPLES / "machine_replacement.meu"))
    view = window.workspace.show_tab("strategy_tree").view
    driving.settle(window, 0.1)
    timed(window, "fold to fit", view.fold_to_fit)
    while len(view.plan.places) < 500:
        view.open(deeply=True)
        driving.settle(window)
    print(f"with {len(view.plan.places)} branches open:")
    timed(window, "fold the root", view.toggle)
    timed(window, "open it again", view.toggle)
    timed(window, "fit", view.fit)
    for zoom in (0.1, 0.4, 0.56, 0.7, 1):
        timed(window, f"zoom to {zoom}", lambda zoom=zoom: view.zoom_by(zoom / view.camera.zoom))
    timed(window, "fold to fit", view.fold_to_fit)


def time_scenarios(window: MainWindow) -> None:
    diagram = engine.load(EXAMPLES / "drug_development.meu")
    cases = (engine.Scenario(f"Case {n}", {"p_phase2": n / 50}) for n in range(50))
    window.document.reset(replace(diagram, scenarios=tuple(cases)))
    panel = window.workspace.show_tab("scenarios")
    model, shown = panel.findChild(ScenarioGrid).model, []
    panel.show_findings, show = shown.append, panel.show_findings
    driving.settle(window, 0.1)
    show(shown[-1])
    driving.settle(window, 0.1)
    timed(window, "type into one of 50 scenarios", lambda: model.setData(model.index(1, 1), "0.5"))
    timed(window, "show their answers", lambda: show(shown[-1]))


def timed(window: MainWindow, name: str, gesture: Callable[[], object]) -> None:
    start = time.thread_time()
    gesture()
    driving.pause(0)
    print(f"{name:32}{1000 * (time.thread_time() - start):5.0f} ms")
    driving.settle(window, 0.05)


if __name__ == "__main__":
    main()
