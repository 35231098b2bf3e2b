import errno
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QSettings, QTimer

import engine
from engine import edits
from meugui.document import recovery
from meugui.document.origin import Origin
from meugui.window.faults import FaultReporter
from meugui.window.main_window import MainWindow, open_windows
from meugui.window.rescue import offer_recovery
from tests.support.dialogs import answering
from tests.support.driving import open_file, run, settle, wait_until
from tests.support.examples import oil_wildcatter

# Edits a file, waits for the autosave, then saves and hangs with the new bytes half written.
DOOMED = """
import os, sys, time
from pathlib import Path
from PySide6.QtCore import QSettings
from engine import edits
from meugui.document.file import read
from meugui.window import application

QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, sys.argv[1])
app = application.create()
window = application.MainWindow()
window.file.show(read(Path(sys.argv[2])))
window.document.edit("Rename", lambda diagram: edits.rename(diagram, "Oil", "Gas"))
while not window.file.autosave.copy.file.exists():
    app.processEvents()
    time.sleep(0.01)

def hang(descriptor):
    os.ftruncate(descriptor, 100)
    print("saving", flush=True)
    time.sleep(60)

os.fsync = hang
window.commands["save"].trigger()
window.file.finish_writing()
"""


@pytest.fixture
def oil(tmp_path):
    engine.save(oil_wildcatter(), tmp_path / "oil.meu")
    return tmp_path / "oil.meu"


def test_a_kill_during_a_save_loses_neither_the_file_nor_the_changes(window, oil):
    old, settings = oil.read_bytes(), Path(QSettings().fileName()).parents[1]
    command = [sys.executable, "-c", DOOMED, str(settings), str(oil)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as doomed:
        try:
            assert doomed.stdout.readline() == "saving\n"
            assert not list(recovery.abandoned()), "a running program's copy is its own"
        finally:
            doomed.kill()
    assert oil.read_bytes() == old

    with answering("Ask Next Time"):
        offer_recovery(window)
    rescuer = MainWindow.vacant()
    with answering("Recover") as shown:
        offer_recovery(window)
    settle(rescuer)
    assert "oil.meu" in shown[0]
    assert "Gas" in rescuer.document.diagram and rescuer.isWindowModified()
    assert rescuer.file.autosave.copy.file.exists(), "a second crash must lose nothing either"
    run(rescuer, "save")
    assert "Gas" in engine.load(oil)
    assert not list(recovery.abandoned())


def test_each_recovered_diagram_gets_a_window_of_its_own(window):
    for name in ("first", "second", "third"):
        copy = recovery.Copy(window.file.autosave.copy.folder.with_name(name))
        copy.write(oil_wildcatter(), Origin(name), engine.Monitor())
        copy.release()
    with answering("Recover", "Recover", "Discard"):
        offer_recovery(window)
        wait_until(lambda: not any(each.opening.busy for each in open_windows))
    assert [each.file.origin.name for each in open_windows] == ["Untitled", "first", "second"]
    assert not list(recovery.abandoned())


@pytest.mark.parametrize("command", ["save", "undo"])
def test_the_copy_goes_once_nothing_is_unsaved(window, oil, command):
    open_file(window, oil)
    window.document.edit("Rename", lambda diagram: edits.rename(diagram, "Oil", "Gas"))
    window.file.autosave.write()
    settle(window)
    assert "Gas" in engine.load(window.file.autosave.copy.file)
    run(window, command)
    assert not list(window.file.autosave.copy.folder.parent.iterdir())


@pytest.mark.qt_no_exception_capture
def test_an_unexpected_exception_is_shown_once_and_the_work_can_be_saved(
    window, oil, qtbot, monkeypatch
):
    open_file(window, oil)
    window.document.edit("Rename", lambda diagram: edits.rename(diagram, "Oil", "Gas"))
    monkeypatch.setattr(sys, "excepthook", FaultReporter(window).report)
    timer = QTimer(window, interval=5)
    timer.timeout.connect(lambda: 1 / 0)
    with answering("OK") as shown:
        timer.start()
        qtbot.waitUntil(lambda: bool(shown))
        qtbot.wait(50)
        timer.stop()
    assert "ZeroDivisionError" in shown[0]
    run(window, "save")
    assert "Gas" in engine.load(oil)


def test_autosave_tries_again_after_a_full_disk_without_another_edit(
    window, oil, monkeypatch, qtbot
):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    open_file(window, oil)
    autosave = window.file.autosave
    with monkeypatch.context() as patch, qtbot.waitSignal(autosave.failed):
        patch.setattr("os.fsync", full)
        window.document.edit("Rename", lambda diagram: edits.rename(diagram, "Oil", "Gas"))
    qtbot.waitSignal(autosave.resumed).wait()
    assert "Gas" in engine.load(autosave.copy.file)
