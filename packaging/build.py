"""Builds the Windows installer or the Linux bundle, whichever system this is, into dist/."""

import os
import platform
import shutil
import subprocess
import sys
import tarfile
import tomllib
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
WORK, DIST = ROOT / "build" / f"bundle-{sys.platform}", ROOT / "dist"
BUNDLE = WORK / "meugui"
VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]


def main() -> None:
    if sys.platform == "win32":
        if sys.version_info >= (3, 14):
            sys.exit("The installer's Qt needs an older Python:  py -3.11 packaging\\build.py")
        makensis = _find_makensis()
        _freeze(WORK / "environment" / "Scripts" / "python.exe")
        print("Built", _windows_installer(makensis))
    elif sys.platform == "linux" and shutil.which("dpkg-query"):
        _freeze(WORK / "environment" / "bin" / "python")
        print("Built", _linux_archive())
    else:
        sys.exit("This builds on Windows, Debian or Ubuntu only.")


def _find_makensis() -> str:
    usual = Path(os.environ.get("PROGRAMFILES(X86)", "")) / "NSIS" / "Bin"
    if found := shutil.which("makensis") or shutil.which("makensis", path=usual):
        return found
    sys.exit("The installer is made by NSIS 3. Install it first:  winget install NSIS.NSIS")


def _freeze(python: Path) -> None:
    """From a fresh environment, so that the bundle holds only what pyproject.toml asks for."""
    if WORK.exists():
        shutil.rmtree(WORK)
    venv.create(python.parents[1], with_pip=True)
    _run(python, "-I", "-m", "pip", "install", "--quiet", "--no-compile", f"{ROOT}[bundle]")
    folders = ("--distpath", WORK, "--workpath", WORK / "analysis")
    _run(python, "-I", "-m", "PyInstaller", "--log-level", "WARN", *folders, HERE / "meugui.spec")
    _run(python, "-I", HERE / "try_bundle.py", BUNDLE)
    DIST.mkdir(exist_ok=True)


def _windows_installer(makensis: str) -> Path:
    installer = DIST / f"meugui-{VERSION}-windows-setup.exe"
    values = {"VERSION": VERSION, "WORK": WORK, "INSTALLER": installer}
    definitions = (f"-D{name}={value}" for name, value in values.items())
    _run(makensis, "-V2", "-WX", *definitions, HERE / "windows" / "installer.nsi")
    return installer


def _linux_archive() -> Path:
    for file in (*(HERE / "linux").glob("*.sh"), *(HERE / "linux").glob("meugui.*")):
        shutil.copy(file, BUNDLE)
    shutil.copy(ROOT / "assets" / "icons" / "app.svg", BUNDLE / "meugui.svg")
    path = DIST / f"meugui-{VERSION}-linux-{platform.machine()}.tar.gz"
    with tarfile.open(path, "w:gz", compresslevel=6) as archive:
        archive.add(BUNDLE, BUNDLE.name, filter=_without_owner)
    return path


def _without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """Or root would unpack files that belong to whichever user has the builder's number."""
    member.uid = member.gid = 0
    member.uname = member.gname = "root"
    return member


def _run(*command: str | Path) -> None:
    print(">", *command, flush=True)
    if status := subprocess.run(command, cwd=WORK).returncode:
        sys.exit(status)


if __name__ == "__main__":
    main()
