"""meugui report"""

import argparse
import sys
from dataclasses import replace

from engine import EngineError
from meugui.cli.analyze import studied
from meugui.report import check_name, is_workbook
from meugui.report.request import Request, check_sections, section_names, time_to_analyse, title_of
from meugui.report.writing import write_report
from meugui.resources import FONTS
from meugui.system import obstacle


def run(arguments: argparse.Namespace) -> None:
    check_name(arguments.output)
    request = Request("", arguments.author, arguments.client, _sections(arguments), arguments.full)
    if not is_workbook(arguments.output):
        _start_qt()
    study = studied(arguments, time_to_analyse(arguments.time_limit))
    title = arguments.title or title_of(study.diagram, arguments.file.stem)
    write_report(study, arguments.output, replace(request, title=title, notes=arguments.notices))
    arguments.notices = [*arguments.notices, *study.omissions]


def _sections(arguments: argparse.Namespace) -> list[str]:
    wanted, unwanted = (
        [name.strip() for text in given for name in text.split(",")]
        for given in (arguments.sections, arguments.without)
    )
    check_sections(unwanted)
    return [name for name in wanted or section_names() if name not in unwanted]


def _start_qt() -> None:
    """It draws the diagram, in the report's own font."""
    if reason := obstacle({"QT_QPA_PLATFORM": "offscreen"}):
        raise EngineError(reason)
    from PySide6.QtGui import QFont, QFontDatabase, QGuiApplication

    if QGuiApplication.instance() is None:
        # Only Linux can lack a display, and elsewhere the offscreen platform finds no fonts.
        QGuiApplication(["meugui", *["-platform", "offscreen"] * (sys.platform == "linux")])
        for file in FONTS.glob("*.otf"):
            QFontDatabase.addApplicationFont(str(file))
        QGuiApplication.setFont(QFont("Inter"))
