"""Copied parts of a diagram travel as native files, so they paste into any window."""

import msgspec
from PySide6.QtCore import QMimeData
from PySide6.QtGui import QGuiApplication

from engine import Diagram, FormatError
from engine.formats import native
from engine.model.fragments import Fragment

_DIAGRAM = "application/x-meugui-diagram"
_OUTSIDE = "application/x-meugui-outside"

_copied: dict[bytes, Diagram] = {}  # the last from this program, which need not be read back


def put(fragment: Fragment) -> None:
    data, text = QMimeData(), native.dumps(fragment.diagram)
    _copied.clear()
    _copied[text] = fragment.diagram
    data.setData(_DIAGRAM, text)
    data.setData(_OUTSIDE, msgspec.json.encode(fragment.outside))
    QGuiApplication.clipboard().setMimeData(data)


def holds_fragment() -> bool:
    data = QGuiApplication.clipboard().mimeData()
    return data is not None and data.hasFormat(_DIAGRAM)


def take() -> Fragment:
    if not holds_fragment():
        raise FormatError("The clipboard holds no nodes. Copy some first.")
    data = QGuiApplication.clipboard().mimeData()
    text = bytes(data.data(_DIAGRAM).data())
    diagram = _copied[text] if text in _copied else native.loads(text)
    try:
        outside = msgspec.json.decode(data.data(_OUTSIDE).data(), type=frozenset[str])
    except msgspec.MsgspecError as error:
        raise FormatError("The nodes on the clipboard are damaged. Copy them again.") from error
    return Fragment(diagram, outside)
