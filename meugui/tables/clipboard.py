"""The clipboard's versions of a copy: rows for any program, and more for our own tables."""

from contextlib import suppress
from dataclasses import replace

import msgspec
from PySide6.QtWidgets import QApplication

from engine.limits import MAX_PASTE_CHARACTERS
from meugui.tables.paste import Paste
from meugui.tables.true_values import with_true_values
from meugui.widgets.spreadsheet_copy import Rows, for_spreadsheet

_OWN_COPY = "application/x-meugui-cells"
_WITHOUT_DESKTOP = ("offscreen", "minimal", "vnc", "linuxfb", "eglfs")  # Qt's platforms


def put(rows: Rows, own: Paste) -> None:
    """Unless our own version has a text, it gets that of the rows."""
    data = for_spreadsheet(rows)
    data.setData(_OWN_COPY, msgspec.json.encode(replace(own, text=own.text or data.text())))
    QApplication.clipboard().setMimeData(data)


def release() -> None:
    """Without a desktop, Qt frees a copy only after Python has ended, and that crashes."""
    if QApplication.platformName() in _WITHOUT_DESKTOP:
        QApplication.clipboard().clear()


def take(as_shown: bool = False) -> Paste:
    data = QApplication.clipboard().mimeData()
    if data and data.hasFormat(_OWN_COPY):
        with suppress(msgspec.DecodeError):  # another release's copy
            return msgspec.json.decode(data.data(_OWN_COPY).data(), type=Paste)
    return Paste(text(as_shown))


def text(as_shown: bool = False) -> str:
    """Names are wanted as a spreadsheet shows them, and numbers as it holds them."""
    shown, data = QApplication.clipboard().text(), QApplication.clipboard().mimeData()
    if as_shown or not data or len(shown) > MAX_PASTE_CHARACTERS:
        return shown
    return with_true_values(shown, data.html())
