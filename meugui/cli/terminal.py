"""Standard output and error, with nothing in them that a terminal would obey.

Titles, states and file names come from other people's files. An escape sequence among them could
rewrite the answer on the screen, so all output passes through here.
"""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import TextIO

# The C0 and C1 controls but tab and newline, and the marks that reverse the direction of text.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PROGRESS = re.compile("\r[ -~−–]*\r?")  # a line of our own, which overwrites the last


@contextmanager
def plain_output() -> Iterator[None]:
    # A Windows program without a console has neither stream.
    output, errors = (stream or io.StringIO() for stream in (sys.stdout, sys.stderr))
    with redirect_stdout(_Plain(output)), redirect_stderr(_Plain(errors, progress=True)):
        yield


class _Plain(io.TextIOBase):
    def __init__(self, stream: TextIO, progress: bool = False) -> None:
        self._stream, self._shows_progress = stream, progress
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")

    def write(self, text: str) -> int:
        is_progress = self._shows_progress and _PROGRESS.fullmatch(text)
        self._stream.write(text if is_progress else _CONTROLS.sub("�", text.replace("\r\n", "\n")))
        return len(text)

    def flush(self) -> None:
        self._stream.flush()

    def close(self) -> None:
        """The stream outlives this, and need not be flushed when this is collected."""

    @property
    def closed(self) -> bool:
        return self._stream.closed

    def isatty(self) -> bool:
        return self._stream.isatty()

    def fileno(self) -> int:
        return self._stream.fileno()
