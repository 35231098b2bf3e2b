import errno
import os
import threading
from dataclasses import replace

import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

import engine
from engine import edits
from meugui.document import recent
from meugui.window.main_window import open_windows
from tests.support.dialogs import answering
from tests.support.driving import open_file, pause, run, settle
from tests.support.examples import oil_wildcatter, umbrella


@pytest.fixture
def oil(window, tmp_path):
    """The path of a file that is open in the window."""
    path = tmp_path / "my models" / "oil.meu"
    path.parent.mkdir()
    engine.save(oil_wildcatter(), path)
    open_file(window, path)
    return path


def change(window):
    window.document.edit("Rename", lambda diagram: edits.rename(diagram, "Oil", "Gas"))


def test_the_title_shows_the_file_and_whether_it_is_saved(window, oil):
    assert window.windowTitle().startswith("oil.meu") and not window.isWindowModified()
    assert all(node.position is not None for node in window.document.diagram)
    change(window)
    assert window.isWindowModified()
    run(window, "save")
    assert not window.isWindowModified()
    assert "Gas" in engine.load(oil)
    assert recent.files() == [oil]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"{ nonsense", "bad.meu"), (b'{"format": "meugui", "version": 99}', "newer")],
)
def test_a_broken_file_gives_one_message_and_changes_nothing(window, oil, content, cause):
    change(window)
    before, bad = window.document.diagram, oil.with_name("bad.meu")
    bad.write_bytes(content)
    with answering("OK") as shown:
        open_file(window, bad)
    assert cause in shown[0]
    assert window.document.diagram is before and window.file.origin.path == oil
    assert window.document.undo_stack.canUndo()


@pytest.mark.parametrize("command", ["new", "close"])
@pytest.mark.parametrize("answer", ["Save", "Don’t Save", "Cancel"])
def test_unsaved_work_is_never_dropped_without_asking(window, oil, command, answer):
    change(window)
    with answering(answer):
        window.commands[command].trigger()
    assert ("Gas" in engine.load(oil)) == (answer == "Save")
    kept = window in open_windows and "Gas" in window.document.diagram
    assert kept == (answer == "Cancel")


def test_reopening_a_file_and_saving_first_keeps_the_saved_changes(window, oil):
    change(window)
    with answering("Save"):
        open_file(window, oil)
    assert "Gas" in window.document.diagram and "Gas" in engine.load(oil)


