"""A study as an Excel workbook, and its parameters and series read back. Neither needs Qt."""

from meugui.report.workbook.revising import Revision, read_inputs
from meugui.report.workbook.sheets import save

__all__ = ["Revision", "read_inputs", "save"]
