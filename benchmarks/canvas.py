"""The canvas at three sizes: ``python -m benchmarks.canvas``.

Times are milliseconds of the window's own thread, in a 1280×720 view. A row of frames gives the
median and the longest frame; 60 frames a second allows 16.7.
"""

import gc
import os
import statistics
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QHBoxLayout, QWidget

import engine
from benchmarks.timing import until_drawn
from engine import Diagram, chance, decision, layout, utility
from meugui.canvas.sidebar import Sidebar
from meugui.canvas.view import CanvasView
from meugui.document.document import Document
from tests.support import canvas as mouse

SIZES = (100, 1_000, 10_000)


def network(count: int) -> Diagram:
    """Each node has up to two parents from among the hundred before it."""
    random, nodes, sources = np.random.default_rng(count), [], []
    for index in range(count):
        near = sources[-100:]
        parents = [near[i] for i in random.permutation(len(near))[:2]]
        name, shape = f"Node {index}", (2,) * len(parents)
        if index % 10 == 9:
            nodes.append(utility(name, random.random(shape), parents))
            continue
        if index % 10 == 4:
            nodes.append(decision(name, ["act", "wait"], parents))
        else:
            nodes.append(chance(name, ["low", "high"], random.dirichlet([1, 1], shape), parents))
        sources.append(name)
    return Diagram(tuple(nodes), recall="limited")


def measure(count: int, folder: Path) -> Iterator[tuple[str, str]]:
    window, document = QWidget(), Document()
    canvas = CanvasView(document)
    row = QHBoxLayout(window)
    row.addWidget(Sidebar(document, canvas))
    row.addWidget(canvas)
    canvas.setFixedSize(1280, 720)
    window.show()
    QApplication.processEvents()

    def settle() -> None:
        while not canvas.backdrop.settled:
            QApplication.processEvents()

    def once(step: Callable[[], object]) -> str:
        settle()
        return f"{until_drawn(step):.0f}"

    def frames(step: Callable[[int], object]) -> str:
        settle()
        times = [until_drawn(lambda frame=frame: step(frame)) for frame in range(40)]
        return f"{statistics.median(times):.1f} / {max(times):.1f}"

    def open_file() -> None:
        document.reset(layout.placed(engine.load(path), spread=False))
        canvas.fit()
        settle()

    diagram, path = network(count), folder / "network.meu"
    engine.save(diagram, path)
    yield "open and lay out, until drawn", once(open_file)
    engine.save(document.diagram, path)
    yield "open, until drawn", once(open_file)
    yield "arrange (on the worker)", once(lambda: layout.arrange(diagram))
    links = [chance(f"x{i}", "x", [1], [f"x{i - 1}"] if i else []) for i in range(count)]
    chain = Diagram(tuple(links))
    yield "arrange a chain (on the worker)", once(lambda: layout.arrange(chain))

    name, middle = f"Node {count // 2}", QPoint(640, 360)
    beliefs = {node.name: np.array([0.3, 0.7]) for node in diagram if node.states}
    for view in ("whole", "close"):
        canvas.fit()
        if view == "close":
            centre = np.array(canvas.scene.centre(canvas.scene.index[name]))
            canvas.look(replace(canvas.camera, zoom=0.8).centred(centre))
        start = canvas.position_of(name)
        QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=start)
        yield (
            f"drag frames, {view}",
            frames(lambda f, at=start: mouse.move(canvas, at + QPoint(f, f))),
        )
        canvas.pointer.cancel()
        yield (
            f"zoom frames, {view}",
            frames(lambda f: mouse.wheel(canvas, middle, (-1) ** (f // 10) / 2)),
        )
        yield f"hover frames, {view}", frames(lambda f: mouse.move(canvas, QPoint(30 * f, 17 * f)))

    start = canvas.position_of(name)
    yield "move a node", once(lambda: mouse.drag(canvas, start, start + QPoint(40, 40)))
    yield "first beliefs", once(lambda: canvas.show_beliefs(beliefs))
    yield "belief frames", frames(lambda frame: canvas.show_beliefs(beliefs, stale=frame % 2 == 0))
    canvas.select(node.name for node in diagram.nodes[-20:])
    canvas.commands["copy"].trigger()
    yield "paste 20 nodes", once(canvas.commands["paste"].trigger)
    yield "undo that", once(document.undo_stack.undo)
    yield "select all", once(canvas.commands["select_all"].trigger)
    yield "copy all", once(canvas.commands["copy"].trigger)
    yield "paste all", once(canvas.commands["paste"].trigger)
    yield "undo it", once(document.undo_stack.undo)

    # The same diagram in submodels of 50 nodes.
    homes = (node.updated(submodel=f"Part {i // 50}") for i, node in enumerate(diagram))
    document.reset(layout.placed(replace(diagram, nodes=tuple(homes))))
    yield "enter a submodel", once(lambda: canvas.go_to("Part 1"))
    start = canvas.position_of("Node 60")
    yield "move a node in it", once(lambda: mouse.drag(canvas, start, start + QPoint(40, 40)))
    yield "leave it", once(canvas.commands["leave_submodel"].trigger)
    yield "expand it", once(canvas.commands["expand"].trigger)
    yield "ungroup it", once(canvas.commands["ungroup"].trigger)
    yield "group it again", once(canvas.commands["group"].trigger)
    QApplication.clipboard().clear()
    window.close()


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = QApplication([])
    gc.disable()  # as in the program, which collects between events
    with tempfile.TemporaryDirectory() as folder:
        columns = [dict(measure(count, Path(folder))) for count in SIZES]
    print(f"{'nodes':32}" + "".join(f"{count:>15,}" for count in SIZES))
    for step in columns[0]:
        print(f"{step:32}" + "".join(f"{column[step]:>15}" for column in columns))
    application.shutdown()


if __name__ == "__main__":
    main()
