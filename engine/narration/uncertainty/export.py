"""Every draw as a row of a CSV file, which may be far larger than memory."""

import codecs
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from engine.deadline import Stop
from engine.files import replacing
from engine.probabilistic.results import Uncertainty
from engine.spreadsheet import POINT_AND_COMMA, Marks, to_csv

_ROWS_AT_ONCE = 256


def save_draws(
    study: Uncertainty,
    path: Path,
    marks: Marks = POINT_AND_COMMA,
    stop: Stop | None = None,
    on_progress: Callable[[float], None] = lambda _: None,
) -> None:
    """A file that is there already is replaced only once the new one is whole."""
    rows, done = study.rows(), 0
    with replacing(path) as file:
        file.write(codecs.BOM_UTF8)
        while some := list(islice(rows, _ROWS_AT_ONCE)):
            (stop or Stop()).raise_if_stopped()
            file.write(to_csv(some, marks).encode())
            on_progress(min(1, (done := done + len(some)) / study.draws))
