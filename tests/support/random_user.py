"""Taking seeded actions in the window, and answering its dialogs at random."""

import random
from collections import Counter, deque
from contextlib import contextmanager
from functools import partial

from PySide6.QtCore import QObject, QPoint, Qt, QTimer, QUrl, Slot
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
from engine import Options
from meugui.actions import commit_typing
from tests.support import canvas, driving

WORDS = (
    *("0.3", "30%", "1/3", "-5", "0", "1", "1e12", "1e-300", "1e999", "nan", "#", "", " ", "0,5"),
    *("<b>R&D", "=1+1", "価格", "price", "price * 2", "2 ** 9999", "Oil", "yes", "x" * 90, '"\\'),
    *("$250M", "p1", "p1 + p2", "lookup(series1, 2)", "Chance + 1", "Calculation * 2", "Utility"),
    *("t / 100", "previous(Chance)", "previous(Calculation) + 1", "periods_in(State) / 99", "* p1"),
)


class RandomUser(QObject):
    """``habits`` says how often each method is called.

    Every file that it reads or writes through a dialog is in ``folder``.
    """

    needs_canvas = ()

    def __init__(self, window, folder, seed, habits):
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
        if name in self.needs_canvas and not self.window.workspace.canvas.isVisible():
            self.window.workspace.show_place("model")
        getattr(self, name)()
        driving.pause(0)
        driving.wait_until(lambda: self._blocker() is None)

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
        if self._blocker() in (None, area) and self.random.random() < 0.5:
            self._type()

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
            names = ["a", "価格", "b.xdsl", "c.net", "d.html", "e.svg", "f.csv"]
            files = (
                [self.folder / name for name in names] if saving else sorted(self.folder.iterdir())
            )
            blocker.findChild(QLineEdit, "fileNameEdit").setText(str(choose(files)))
            QTimer.singleShot(0, blocker, choose([blocker.accept] * 3 + [blocker.reject]))
        elif isinstance(blocker, QMenu):
            enabled = [action for action in blocker.actions() if action.isEnabled()]
            actions = [each for each in enabled if not canvas.submenu_entries(blocker, each)]
            blocker.hide()
            if actions:
                QTimer.singleShot(0, blocker, choose(actions).trigger)
            QTimer.singleShot(0, blocker, blocker.close)
        elif isinstance(blocker, QDialog) and "poke" in self.habits and choose([1, 1, 1, 0]):
            QTimer.singleShot(0, blocker, partial(self.poke, blocker))
        elif isinstance(blocker, QDialog):
            QTimer.singleShot(0, blocker, choose([blocker.accept, blocker.reject]))
        elif blocker is not None:  # the list of a combo box or a completer
            for key in (choose([Qt.Key.Key_Down, Qt.Key.Key_Up]), Qt.Key.Key_Return):
                QTest.keyClick(blocker.focusWidget() or blocker, key)
            blocker.close()
