"""Filling in the HTML and SVG templates. Every value is escaped."""

from functools import cache
from typing import Any

import jinja2

from engine.formats.markup import printable
from meugui.report.typeface import PAGE_WIDTH
from meugui.theme import LIGHT


def render(template: str, **values: Any) -> str:
    text = _environment().get_template(template).render(values, theme=LIGHT, width=PAGE_WIDTH)
    return printable(text)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("meugui.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters["kind"] = lambda piece: type(piece).__name__
    return environment
