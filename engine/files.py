"""Whole files, read within the size limit and written without risk to what was there."""

import contextlib
import errno
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from engine.errors import FormatError, TooLarge
from engine.limits import MAX_FILE_BYTES

PathLike = str | os.PathLike[str]

_PAUSES = (0.02, 0.05, 0.1, 0.3, 0.6, 0.0)  # seconds, after each refusal to replace a file


def read_bytes(path: PathLike) -> bytes:
    path = Path(path)
    try:
        if path.exists() and not path.is_file():
            raise FormatError(f"Cannot open “{path.name}”: it is not a file.")
        check_file_size(path, path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise FormatError(f"Cannot open “{path.name}”: {_reason(error)}.") from error


def check_file_size(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise TooLarge(
            f"“{path.name}” takes {size / 2**20:,.0f} MB; the limit is {MAX_FILE_BYTES >> 20} MB."
        )


def write_atomically(path: PathLike, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Whatever goes wrong, the file holds either all of its old content or all of the new."""
    try:
        target = Path(os.path.realpath(path))
        _check_replaceable(target)
        draft = target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}.tmp")
        try:
            with draft.open("xb") as file:
                with contextlib.suppress(OSError):  # a new file, or a drive without permissions
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            _rename(draft, target)
        finally:
            with contextlib.suppress(OSError):
                draft.unlink()
    except OSError as error:
        raise FormatError(f"Cannot save “{Path(path).name}”: {_reason(error)}.") from error


def _check_replaceable(target: Path) -> None:
    exists = target.exists()
    if exists and not target.is_file():
        raise OSError(errno.EINVAL, "it is not a file")
    # Renaming needs no permission on the file itself, so its protection is checked here.
    if exists and not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
        raise OSError(errno.EACCES, "the file is read-only")
    if not target.parent.is_dir():
        raise OSError(errno.ENOENT, f"there is no folder “{target.parent}”")


def _rename(draft: Path, target: Path) -> None:
    """Windows replaces no file that is open, and a virus scanner opens each new one briefly."""
    for pause in _PAUSES:
        with contextlib.suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(pause)
    raise OSError(errno.EACCES, "it is open in another program, or you may not change it")


def _reason(error: OSError) -> str:
    reason = error.strerror or str(error)
    return reason[:1].lower() + reason[1:]
