"""A seeded user who clicks, drags and types at random: the things that it does."""

import time
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtWidgets import (
    QApplication,
)

import engine
from engine import Kind, Options, edits
from engine.expressions import DISTRIBUTIONS, written
from engine.model.submodels import key_of
from meugui.actions import commit_typing
from meugui.canvas.commands import NESTING
from meugui.inspector.scenario_grid import ScenarioGrid
from meugui.tables.forms import set_form
from meugui.window.main_window import MainWindow, open_windows
from meugui.window.welcome import examples
from tests.support import canvas, driving
from tests.support.random_user import WORDS, RandomUser
from tests.support.workers import is_idle

KEYS = (
    *("Return", "Escape", "Tab", "Shift+Tab", "Del", "Backspace", "F2", "Space", "Ins", "End"),
    *("Left", "Right", "Up", "Down", "Shift+Right", "Shift+Down", "Alt+Up", "Alt+Down"),
    *("Ctrl+A", "Ctrl+C", "Ctrl+X", "Ctrl+V", "Ctrl+D", "Ctrl+Z", "Ctrl+Y", "Ctrl+M", "Ctrl+U"),
)
PASTES = (
    *("0.2\n0.8", "1\t2\n3\t4\n", "low\nmid\nhigh", "50%\t50%", "1,5;2,5", "\t\n", "{}"),
    *("Age\tRisk\n1\t0,5\n3\t0,25", "price\t$2M\np1\tprice / 2", "1\t1,250"),
    *("#\t0.1\n0\t#", "12\t3\n0\t7", "Age\tMen\tWomen\n0-64\t0.1\t0.2\n65+\t0.3\t0.4"),
)
# How often each action is taken.
EDITING = {
    "add_node": 5, "draw_arc": 8, "move_node": 3, "click_node": 8, "type_in_table": 12,
    "press_key": 14, "edit_command": 12, "paste": 2, "poke_details": 5, "undo": 3,
    "enter_likelihood": 3, "write_formula": 4, "make_noisy": 1, "poke_parameters": 3,
    "tick_condition": 7, "type_condition": 2, "choose_order": 1,
    "write_distribution": 2, "switch_decision": 2, "enter_value": 2, "poke_criteria": 2,
    "draw_past_arc": 3, "click_arc": 2, "type_horizon": 1, "switch_period": 3, "poke_time": 4,
    "go_to_problem": 2, "move_arc_end": 3, "edit_distribution": 1,
}  # fmt: skip
EVERYTHING = EDITING | {
    "solve": 8, "any_command": 10, "poke": 20, "show_tab": 6, "open_model": 6, "context_menu": 2,
    "scroll": 2, "resize": 0.5, "close_in_mid_solve": 0.4,
    "group": 2, "work_submodel": 4, "go_to_place": 4, "study": 12,
    "fold_tree": 3, "edit_scenario": 3,
}  # fmt: skip
_EDIT_MENUS = ("&Edit", "&Diagram", "&Add", "Change &Kind", "A&lign", "&Table")
_SLOW_OR_FINAL = ("quit", "close", "new_window", "theme_system", "theme_light", "theme_dark")


def _as_number(node):
    return f'({written(node.name)} = "{node.states[0]}")' if node.states else written(node.name)


