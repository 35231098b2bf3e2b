"""Qt's plug-ins, less those that would bring OpenGL, GTK or the network along for nothing."""

import re
from pathlib import Path

from PyInstaller.utils.hooks.qt import add_qt6_dependencies

_UNUSED = re.compile(
    r"/plugins/(egl|generic|xcbgl|wayland-graphics"
    r"|.*(gtk3|eglfs|minimalegl|linuxfb|vkkhr|vnc|direct2d|virtualkeyboard|qpdf))"
)

hiddenimports, binaries, datas = add_qt6_dependencies(__file__)
binaries = [entry for entry in binaries if not _UNUSED.search(Path(entry[0]).as_posix())]
