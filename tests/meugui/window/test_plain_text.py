"""Users' names stay text wherever the window shows them."""

from dataclasses import replace

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction, QTextDocumentFragment
from PySide6.QtGui import Qt as GuiQt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QGraphicsTextItem,
    QGraphicsView,
    QLabel,
    QWidget,
)

import engine
from engine import Diagram, Parameter, chance, decision, utility
from engine.model import formulas
from meugui.widgets import dialogs
from tests.support import canvas
from tests.support.dialogs import answering
from tests.support.driving import open_file, pause, press, settle

MARKUP, FORMULA, CJK = "<b>R&D", "=1+1", "価格"


def awkward():
    states = [MARKUP, FORMULA]
    return formulas.recalculate(
        Diagram.of(
            chance(CJK, states, [0.4, 0.6], note=MARKUP),
            chance(FORMULA, states, [[0.9, 0.1], [0.2, 0.8]], [CJK]),
            decision(MARKUP, states, [FORMULA], note=MARKUP),
            decision(f"{MARKUP} 2", states),
            utility(f"{MARKUP} 3", [[9, -4], [0, 1]], [MARKUP, CJK]),
            utility(f"{MARKUP} 4", parents=[f"{MARKUP} 2"], formula="price"),
            parameters=(Parameter("price", 1, 0, 2, MARKUP),),
            title=MARKUP,
            note=MARKUP,
            units=MARKUP,
        )
    )


def rendered(text, style=Qt.TextFormat.AutoText):
    guessed = style == Qt.TextFormat.AutoText and GuiQt.mightBeRichText(text)
    if guessed or style == Qt.TextFormat.RichText:
        return QTextDocumentFragment.fromHtml(text).toPlainText()
    return text


def without_mnemonics(text):
    return text.replace("&&", "\0").replace("&", "").replace("\0", "&")


def shown_texts(window):
    """What a user would read, after Qt's own treatment of markup and ampersands."""
    for action in window.findChildren(QAction):
        yield without_mnemonics(action.text())
    for widget in window.findChildren(QWidget):
        yield rendered(widget.toolTip())
        if isinstance(widget, QLabel):
            yield rendered(widget.text(), widget.textFormat())
        elif isinstance(widget, QAbstractButton):
            yield without_mnemonics(widget.text())
        elif isinstance(widget, QGraphicsView):
            for item in widget.scene().items():
                yield rendered(item.toolTip())
                if isinstance(item, QGraphicsTextItem):
                    yield item.toPlainText()
        elif isinstance(widget, QAbstractItemView) and (model := widget.model()) is not None:
            for row in range(model.rowCount()):
                for column in range(8):
                    tip = model.index(row, column).data(Qt.ItemDataRole.ToolTipRole)
                    yield rendered(tip or "")


def assert_plain(texts):
    texts = set(texts)
    assert any(MARKUP in text for text in texts)
    for text in texts:
        rest = text.replace(MARKUP, "").replace(MARKUP.lower(), "")
        assert not any(sign in rest for sign in ("R&", "r&", "RD", "&lt;", "&amp;")), text


def test_the_check_notices_markup_that_is_obeyed(qtbot):
    qtbot.addWidget(holder := QWidget())
    QLabel(MARKUP, holder).setTextFormat(Qt.TextFormat.PlainText)
    assert_plain(shown_texts(holder))
    QLabel(f"{MARKUP} is read as bold", holder)
    with pytest.raises(AssertionError):
        assert_plain(shown_texts(holder))


def test_a_message_box_shows_markup_as_text(window):
    def look():
        box = QApplication.activeModalWidget()
        texts.extend(shown_texts(box))
        box.close()

    texts = []
    QTimer.singleShot(0, look)
    dialogs.complain(window, f"{MARKUP} failed", f"{MARKUP} is why")
    assert {f"{MARKUP} failed", f"{MARKUP} is why"} <= set(texts)


def test_names_stay_text_across_the_window(window, tmp_path):
    engine.save(awkward(), tmp_path / "R&D.meu")
    workspace, texts = window.workspace, []
    open_file(window, tmp_path / "R&D.meu")
    window.file.origin = replace(window.file.origin, name=MARKUP)
    press(window, "F5")
    settle(window)
    assert window.controller.solution is not None
    for name in workspace.names:
        workspace.show_tab(name)
        settle(window, 0.06)
        texts += shown_texts(window)
    workspace.show_tab("details")
    workspace.show_tab("table")
    for node in window.document.diagram:
        window.document.select([node.name])
        pause()
        menu = canvas.context_menu(workspace.canvas, canvas.title_of(workspace.canvas, node.name))
        texts += shown_texts(window)
        menu.close()
    window.document.edit(f"Blank {MARKUP}", lambda d: engine.edits.update(d, CJK, table=[1, 1]))
    window.document.edit("Cycle", lambda d: engine.edits.add_arc(d, MARKUP, CJK))
    press(window, "F5")
    settle(window, 0.1)
    with answering("Cancel") as shown:
        window.close()
    assert_plain(text.replace("R&D.meu", "") for text in (*texts, *shown, *shown_texts(window)))
    assert all(any(name in text for text in texts) for name in (FORMULA, CJK))
