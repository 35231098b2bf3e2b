"""The libraries that a Linux bundle takes from the Debian or Ubuntu machine that builds it."""

import subprocess
import sys
from pathlib import Path

from PyInstaller.depend.bindepend import get_imports, resolve_library_path

from meugui import system

_PLATFORMS = ("xcb", "wayland")


def needed_by_qt() -> list[tuple[str, str]]:
    """All but glibc. PyInstaller would leave out those of OpenGL, X and Wayland."""
    if reason := system.missing_libraries(_PLATFORMS):
        sys.exit(reason)
    paths = {resolve_library_path(name) for name in system.libraries(_PLATFORMS)}
    paths |= {linked for path in paths for _, linked in get_imports(path)}
    return [(path, ".") for path in sorted(paths) if package(Path(path)) != "libc6"]


def package(library: Path) -> str:
    """The one that installed it. It may have been recorded under /lib or under /usr/lib."""
    pattern = f"*{str(library.resolve()).removeprefix('/usr')}"
    return subprocess.check_output(["dpkg-query", "--search", pattern], text=True).split(":")[0]
