"""Setting a report on pages with Typst. Users' text reaches it only as data, never as markup."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import typst
from PySide6.QtCore import QLocale

from engine import FormatError
from meugui.report.setting import NAME_WIDTH, Document
from meugui.report.typeface import PAGE_WIDTH
from meugui.resources import FONTS
from meugui.theme import LIGHT

_TEMPLATE = Path(__file__).with_name("templates") / "report.typ"


def pdf(document: Document) -> bytes:
    return _compiled(document, format="pdf")[0]


def page_images(document: Document, pixels_per_inch: float) -> Sequence[bytes]:
    """The very pages of the PDF, as PNG files."""
    return _compiled(document, format="png", ppi=pixels_per_inch)


def page_count(document: Document) -> int:
    return len(page_images(document, 1))


def _compiled(document: Document, **output: Any) -> list[bytes]:
    letter = QLocale().measurementSystem() == QLocale.MeasurementSystem.ImperialUSSystem
    sections = [
        {"name": name, "title": title, "pieces": [(type(each).__name__, each) for each in pieces]}
        for name, title, pieces in document.sections
    ]
    data = vars(document) | {
        "sections": sections,
        "paper": "us-letter" if letter else "a4",
        "width": PAGE_WIDTH,
        "name_width": NAME_WIDTH,
        "theme": {name: each for name, each in vars(LIGHT).items() if isinstance(each, str)},
    }
    inputs = {"report": msgspec.json.encode(data).decode()}
    try:
        done = typst.compile(_TEMPLATE, font_paths=_fonts(), sys_inputs=inputs, **output)
    except typst.TypstError as error:
        raise FormatError(f"The pages could not be set: {error.message}") from error
    return done if isinstance(done, list) else [done]


@cache
def _fonts() -> typst.Fonts:
    """The system's fonts supply the scripts that the report's own lacks."""
    return typst.Fonts(font_paths=[FONTS])
