"""Writing a report to a file. Each format's libraries are loaded only for that format.

Pages need a ``QGuiApplication``, but any thread may set them.
"""

from pathlib import Path

from engine import Monitor
from engine.files import write_atomically
from engine.narration.study import Study
from meugui.report import check_name, is_workbook
from meugui.report.request import Request


def write_report(
    study: Study, path: Path, request: Request | None = None, monitor: Monitor | None = None
) -> None:
    """In the format that the extension says. If stopped, the file is left as it was."""
    check_name(path)
    request, monitor = request or Request(), monitor or Monitor()
    if is_workbook(path):
        from meugui.report.workbook import save

        save(study, path, request, monitor)
        return
    from meugui.report.fitting import fitted

    pages = fitted(study, request, monitor)
    if path.suffix.lower() == ".pdf":
        from meugui.report.pdf import pdf

        data = pdf(pages)
    else:
        from meugui.report.web_page import web_page

        data = web_page(pages)
    monitor.raise_if_stopped()
    write_atomically(path, data)
