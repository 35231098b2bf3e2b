"""The decision tree's panel. Branches are computed when they are opened."""

from collections.abc import Callable
from functools import partial
from pathlib import Path as FilePath
from typing import Any, NamedTuple

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QMenu

from engine.analysis.branch import Branch, Grown, Path, walk
from engine.analysis.strategy_tree import StrategyTree
from engine.narration.tree import telling
from engine.narration.tree.twigs import Twig, Twigs, trunk, twigs
from meugui.analysis.panel import AnalysisPanel
from meugui.analysis.tree_pictures import KINDS, save_tree, tree_image
from meugui.analysis.tree_view import TreeView
from meugui.document.document import Document
from meugui.solving.controller import SolveController
from meugui.widgets import dialogs
from meugui.widgets.controls import text_button
from meugui.worker import Worker

_FOLLOWED, _IN_ALL = 24, 40  # branches at first: of the strategy, and with those that it rejects
_DEEPLY = 60  # more branches, when all below a node are asked for


class _Growth(NamedTuple):
    """All of one tree that has been computed and put into words."""

    tree: StrategyTree
    trunk: Twig
    grown: Grown
    twigs: Twigs
    note: str = ""
    has_gaps: bool = False

    def plus(self, more: Grown) -> "_Growth":
        grown = {**self.grown, **more}
        branches = list(walk(grown))
        return self._replace(
            grown=grown,
            twigs={**self.twigs, **twigs(more)},
            note=telling.note(self.tree, branches),
            has_gaps=any(each.unvalued for each in branches),
        )


class StrategyTreePanel(AnalysisPanel):
    def __init__(self, document: Document, controller: SolveController) -> None:
        super().__init__(document, controller, "its decision tree")
        view = self.view = TreeView()
        self.body.addWidget(view)
        self._growth: _Growth | None = None
        self._wanted: dict[Path, tuple[Branch, int]] = {}  # with how many branches to grow there
        self._picturer = Worker(self)
        for text, tip, run in (
            ("Fit", "Show the whole tree (0)", view.fit),
            ("Copy Picture", "Copy the tree as it is folded (Ctrl+C)", self.copy_picture),
            ("Save Picture…", "Save the tree as it is folded, as PNG or SVG", self.save_picture),
        ):
            self.add_control(text_button(text, tip, run))
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.customContextMenuRequested.connect(self._show_menu)
        view.wanted.connect(self._open)
        view.copy_asked.connect(self.copy_picture)
        self._picturer.finished.connect(self._on_picture)
        self._picturer.failed.connect(self._refuse_picture)

    def compute(self) -> None:
        diagram, solution, options = self.diagram, self.solution, self.options

        def job(**watching: Any) -> _Growth:
            tree = StrategyTree(diagram, solution, **options)
            grown = tree.grow(size=_FOLLOWED, **watching)
            return _Growth(tree, trunk(tree.root), {}, {}).plus(grown)

        self._wanted = {}
        self.run(job, self._plant)

    def _plant(self, growth: _Growth) -> None:
        """The strategy is shown while the options that it rejects are solved."""
        self.view.plant(growth.trunk, growth.twigs)
        self._show(growth)
        if growth.grown and not self.was_stopped:
            self._wanted[()] = growth.tree.root, _IN_ALL
            self._grow()

    def _open(self, twig: Twig, deeply: bool) -> None:
        known = sum(1 for _ in walk(self._growth.grown, twig.path)) if self._growth else 0
        self._wanted[twig.path] = twig.branch, known + _DEEPLY if deeply else 0
        if not self.busy:
            self._grow()

    def _grow(self) -> None:
        growth = self._growth
        assert growth is not None
        branch, size = self._wanted.pop(next(iter(self._wanted)))
        self.run(partial(_grown_further, growth, branch, size), self._extend)

    def _extend(self, growth: _Growth) -> None:
        self.view.extend(growth.twigs)
        self._show(growth)
        if self.was_stopped:
            self._wanted = {}
        elif self._wanted:
            self._grow()

    def _show(self, growth: _Growth) -> None:
        self._growth = growth
        self.exports = {"Decision tree": lambda: telling.sheet(growth.tree, [*walk(growth.grown)])}
        self.present(growth.note, incomplete=growth.has_gaps or self.was_stopped)

    def _show_menu(self, point: QPoint) -> None:
        view, menu = self.view, QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        goes_on = view.place.twig.branch.next_node is not None
        entries: list[tuple[str, Callable[[], object], bool]] = [
            (f"{'Fold' if view.place.children else 'Open'}\tEnter", view.toggle, goes_on),
            ("Open Further\t*", partial(view.open, True), goes_on),
            ("Fold Rejected Options", view.fold_rejected, True),
            ("Fold to Fit", view.fold_to_fit, True),
            ("Copy Picture", self.copy_picture, True),
            ("Save Picture…", self.save_picture, True),
        ]
        for text, run, enabled in entries:
            menu.addAction(text, run).setEnabled(enabled)
        menu.popup(view.mapToGlobal(point))

    def copy_picture(self) -> None:
        if (layout := self.view.plan) is not None:
            self._picturer.start(lambda _: tree_image(layout))

    def save_picture(self) -> None:
        suggestion, layout = dialogs.last_folder() / "Decision tree.png", self.view.plan
        if layout and (path := dialogs.choose_to_write(self, "Save Picture", suggestion, KINDS)):
            self._picturer.start(lambda _: save_tree(layout, path))

    def _on_picture(self, result: QImage | FilePath) -> None:
        if isinstance(result, QImage):
            QApplication.clipboard().setImage(result)
        done = "Copied the tree" if isinstance(result, QImage) else f"Wrote {result.name}"
        self.controller.status.emit(done)

    def _refuse_picture(self, error: Exception) -> None:
        dialogs.complain(self, "The picture could not be saved.", str(error))


def _grown_further(growth: _Growth, branch: Branch, size: int, **watching: Any) -> _Growth:
    below = {
        path: fan for path, fan in growth.grown.items() if path[: len(branch.path)] == branch.path
    }
    return growth.plus(growth.tree.with_rejected(below, size, branch, **watching))
