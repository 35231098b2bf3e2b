"""What the window needs of a Linux machine. Without it Qt aborts, and rarely says why."""

import ctypes
import sys
from collections.abc import Iterable, Mapping

# Each library that Qt's wheel links to but does not carry: (Debian's package, Fedora's).
_ALWAYS = {
    "libGL.so.1": ("libgl1", "libglvnd-glx"),
    "libEGL.so.1": ("libegl1", "libglvnd-egl"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
}
_BY_PLATFORM = {
    "xcb": {
        "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb"),
        "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
        "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
        "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image"),
        "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
        "libxcb-randr.so.0": ("libxcb-randr0", "libxcb"),
        "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil"),
        "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
        "libxcb-sync.so.1": ("libxcb-sync1", "libxcb"),
        "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb"),
        "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
    },
    "wayland": {
        "libwayland-client.so.0": ("libwayland-client0", "libwayland-client"),
        "libwayland-cursor.so.0": ("libwayland-cursor0", "libwayland-cursor"),
    },
}
_M_ARENA_MAX = -8  # from malloc.h
_WITHOUT_A_WINDOW = "“meugui solve”, “analyze”, “convert” and “report” need no display."


def obstacle(environment: Mapping[str, str]) -> str | None:
    """Why Qt cannot start in this environment, with the remedy; None if it can."""
    if sys.platform != "linux":
        return None
    default = "wayland" if environment.get("WAYLAND_DISPLAY") else "xcb"
    platform = environment.get("QT_QPA_PLATFORM", "").split(";")[0] or default
    if platform == "xcb" and not environment.get("DISPLAY"):
        return f"There is no display to open a window on: DISPLAY is not set.\n{_WITHOUT_A_WINDOW}"
    if reason := missing_libraries([platform]):
        return reason
    if platform == "xcb" and not _answers(environment["DISPLAY"]):
        return f"The display “{environment['DISPLAY']}” cannot be opened.\n{_WITHOUT_A_WINDOW}"
    return None


def libraries(platforms: Iterable[str]) -> dict[str, tuple[str, str]]:
    """What Qt needs on these of its platforms, with the packages that hold each."""
    needed = dict(_ALWAYS)
    for platform in platforms:
        needed |= _BY_PLATFORM.get(platform, {})
    return needed


def missing_libraries(platforms: Iterable[str]) -> str | None:
    """Those that this machine lacks, with the command that installs them."""
    needed = libraries(platforms)
    if not (missing := [library for library in needed if not _loads(library)]):
        return None
    debian, fedora = (" ".join(sorted({needed[m][i] for m in missing})) for i in (0, 1))
    return (
        f"Qt needs {', '.join(missing)}, which this system lacks. To install:\n"
        f"  Debian, Ubuntu:  sudo apt install {debian}\n"
        f"  Fedora:          sudo dnf install {fedora}"
    )


def share_one_heap() -> None:
    """glibc gives each thread a heap that seldom shrinks, so a long day's solves would pile up."""
    if sys.platform == "linux":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _answers(display: str) -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(display.encode(), None))
    # Left open: an X server resets when its last client leaves, and would then turn Qt away.
    return not xcb.xcb_connection_has_error(connection)
