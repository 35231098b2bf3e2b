"""A report as one self-contained HTML file. Every value is escaped."""

import base64

import jinja2

from meugui.report.setting import NAME_WIDTH, Document
from meugui.report.typeface import PAGE_WIDTH
from meugui.resources import FONTS
from meugui.theme import LIGHT

_FONTS = {400: "Inter-Regular.otf", 600: "Inter-SemiBold.otf"}


def web_page(document: Document) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("meugui.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda piece: type(piece).__name__
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    template = environment.get_template("report.html")
    fonts = {weight: (FONTS / name).read_bytes() for weight, name in _FONTS.items()}
    sizes = {"width": PAGE_WIDTH, "name_width": NAME_WIDTH}
    return template.render(sizes, report=document, theme=LIGHT, fonts=fonts).encode()
