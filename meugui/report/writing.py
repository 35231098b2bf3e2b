"""Writing a report to a file. Pages need a ``QGuiApplication``, but any thread may set them."""

import base64
from collections.abc import Sequence
from pathlib import Path

from engine import Monitor
from engine.files import write_atomically
from engine.narration.study import Study
from meugui.report import check_name, is_workbook
from meugui.report.markup import render
from meugui.report.pdf import page_images, pdf
from meugui.report.request import Request
from meugui.report.setting import NAME_WIDTH, Document, document


def write_report(
    study: Study, path: Path, request: Request | None = None, monitor: Monitor | None = None
) -> None:
    """In the format that the extension says. If stopped, the file is left as it was."""
    check_name(path)
    monitor = monitor or Monitor()
    if is_workbook(path):
        from meugui.report.workbook import save  # slow to import

        save(study, path, request, monitor)
        return
    pages = document(study, request or Request(), monitor)
    data = pdf(pages) if path.suffix.lower() == ".pdf" else html(pages).encode()
    monitor.raise_if_stopped()
    write_atomically(path, data)


def preview_pages(
    study: Study, request: Request, pixels_per_inch: float, monitor: Monitor
) -> Sequence[bytes]:
    return page_images(document(study, request, monitor), pixels_per_inch)


def html(pages: Document) -> str:
    return render("report.html", report=pages, name_width=NAME_WIDTH, encoded=_encoded)


def _encoded(svg: str) -> str:
    return base64.b64encode(svg.encode()).decode()