def test_a_failed_save_keeps_the_old_file_and_the_document(window, oil, monkeypatch):
    def full(_descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    old = oil.read_bytes()
    change(window)
    monkeypatch.setattr(os, "fsync", full)
    with answering("Save", "Cancel") as shown:
        assert not window.close()
    assert shown[1].startswith("The diagram was not saved.") and "no space left" in shown[1]
    assert oil.read_bytes() == old and list(oil.parent.iterdir()) == [oil]
    assert window.isWindowModified() and "Gas" in window.document.diagram


@pytest.fixture
def slow_disk(oil, monkeypatch):
    """Each save waits for a release of this, and then writes."""
    gate, save = threading.Semaphore(0), engine.save

    def held(diagram, path):
        assert gate.acquire(timeout=60)
        return save(diagram, path)

    monkeypatch.setattr(engine, "save", held)
    return gate


def retitle(window):
    window.document.edit("Title", lambda diagram: replace(diagram, title="Later"))


def test_an_edit_during_a_save_stays_unsaved_until_it_is_undone(window, oil, slow_disk):
    change(window)
    window.commands["save"].trigger()
    pause()
    assert window.isWindowModified()
    retitle(window)
    slow_disk.release()
    settle(window)
    saved = engine.load(oil)
    assert "Gas" in saved and saved.title != "Later" and window.isWindowModified()
    assert engine.load(window.file.autosave.copy.file).title == "Later"
    marks = []
    for step in ("undo", "undo", "redo", "redo"):
        run(window, step)
        marks.append(window.isWindowModified())
    assert marks == [False, True, False, True]


def test_undoing_during_a_save_leaves_work_unsaved(window, oil, slow_disk):
    change(window)
    window.commands["save"].trigger()
    window.commands["undo"].trigger()
    slow_disk.release()
    with answering("Cancel"):
        assert not window.close()


@pytest.mark.parametrize("command", ["close", "quit", "new"])
def test_saves_are_made_in_order_before_the_diagram_goes(window, oil, slow_disk, command):
    change(window)
    with answering(other := oil.with_name("other.meu")):
        window.commands["save_as"].trigger()
    retitle(window)
    window.commands["save"].trigger()
    QTimer.singleShot(0, lambda: slow_disk.release(2))
    with answering():
        window.commands[command].trigger()
    assert engine.load(other).title == "Later" and "Oil" in engine.load(oil)


def test_save_leaves_an_imported_file_alone(window, tmp_path):
    source = tmp_path / "oil.xdsl"
    engine.save(oil_wildcatter(), source)
    old = source.read_bytes()
    open_file(window, source)
    change(window)
    with answering(tmp_path / "oil v1.2"):
        run(window, "save")
    assert source.read_bytes() == old
    assert "Gas" in engine.load(tmp_path / "oil v1.2.meu")


def test_an_added_extension_never_replaces_a_file_unasked(window, oil):
    other = oil.with_name("other.meu")
    engine.save(umbrella(), other)
    with answering(other.with_suffix(""), "Cancel"):
        run(window, "save_as")
    assert "Weather" in engine.load(other)


def test_an_export_is_a_copy_and_the_work_stays_unsaved(window, oil):
    change(window)
    with answering(oil.with_suffix(".net")):
        run(window, "export_model")
    assert "Gas" in engine.load(oil.with_suffix(".net"))
    assert "oil.net" in window.notice.label.text()
    assert window.isWindowModified() and window.file.origin.path == oil


def test_an_import_offers_the_other_recall(window, tmp_path):
    (tmp_path / "chain.net").write_text("""
        net {}
        decision A { states = ("a" "b"); }  decision B { states = ("a" "b"); }
        node X { states = ("a" "b"); }  utility U {}
        potential (A) {}  potential (X | A) { data = (0.5 0.5 0.4 0.6); }
        potential (B | X) {}  potential (U | A B) { data = (5 4 0 3); }
    """)
    open_file(window, tmp_path / "chain.net")
    assert window.recall.currentData() == "limited"
    window.notice.buttons["Use Perfect Recall"].click()
    assert window.document.diagram.recall == window.recall.currentData() == "perfect"
    assert window.notice.isHidden()


def test_a_change_on_disk_is_noticed_and_can_be_reloaded(window, oil, qtbot):
    engine.save(umbrella(), oil)
    qtbot.waitUntil(window.notice.isVisible)
    window.notice.buttons["Reload"].click()
    settle(window)
    assert "Weather" in window.document.diagram


def test_save_asks_before_overwriting_a_change_on_disk(window, oil):
    change(window)
    engine.save(umbrella(), oil)
    with answering("Cancel"):
        run(window, "save")
    assert "Weather" in engine.load(oil)
    with answering("Overwrite"):
        run(window, "save")
    assert "Gas" in engine.load(oil)


def test_a_diagram_whose_file_was_deleted_counts_as_unsaved(window, oil, qtbot):
    oil.unlink()
    qtbot.waitUntil(window.isWindowModified)
    assert "no longer on disk" in window.notice.label.text()


@pytest.mark.filterwarnings("ignore:.*QDragEnterEvent:DeprecationWarning")
def test_a_file_dropped_on_the_canvas_opens(window, tmp_path):
    engine.save(umbrella(), tmp_path / "umbrella.meu")
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(tmp_path / "umbrella.meu")])
    at = window.workspace.canvas.mapTo(window, QPoint(50, 50))
    rest = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    QApplication.sendEvent(window.windowHandle(), QDragEnterEvent(at, *rest))
    QApplication.sendEvent(window.windowHandle(), QDropEvent(QPointF(at), *rest))
    settle(window)
    assert "Weather" in window.document.diagram


def test_saving_an_example_asks_where(window, tmp_path):
    window.welcome.buttons["Umbrella"].click()
    settle(window)
    with answering(tmp_path / "mine.meu"):
        run(window, "save")
    assert engine.load(tmp_path / "mine.meu") == window.document.diagram


@pytest.fixture
def imported(window, tmp_path):
    engine.save(umbrella(), path := tmp_path / "client.v2.xdsl")
    open_file(window, path)
    return path


def test_an_export_is_never_offered_under_the_name_of_the_original(window, imported, monkeypatch):
    original = imported.read_bytes()
    window.document.edit("Title", lambda diagram: replace(diagram, title="Changed"))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda _, __, name, ___: (name, ""))
    for _ in range(2):
        run(window, "export_model")
    assert imported.read_bytes() == original and len(list(imported.parent.iterdir())) == 3


def test_replacing_the_original_takes_a_choice_and_keeps_its_notice(window, imported):
    defaults = []

    def note_default(_, focused):
        if isinstance(focused and focused.window(), QMessageBox):
            defaults.append(focused.window().defaultButton().text())

    window.document.edit("Title", lambda diagram: replace(diagram, title="Changed"))
    QApplication.instance().focusChanged.connect(note_default)
    with answering(imported.with_suffix(""), "Replace"):
        run(window, "export_model")
    QApplication.instance().focusChanged.disconnect(note_default)
    window.file.check_disk()
    assert set(defaults) == {"Cancel"} and engine.load(imported).title == "Changed"
    assert window.notice.label.text().startswith("Exported a copy")