class Monkey(RandomUser):
    needs_canvas = (
        *("add_node", "draw_arc", "draw_past_arc", "click_arc", "move_node", "click_node"),
        *("move_arc_end", "group", "work_submodel", "scroll"),
    )

    def __init__(self, window, folder, seed, habits=EVERYTHING):
        super().__init__(window, folder, seed, habits)

    def add_node(self):
        if self.window.workspace.sidebar.isVisible():
            tools = ["chance", "chance", "decision", "utility", "calculation", "quantity", "note"]
            tool = self._noted(self.random.choice(tools))
            driving.drag_out(self.window, tool, self._point(self.window.workspace.canvas))
            driving.type_text(
                self.window, self.random.choice(WORDS) + self.random.choice(["", "\n"])
            )

    def draw_arc(self):
        commit_typing()
        if names := self._names():
            driving.draw_arc(self.window, *self.random.choices(names, k=2))

    def draw_past_arc(self):
        commit_typing()
        if (names := self._names()) and self.window.workspace.sidebar.isVisible():
            ends = self.random.choice(names)
            driving.draw_past_arc(self.window, ends, self.random.choice([ends, *names[:2]]))

    def click_arc(self):
        commit_typing()
        view = self.window.workspace.canvas
        if view.scene.drawn_arcs:
            ends = self._noted(view.scene.arc_names(self.random.randrange(view.scene.drawn_arcs)))
            view.setFocus()
            view.select(arcs=[ends])
            if self.random.random() < 0.5:
                driving.press(self.window, "Del")
            else:
                canvas.context_menu(view, canvas.middle_of_arc(view, *ends))

    def type_horizon(self):
        self.window.commands["horizon"].trigger()
        text = self.random.choice(["0", "1", "3", "8 years", "99999", "x"])
        driving.type_text(self.window, self._noted(text) + "\n")

    def switch_period(self):
        if self._select(lambda node: node.first):
            heading = self.window.workspace.show_tab("table").editor.heading
            self.random.choice([heading.first, heading.first, heading.later]).click()
            self._type()

    def poke_time(self):
        if self.random.random() < 0.3 or not self._select(lambda node: node.repeats):
            self.window.document.select([])
        table = self.window.workspace.show_tab("table")
        self.poke(self.random.choice([self.window.workspace.show_tab("details").time, table]))

    def go_to_problem(self):
        panel = self.window.workspace.problems
        if found := engine.problems(self.window.document.diagram):
            panel.chosen.emit(self.random.choice(found))

    def move_node(self):
        view = self.window.workspace.canvas
        if names := self._names():
            canvas.drag(view, canvas.title_of(view, self.random.choice(names)), self._point(view))

    def click_node(self):
        view = self.window.workspace.canvas
        if names := self._names():
            keys = self.random.choice([canvas.NO_KEYS] * 3 + [Qt.KeyboardModifier.ShiftModifier])
            canvas.click(view, canvas.title_of(view, self.random.choice(names)), keys)

    def type_in_table(self):
        if len(self.window.document.selection) != 1 and (names := self._names()):
            self.window.document.select([self.random.choice(names)])
        self.window.workspace.show_tab("table")
        cells = self.window.workspace.table.grid.viewport()
        canvas.click(cells, QPoint(self.random.randrange(260), self.random.randrange(120)))
        self._type()

    def enter_likelihood(self):
        if node := self._select(lambda node: node.kind is Kind.CHANCE and node.states):
            menu = self.window.workspace.canvas.menu_at(QPointF())
            canvas.pick(menu, "Evidence", "Uncertain…")
            for _ in node.states[:3]:
                self._type()
                driving.press(self.window, "Tab")

    def write_formula(self):
        """One that works, as few typed at random would, so that calculations get solved."""
        if node := self._select(lambda node: not (node.states or node.between)):
            parents = map(self.window.document.diagram.__getitem__, node.parents)
            terms = ["2", *map(_as_number, parents)]
            formula = self._noted(self.random.choice([" + ", " * "]).join(terms))
            self.window.document.edit(
                "Formula", lambda d: edits.update(d, node.name, formula=formula)
            )

    def write_distribution(self):
        if self._select(lambda node: node.is_quantity):
            form = self.window.workspace.show_tab("table").editor.form
            name = self._noted(self.random.choice(list(DISTRIBUTIONS)))
            form.choose(name)
            for field, number in zip(form.fields, DISTRIBUTIONS[name].example, strict=False):
                field.setFocus()
                field.selectAll()
                text = self.random.choice([str(number)] * 8 + [self.random.choice(WORDS)])
                driving.type_text(self.window, self._noted(text) + "\n")

    def switch_decision(self):
        if node := self._select(lambda node: node.kind is Kind.DECISION):
            menu = self.window.workspace.canvas.menu_at(QPointF())
            canvas.pick(menu, "Decide Among Options" if node.between else "Decide an Amount")

    def enter_value(self):
        if node := self._select(lambda node: node.is_quantity or node.between):
            menu = self.window.workspace.canvas.menu_at(QPointF())
            canvas.pick(menu, "Fix To…" if node.between else "Evidence…")
            self._type()

    def poke_criteria(self):
        panel = self.window.workspace.show_tab("criteria")
        self._trigger(list(panel.commands.values()))
        self.poke(panel.view)

    def tick_condition(self):
        if editor := self._open_condition():
            tree = editor.ticks.tree
            for _ in range(self.random.randint(1, 2)):  # a tick may rebuild the list
                if tree.isVisible() and (boxes := list(editor.ticks.boxes().values())):
                    tree.scrollToItem(box := self.random.choice(boxes))
                    canvas.click(tree.viewport(), tree.visualItemRect(box).center())

    def type_condition(self):
        if editor := self._open_condition():
            node = self.random.choice(self.window.document.diagram.nodes)
            text = self.random.choice([f"{_as_number(node)} > 0", self.random.choice(WORDS)])
            editor.formula.setFocus()
            editor.formula.selectAll()
            driving.type_text(self.window, self._noted(text + self.random.choice(["\n", ""])))

    def choose_order(self):
        self.window.commands[self.random.choice(["fixed_order", "free_order"])].trigger()

    def _open_condition(self):
        if self._select(lambda node: True) is None:
            return None
        conditions = self.window.workspace.show_tab("details").conditions
        slot = self._noted(self.random.choice(list(conditions.rows)))
        if slot != conditions.editor.slot:
            conditions.rows[slot].button.click()
        driving.pause(0)
        return conditions.editor

    def make_noisy(self):
        if node := self._select(lambda node: node.states and node.parents):
            self.window.document.edit("Noisy", lambda d: set_form(d, node.name, "noisy"))

    def poke_parameters(self):
        panel = self.window.workspace.show_tab("parameters")
        self._trigger(list(panel.commands.values()))
        self._type()
        self.poke(self.random.choice([panel.view, panel.series_view]))
        self.random.choice([self.paste, self.press_key])()

    def group(self):
        commit_typing()
        if names := self._names():
            self.window.document.select(self.random.choices(names, k=3))
            self.window.commands["group"].trigger()
            self._type()

    def work_submodel(self):
        commit_typing()
        view = self.window.workspace.canvas
        if submodels := self.window.document.diagram.submodels:
            view.go_to((chosen := self.random.choice(submodels)).inside)
            view.setFocus()
            view.select([key_of(self._noted(chosen.name))])
        actions = [self.window.commands[name] for name in NESTING]
        if any(action.isEnabled() for action in actions):
            self._trigger(actions)

    def move_arc_end(self):
        commit_typing()
        view = self.window.workspace.canvas
        if view.scene.drawn_arcs:
            arc = self.random.randrange(view.scene.drawn_arcs)
            canvas.click(view, canvas.middle_of_arc(view, *self._noted(view.scene.arc_names(arc))))
            if arc < view.scene.drawn_arcs:
                end = view.scene.courses(np.array([arc]))[0, self.random.choice([0, -1])]
                goal = view.position_of(self.random.choice(list(view.scene.index)))
                canvas.drag(view, view.camera.to_view(end).toPoint(), goal)

    def edit_distribution(self):
        """One that works, so that there are draws to analyse."""
        if parameters := self.window.document.diagram.parameters:
            chosen = self.random.choice(parameters)
            spread = replace(chosen, distribution=f"normal({chosen.value!r}, 0.001)")
            changed = tuple(spread if each is chosen else each for each in parameters)
            if np.isfinite(chosen.value):
                self.window.document.edit("Spread", lambda d: replace(d, parameters=changed))

    def go_to_place(self):
        driving.press(self.window, self._noted(f"Ctrl+{self.random.randint(1, 8)}"))

    def study(self, name=""):
        """Open a question or a view of the solver, often wait for it, and work its controls."""
        workspace = self.window.workspace
        name = name or self.random.choice([*workspace.analysis.offered, *workspace.solver.offered])
        page = workspace.show_tab(self._noted(name))
        end = time.perf_counter() + self.random.choice([0, 0.7, 0.7])
        driving.wait_until(lambda: is_idle(self.window) or time.perf_counter() > end)
        for _ in range(self.random.randrange(1, 5)):
            driving.pause()
            if self._blocker() is None and page.isVisible():
                self.random.choice([partial(self.poke, page)] * 3 + [self.press_key])()

    def fold_tree(self):
        if "strategy_tree" in self.window.workspace.names:
            self.study("strategy_tree")

    def edit_scenario(self):
        if "scenarios" in self.window.workspace.names:
            grid = self.window.workspace.show_tab("scenarios").findChild(ScenarioGrid)
            for _ in range(4):
                driving.pause()
                if self._blocker() is None:
                    self.poke(grid)
            self.paste()

    def press_key(self):
        driving.press(self.window, self._noted(self.random.choice(KEYS)))

    def paste(self):
        QApplication.clipboard().setText(self._noted(self.random.choice(PASTES)))
        driving.press(self.window, "Ctrl+V")

    def undo(self):
        for _ in range(self.random.randrange(1, 4)):
            self.window.commands[self.random.choice(["undo", "undo", "redo"])].trigger()

    def edit_command(self):
        actions = [action for name in _EDIT_MENUS for action in self.window.menus[name].actions()]
        self._trigger([action for action in actions if action.objectName()])

    def any_command(self):
        commands = self.window.commands
        self._trigger([commands[name] for name in commands if name not in _SLOW_OR_FINAL])

    def poke_details(self):
        self.poke(self.window.workspace.show_tab(self.random.choice(["details", "parameters"])))

    def solve(self):
        driving.press(self.window, self.random.choice(["F5"] * 5 + ["Shift+F5", "F6", "F7"]))

    def show_tab(self):
        workspace = self.window.workspace
        workspace.show_tab(self._noted(self.random.choice(workspace.names)))
        driving.pause(self.random.choice([0, 0, 0.05]))

    def open_model(self):
        if self.random.random() < 0.25:
            self.window.opening.open(self.hard)
        else:
            self.window.opening.open_example(self.random.choice(list(examples())))
        if self.random.random() < 0.7:
            driving.wait_until(lambda: not self.window.opening.worker.busy)
            self.solve()

    def context_menu(self):
        workspace = self.window.workspace
        widget = self.random.choice([workspace.canvas, workspace.table.grid.viewport()])
        if widget.isVisible():
            canvas.context_menu(widget, self._point(widget))

    def scroll(self):
        view = self.window.workspace.canvas
        keys = self.random.choice([canvas.NO_KEYS, Qt.KeyboardModifier.ControlModifier])
        canvas.wheel(view, self._point(view), self.random.uniform(-3, 3), keys)

    def resize(self):
        self.window.resize(self.random.randrange(700, 1500), self.random.randrange(500, 900))

    def close_in_mid_solve(self):
        old, new = self.window, MainWindow.show_new()
        old.opening.open(self.hard)
        driving.wait_until(lambda: not old.opening.worker.busy)
        old.commands["solve"].trigger()
        driving.pause(self.random.uniform(0, 0.03))
        while old in open_windows:
            old.close()
        self.window = new
        new.controller.options = Options(time_limit=0.5)
        new.opening.new()
