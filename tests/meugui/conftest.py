import gc
import threading
from functools import partial

import pytest
from PySide6.QtCore import QEvent, QSettings, Qt
from PySide6.QtWidgets import QApplication

from meugui import style
from meugui.actions import commit_typing
from meugui.tables import clipboard
from tests.support.effort import PATIENCE


@pytest.fixture(scope="session", autouse=True)
def application(qapp, tmp_path_factory):
    qapp.setOrganizationName("meugui")
    qapp.setApplicationName("meugui")
    qapp.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)  # tests cannot answer those
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    keep_settings_in(tmp_path_factory.mktemp("settings"))
    style.apply(qapp)
    return qapp


def keep_settings_in(folder):
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(folder))


@pytest.fixture(autouse=True)
def isolated(application, tmp_path_factory):
    """Fresh settings and recovery folder for each test, which must leave nothing behind."""
    keep_settings_in(tmp_path_factory.mktemp("settings"))
    palette, sheet = application.palette(), application.styleSheet()
    threads = set(threading.enumerate())
    # As in the program, the collector must not finalise Qt objects on a worker's thread.
    gc.disable()
    yield
    clipboard.release()  # as the program does when it quits
    application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect(0)
    gc.enable()
    leaked = [widget for widget in QApplication.topLevelWidgets() if widget.isVisible()]
    for widget in leaked:
        widget.hide()
    if application.styleSheet() != sheet or application.palette() != palette:
        style.choose("system")
        application.setPalette(palette)
    workers = [t for t in set(threading.enumerate()) - threads if t.name.startswith("meugui")]
    for thread in workers:
        thread.join(PATIENCE)
    assert not leaked, "windows were left open"
    assert not [thread for thread in workers if thread.is_alive()], "threads were left running"


@pytest.fixture
def qtbot(qtbot):
    """One whose waits outlast a busy machine."""
    for name in ("waitUntil", "waitSignal", "waitActive", "waitExposed"):
        setattr(qtbot, name, partial(getattr(qtbot, name), timeout=1000 * PATIENCE))
    return qtbot


@pytest.fixture
def window(qtbot):
    """A main window on an empty diagram, at the smallest size that is promised to work."""
    from meugui.window.main_window import MainWindow, open_windows

    window = MainWindow()
    open_windows.append(window)
    window.setWindowState(Qt.WindowState.WindowNoState)
    window.resize(1280, 720)
    with qtbot.waitActive(window):
        window.show()
    window.opening.new()
    yield window
    for each in list(open_windows):
        commit_typing()
        each.document.undo_stack.setClean()
        each.close()


@pytest.fixture
def user(qtbot):
    """Someone at the Table tab, without the rest of the window."""
    from tests.support.table_user import User

    return User(qtbot)
