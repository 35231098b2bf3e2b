"""A report as one self-contained HTML file. Every value is escaped."""

import base64

import jinja2

from meugui.report.setting import NAME_WIDTH, Document
from meugui.report.typeface import PAGE_WIDTH
from meugui.theme import LIGHT


def web_page(document: Document) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("meugui.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda piece: type(piece).__name__
    environment.filters["base64"] = lambda text: base64.b64encode(text.encode()).decode()
    template = environment.get_template("report.html")
    page = template.render(report=document, theme=LIGHT, width=PAGE_WIDTH, name_width=NAME_WIDTH)
    return page.encode()
