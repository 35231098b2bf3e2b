"""Commands about the window itself: its places, panels and theme, the manual, and closing."""

import platform
from collections.abc import Callable
from functools import cached_property, partial

import PySide6
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QApplication, QWidget

from engine.narration.registry import ANALYSES
from meugui import style
from meugui.actions import Command, make_actions
from meugui.results.panel import STRATEGY
from meugui.widgets import dialogs
from meugui.window.leads import add_cost_and_effect
from meugui.window.manual import Manual
from meugui.window.workspace import Workspace

_Keys = QKeySequence.StandardKey
_PLACES = {
    "model": ("Model", "Build the diagram", "Ctrl+1"),
    "analysis": ("Anal&ysis", "Ask questions of the answer", "Ctrl+2"),
    "solver": ("Sol&ver", "Watch the solver at work", "Ctrl+3"),
}
_TABS = {
    "table": ("&Table", "Edit the selected node’s numbers", "Ctrl+4"),
    "details": ("&Details", "Edit the selected node’s states and notes, or the model’s", "Ctrl+7"),
    "results": ("R&esults", "Read the best strategy", "Ctrl+8"),
    "parameters": ("Para&meters", "Name numbers for formulas and sensitivity analysis", "Ctrl+5"),
    "criteria": ("&Criteria", "Keep costs and effects apart, each in its own units", ""),
    "problems": ("&Problems", "List what stands in the way of solving", "Ctrl+6"),
    "convergence": ("C&onvergence", "Plot the solver’s progress", ""),
    "junction": ("&Junction Graph", "See the clusters that the solver works on", ""),
}
_JOBS = {
    "tutorial-drug": "Tutorial: a &Drug’s Development",
    "tutorial-cost-effectiveness": "Tutorial: &Cost-Effectiveness",
}
_DOCKS = {"sidebar": "Left Panel", "aside": "Right Panel", "bottom": "Bottom Panel"}
_THEMES = {
    "system": "Be light or dark as the desktop is",
    "light": "Always use the light theme",
    "dark": "Always use the dark theme",
}


class Viewing(QObject):
    workspace_needed = Signal()

    def __init__(
        self, workspace: Workspace, new_window: Callable[[], object], window: QWidget
    ) -> None:
        super().__init__(window)
        self._workspace, self._window = workspace, window
        analyses = {each.name: (each.question, "Ask this in Analysis", "") for each in ANALYSES}
        analyses["strategy"] = STRATEGY, "Read the answer and its rules, at full size", ""
        places = [
            Command(f"show_{name}", text, tip, partial(self._show_place, name), keys, name)
            for name, (text, tip, keys) in _PLACES.items()
        ]
        tabs = [
            Command(f"show_{name}", text, tip, partial(self._show_tab, name), keys)
            for name, (text, tip, keys) in (_TABS | analyses).items()
        ]
        themes = [
            Command(
                f"theme_{name}", f"&{name.title()}", tip, partial(_choose, name), checkable=True
            )
            for name, tip in _THEMES.items()
        ]
        self.commands = make_actions(self, [*places, *tabs, *themes, *self._others(new_window)])
        self.commands["quit"].setMenuRole(QAction.MenuRole.QuitRole)
        self.commands["about"].setMenuRole(QAction.MenuRole.AboutRole)
        group = QActionGroup(self)
        for name in _THEMES:
            group.addAction(self.commands[f"theme_{name}"])
        self.follow_theme()
        group = QActionGroup(self)
        for name in _PLACES:
            group.addAction(self.commands[f"show_{name}"]).setCheckable(True)
        self._follow_place(workspace.place)
        self._offer_questions()
        workspace.place_changed.connect(self._follow_place)
        workspace.analysis.changed.connect(self._offer_questions)
        workspace.model.docks["bottom"].topLevelChanged.connect(self.commands["detach"].setChecked)
        for name, text in _DOCKS.items():
            self.commands[f"toggle_{name}"] = toggle = workspace.model.docks[
                name
            ].toggleViewAction()
            toggle.setText(text)
            toggle.setToolTip(f"Show or hide the {text.lower()}")
            toggle.setStatusTip(toggle.toolTip())

    @cached_property
    def manual(self) -> Manual:
        return Manual(self._window)

    def follow_theme(self) -> None:
        """Tick the chosen theme, which any window may have changed."""
        self.commands[f"theme_{style.chosen()}"].setChecked(True)

    def _others(self, new_window: Callable[[], object]) -> list[Command]:
        workspace = self._workspace
        return [
            Command("new_window", "New &Window", "Open another window", new_window, "Ctrl+Shift+N"),
            Command(
                "cost_and_effect",
                "Add Cost and E&ffect",
                "Add these two criteria, with a parameter for the willingness to pay",
                lambda: add_cost_and_effect(workspace),
            ),
            Command("close", "&Close Window", "Close this window", self._window.close, "Ctrl+W"),
            Command("quit", "&Quit", "Close every window", self._quit, "Ctrl+Q"),
            Command(
                "detach",
                "&Detach Bottom Panel",
                "Give the table and the parameters a window of their own",
                workspace.model.docks["bottom"].setFloating,
                checkable=True,
            ),
            Command(
                "reset_layout", "Reset &Layout", "Put the panels back", workspace.model.reset_layout
            ),
            Command(
                "tutorial",
                "&Tutorial",
                "Build a first diagram, step by step",
                partial(self._read, "tutorial"),
                icon="help",
            ),
            *(
                Command(page, text, "A whole job, step by step", partial(self._read, page))
                for page, text in _JOBS.items()
            ),
            Command(
                "manual",
                "&Manual",
                "Read the manual",
                partial(self._read, "window"),
                _Keys.HelpContents,
            ),
            Command("about", "&About meugui", "Show the version", self._about),
        ]

    def _read(self, page: str) -> None:
        self.manual.show_page(page)

    def _follow_place(self, name: str) -> None:
        self.commands[f"show_{name}"].setChecked(True)

    def _offer_questions(self) -> None:
        questions = self._workspace.analysis
        for name in questions.names:
            self.commands[f"show_{name}"].setEnabled(name in questions.offered)

    def _show_place(self, name: str) -> None:
        self.workspace_needed.emit()
        self._workspace.show_place(name)
        self._window.activateWindow()
        self._workspace.places[name].setFocus()

    def _show_tab(self, name: str) -> None:
        self.workspace_needed.emit()
        page = self._workspace.show_tab(name)
        if page.window() is not QApplication.activeWindow():
            page.window().raise_()
            page.activateWindow()
        page.setFocus()

    def _quit(self) -> None:
        """Closes the main windows only, so that a detached panel is remembered as open."""
        for window in QApplication.topLevelWidgets():
            if isinstance(window, type(self._window)) and window.isVisible() and not window.close():
                return

    def _about(self) -> None:
        from importlib.metadata import version

        dialogs.ask(
            self._window,
            f"meugui {version('meugui')}",
            "Draw, solve and analyse influence diagrams.\n\n"
            "The solver is MEU belief propagation, from Liu and Ihler, “Belief Propagation for "
            "Structured Decision Making” (UAI 2012).\n\n"
            f"Python {platform.python_version()}, Qt for Python {PySide6.__version__}",
            {"OK": dialogs.ACCEPT},
            "app",
        )


def _choose(theme: str, checked: bool) -> None:
    if checked and theme != style.chosen():
        style.choose(theme)
