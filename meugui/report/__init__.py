"""The report for a client, as PDF, HTML or a workbook."""

from pathlib import Path

from engine import FormatError

WORKBOOKS = {"Excel workbook": (".xlsx",)}
FORMATS = {"PDF document": (".pdf",), "Web page": (".html", ".htm"), **WORKBOOKS}


def check_name(path: Path) -> None:
    if not any(path.suffix.lower() in extensions for extensions in FORMATS.values()):
        raise FormatError(f"A report’s name must end in .html, .pdf or .xlsx: “{path.name}”.")


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"
