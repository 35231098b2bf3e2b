"""PyInstaller's recipe for the folder that both the installer and the Linux bundle hold."""

import compileall
import re
import sys
from pathlib import Path
from py_compile import PycInvalidationMode

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.config import CONF
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

import engine

HERE, WORK = Path(CONF["specpath"]), Path(CONF["distpath"])
sys.path.append(str(HERE))

import notices  # noqa: E402
from linux import libraries  # noqa: E402
from windows import resources  # noqa: E402

RUNTIME = "meugui-runtime"
UNUSED = re.compile("opengl32sw|/translations/")  # the window is in English, and uses no OpenGL


def scipy_parts() -> set[str]:
    """The engine imports each when it is first named, which PyInstaller cannot see."""
    sources = Path(engine.__file__).parent.rglob("*.py")
    text = "".join(source.read_text(encoding="utf-8") for source in sources)
    return set(re.findall(r"\bscipy\.[a-z]+", text))


def program(name: str, **options: object) -> EXE:
    options |= {"exclude_binaries": True, "contents_directory": RUNTIME, "upx": False}
    return EXE(modules, found.scripts, name=name, **options)


found = Analysis(
    [str(HERE / "start.py")],
    binaries=libraries.needed_by_qt() if sys.platform == "linux" else [],
    datas=[
        *collect_data_files("engine"),
        *collect_data_files("meugui"),
        *collect_data_files("scipy", includes=["stats/*.npz"]),  # or Sobol points are quietly wrong
        *copy_metadata("meugui"),
    ],
    hiddenimports=[*collect_submodules("engine"), *collect_submodules("meugui"), *scipy_parts()],
    hookspath=[str(HERE / "hooks")],
    # Only the build needs the first three, and readline is under the GPL.
    excludes=["PIL", "setuptools", "pkg_resources", "readline", "tkinter", "PySide6.QtNetwork"],
    # Without a kernel's source file, Numba would keep a cache for each working folder.
    module_collection_mode={"engine": "py"},
)
found.binaries, found.datas = (
    [entry for entry in entries if not UNUSED.search(Path(entry[0]).as_posix())]
    for entries in (found.binaries, found.datas)
)
modules = PYZ(found.pure)

if sys.platform == "win32":
    resources.draw_banner(WORK / "banner.bmp")
    resources.draw_icon(icon := WORK / "meugui.ico")
    shown = {"icon": str(icon), "version": resources.version_info()}
    programs = [program("meugui", **shown), program("meugui-window", console=False, **shown)]
else:
    programs = [program("meugui")]
COLLECT(*programs, found.binaries, found.datas, name="meugui", upx=False)

# A bundle never writes bytecode for itself, and an installer may change the sources' dates.
compileall.compile_dir(
    WORK / "meugui" / RUNTIME / "engine",
    ddir="engine",
    quiet=1,
    invalidation_mode=PycInvalidationMode.CHECKED_HASH,
)
sources = [source for _, source, _ in (*found.pure, *found.binaries)]
notices.write(WORK / "meugui" / "third-party-licences", sources)
