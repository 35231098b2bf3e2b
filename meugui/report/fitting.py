"""Choosing the length at which a report keeps to about ten pages."""

from engine import Monitor
from engine.narration.study import Study
from meugui.report.lengths import BRIEF, BRIEFER, FULL, MOST_PAGES
from meugui.report.pdf import page_count
from meugui.report.request import Request
from meugui.report.setting import Document, document


def fitted(study: Study, request: Request, monitor: Monitor) -> Document:
    found = document(study, request, FULL if request.full else BRIEF, monitor)
    for length in () if request.full else BRIEFER:
        if page_count(found) <= MOST_PAGES:
            break
        found = document(study, request, length, monitor)
    return found
