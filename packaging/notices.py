"""The licences of everything in a bundle, one folder for each part."""

import platform
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from importlib.metadata import distributions
from pathlib import Path
from string import Template

import PySide6
from linux import libraries

from meugui.resources import FONTS

_TEXTS = Path(__file__).with_name("licences")
# A bill of materials credits the Rust and C++ parts that are compiled into a wheel.
_NOTICE = re.compile(r"(?i)(licen[cs]e|copying|notice|authors)[^/]*$|/licenses/|/sboms/.*dx\.json$")

Part = tuple[str, list[Path]]


def write(folder: Path, sources: Iterable[str | None]) -> None:
    """The sources are the files that went into the bundle."""
    bundled = {Path(source) for source in sources if source}
    parts = dict(sorted([*_others(), *_wheels(bundled), *_system_libraries(bundled)]))
    for name, files in parts.items():
        if not files:
            sys.exit(f"No licence was found for {name}.")
        for file in files:
            (folder / name).mkdir(parents=True, exist_ok=True)
            with (folder / name / _as_text(file.name)).open("ab") as notice:  # names can repeat
                notice.write(file.read_bytes() + b"\n")
    preface = Template((_TEXTS / "README.txt").read_text(encoding="utf-8"))
    (folder / "README.txt").write_text(preface.substitute(qt=PySide6.__version__), encoding="utf-8")


def _others() -> Iterator[Part]:
    yield "Inter", [FONTS / "LICENSE.txt"]
    yield "Qt", sorted(_TEXTS.glob("*GPL*"))
    homes = (Path(sys.base_prefix), Path(shutil.__file__).parent)
    python = [file for home in homes for file in home.glob("LICENSE*")]
    yield f"Python-{platform.python_version()}", python


def _wheels(bundled: set[Path]) -> Iterator[Part]:
    for wheel in distributions():
        files = [Path(str(file.locate())) for file in wheel.files or ()]
        if wheel.name != "meugui" and not bundled.isdisjoint(files):
            found = [file for file in files if _is_notice(file)]
            if wheel.name.startswith(("PySide6", "shiboken6")):  # their wheels carry no licence
                found.append(_TEXTS / "LGPL-3.0.txt")
            yield f"{wheel.name}-{wheel.version}", found


def _system_libraries(bundled: set[Path]) -> Iterator[Part]:
    if sys.platform == "linux":
        own = [file for file in bundled if re.match("(/usr)?/lib/", str(file))]
        for package in {libraries.package(file) for file in own if ".so" in file.suffixes}:
            yield package, [Path("/usr/share/doc", package, "copyright")]
        yield "common-licenses", sorted(Path("/usr/share/common-licenses").iterdir())


def _is_notice(file: Path) -> bool:
    return file.suffix not in (".py", ".pyc") and bool(_NOTICE.search(file.as_posix()))


def _as_text(name: str) -> str:
    """So that a double click opens it."""
    return name if name.endswith((".txt", ".json")) else f"{name}.txt"
