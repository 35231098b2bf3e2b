"""Answering the window's modal dialogs as a user would."""

from contextlib import contextmanager
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox


@contextmanager
def answering(*answers):
    """Give these answers in turn: a button's text, or a Path for a file dialog.

    Yields the list of messages shown. Any further dialog is dismissed, and fails the test.
    """
    waiting, shown, unexpected = list(answers), [], []
    already_open = QApplication.activeModalWidget()

    def accept(dialog):
        timer.start()
        dialog.accept()

    def look():
        dialog = QApplication.activeModalWidget()
        if isinstance(dialog, QMessageBox):
            shown.append(f"{dialog.text()} {dialog.informativeText()}")
            buttons = {button.text(): button for button in dialog.buttons()}
            if waiting and waiting[0] in buttons:
                QTest.mouseClick(buttons[waiting.pop(0)], Qt.MouseButton.LeftButton)
                return
        elif isinstance(dialog, QFileDialog) and waiting and isinstance(waiting[0], Path):
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(waiting.pop(0)))
            timer.stop()  # or it might look again before the dialog has gone
            QTimer.singleShot(0, dialog, partial(accept, dialog))
            return
        if dialog not in (None, already_open):
            unexpected.append(
                shown[-1] if isinstance(dialog, QMessageBox) else dialog.windowTitle()
            )
            dialog.close()

    timer = QTimer(interval=15)
    timer.timeout.connect(look)
    timer.start()
    try:
        yield shown
    finally:
        timer.stop()
    assert not unexpected, f"unexpected dialogs: {unexpected}"
    assert not waiting, f"never asked for {waiting}"
