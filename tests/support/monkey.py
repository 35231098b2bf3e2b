"""A seeded user who clicks, drags and types at random, and answers dialogs at random too."""

import random
from collections import Counter, deque
from contextlib import contextmanager

from PySide6.QtCore import QObject, QPoint, QPointF, Qt, QTimer, QUrl, Slot
from PySide6.QtGui import QDesktopServices
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QDialog,
    QFileDialog,
    QLineEdit,
    QMenu,
    QMessageBox,
    QWidget,
)

import engine
from engine import Kind, Options, edits
from engine.expressions import DISTRIBUTIONS, written
from meugui.actions import commit_typing
from meugui.tables.forms import set_form
from meugui.window.main_window import MainWindow, open_windows
from meugui.window.welcome import examples
from tests.support import canvas, driving

WORDS = (
    *("0.3", "30%", "1/3", "-5", "0", "1", "1e12", "1e-300", "1e999", "nan", "#", "", " ", "0,5"),
    *("<b>R&D", "=1+1", "価格", "price", "price * 2", "2 ** 9999", "Oil", "yes", "x" * 90, '"\\'),
    *("$250M", "p1", "p1 + p2", "lookup(series1, 2)", "Chance + 1", "Calculation * 2", "Utility"),
    *("t / 100", "previous(Chance)", "previous(Calculation) + 1", "periods_in(State) / 99", "* p1"),
)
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
    "go_to_problem": 2,
}  # fmt: skip
EVERYTHING = EDITING | {
    "solve": 8, "any_command": 10, "poke": 20, "show_tab": 6, "open_model": 3, "context_menu": 2,
    "scroll": 2, "resize": 0.5, "close_in_mid_solve": 0.4,
}  # fmt: skip
_EDIT_MENUS = ("&Edit", "&Diagram", "&Add", "Change &Kind", "A&lign", "&Table")
_SLOW_OR_FINAL = ("quit", "close", "new_window", "theme_system", "theme_light", "theme_dark")


def _as_number(node):
    return f'({written(node.name)} = "{node.states[0]}")' if node.states else written(node.name)


class Monkey(QObject):
    """Every file that it reads or writes through a dialog is in ``folder``."""

    def __init__(self, window, folder, seed, habits=EVERYTHING):
        super().__init__()
        self.window, self.folder, self.habits = window, folder, habits
        self.random = random.Random(seed)
        self.counts, self.recent = Counter(), deque(maxlen=12)
        self._answers = random.Random(seed)  # apart, since dialogs come at uncertain moments
        self.hard = folder / "hard.meu"  # takes long enough to be edited and closed in mid-solve
        engine.save(engine.random_limid(40, seed=seed), self.hard)
        (folder / "broken.meu").write_text("{")
        window.controller.options = Options(time_limit=0.5)

    @contextmanager
    def on_the_loose(self):
        timer = QTimer(interval=5)
        timer.timeout.connect(self._answer)
        timer.start()
        for scheme in ("file", "http", "https"):
            QDesktopServices.setUrlHandler(scheme, self, "ignore")
        try:
            yield self
        except Exception:
            print("The last actions:", *self.recent, sep="\n  ")
            raise
        finally:
            timer.stop()
            for scheme in ("file", "http", "https"):
                QDesktopServices.unsetUrlHandler(scheme)

    @Slot(QUrl)
    def ignore(self, url):
        """Opens no other program."""

    def act(self):
        (name,) = self.random.choices(list(self.habits), list(self.habits.values()))
        self.counts[name] += 1
        self.recent.append(name)
        if not self.window.isActiveWindow():
            self.window.activateWindow()
            driving.pause()
        getattr(self, name)()
        driving.pause(0)
        driving.wait_until(lambda: self._blocker() is None, 20)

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

    def poke(self, area=None):
        """Click, double-click or drag on any control, and perhaps type."""
        workspace = self.window.workspace
        area = area or self.random.choice([workspace, workspace, self.window])
        widgets = [
            widget
            for widget in area.findChildren(QWidget)
            if widget.isVisible()
            and widget.isEnabled()
            and widget.window() is area.window()
            and (isinstance(widget, QAbstractButton) or not widget.findChildren(QLineEdit))
            and widget is not self.window.menuBar()
            and min(widget.width(), widget.height()) > 0
        ]
        if not widgets:
            return
        widget, roll = self.random.choice(widgets), self.random.random()
        self._noted(f"{type(widget).__name__} in {type(widget.parent()).__name__}")
        if roll < 0.15:
            QTest.mouseDClick(widget, canvas.LEFT, canvas.NO_KEYS, self._point(widget))
        elif roll < 0.25:
            canvas.drag(widget, self._point(widget), self._point(widget))
        else:
            canvas.click(widget, self._point(widget))
        if self._blocker() is None and self.random.random() < 0.5:
            self._type()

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

    def _select(self, wanted):
        commit_typing()
        nodes = list(filter(wanted, self.window.document.diagram))
        if nodes:
            node = self.random.choice(nodes)
            self.window.document.select([self._noted(node.name)])
            return node
        return None

    def _names(self):
        return [node.name for node in self.window.document.diagram]

    def _point(self, widget):
        return QPoint(*(self.random.randrange(max(1, side)) for side in widget.size().toTuple()))

    def _noted(self, detail):
        self.recent[-1] += f" {detail!r}"
        return detail

    def _type(self):
        ending = self.random.choice(["\n", "\n", ""])
        driving.type_text(self.window, self._noted(self.random.choice(WORDS) + ending))

    def _trigger(self, actions):
        action = self.random.choice([action for action in actions if action.isEnabled()])
        self._noted(action.text())
        action.trigger()

    @staticmethod
    def _blocker():
        return QApplication.activePopupWidget() or QApplication.activeModalWidget()

    def _answer(self):
        blocker, choose = self._blocker(), self._answers.choice
        if isinstance(blocker, QMessageBox):
            QTimer.singleShot(0, blocker, choose(blocker.buttons()).click)
        elif isinstance(blocker, QFileDialog):
            saving = blocker.acceptMode() == QFileDialog.AcceptMode.AcceptSave
            names = ["a", "価格", "b.xdsl", "c.net", "d.html"]
            files = (
                [self.folder / name for name in names] if saving else sorted(self.folder.iterdir())
            )
            blocker.findChild(QLineEdit, "fileNameEdit").setText(str(choose(files)))
            QTimer.singleShot(0, blocker, choose([blocker.accept] * 3 + [blocker.reject]))
        elif isinstance(blocker, QMenu):
            actions = [a for a in blocker.actions() if a.isEnabled() and not a.menu()]
            blocker.hide()
            if actions:
                QTimer.singleShot(0, blocker, choose(actions).trigger)
            QTimer.singleShot(0, blocker, blocker.close)
        elif isinstance(blocker, QDialog):
            QTimer.singleShot(0, blocker, choose([blocker.accept, blocker.reject]))
        elif blocker is not None:  # the list of a combo box or a completer
            for key in (choose([Qt.Key.Key_Down, Qt.Key.Key_Up]), Qt.Key.Key_Return):
                QTest.keyClick(blocker.focusWidget() or blocker, key)
            blocker.close()
