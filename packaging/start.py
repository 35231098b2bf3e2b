"""What a bundle runs."""

import ctypes
import multiprocessing
import os
import sys
from pathlib import Path

from meugui.cli import main


def keep_libraries_to_ourselves() -> None:
    """A PDF reader or spreadsheet that the window opens must not load the bundle's libraries."""
    for name in ("QT_PLUGIN_PATH", "QML2_IMPORT_PATH"):
        os.environ.pop(name, None)
    if sys.platform == "win32":
        os.add_dll_directory(sys._MEIPASS)
        ctypes.windll.kernel32.SetDllDirectoryW(None)
    else:
        os.environ["LD_LIBRARY_PATH"] = os.environ.pop("LD_LIBRARY_PATH_ORIG", "")
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"  # so our own children find them again


keep_libraries_to_ourselves()
if sys.platform == "win32":
    from windows import search_path

    # Numba ties its cache to this file, so the two programs would discard each other's kernels.
    sys.executable = str(Path(sys.executable).with_name("meugui-window.exe"))
    if sys.argv[1:] in (["--add-to-path"], ["--remove-from-path"]):  # as the installer asks
        search_path.update(Path(sys.executable).parent, listed=sys.argv[1] == "--add-to-path")
        sys.exit()
multiprocessing.freeze_support()
sys.exit(main())
