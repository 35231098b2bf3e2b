"""What a workbook holds: the summary, the inputs, the policies, and a sheet for each analysis."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from engine import Monitor
from engine.analysis.copies import policy_label
from engine.analysis.graph_formats import graph_records
from engine.analysis.plan_formats import plan_records
from engine.analysis.policy_table import PolicyTable
from engine.files import PathLike, write_atomically
from engine.limits import MAX_NODES
from engine.narration.advice import UNPROVED
from engine.narration.blocks import Table, Text
from engine.narration.sheets import Cell, Number, ResultSheet
from engine.narration.study import Study
from engine.narration.uncertainty.estimates import Estimate, with_error_columns
from meugui.report.blocks import Block, Facts
from meugui.report.contents import about, analyses
from meugui.report.lengths import FULL
from meugui.report.request import Request, sections_of, title_of
from meugui.report.strategy import beliefs, strategy
from meugui.report.summary import summary
from meugui.report.workbook.book import Records, Sheet, workbook
from meugui.report.workbook.inputs import input_sheets

_DOUBT = re.compile(rf"^about\b|± *[^ ]+|{re.escape(UNPROVED)}")


def save(
    study: Study, path: PathLike, request: Request | None = None, monitor: Monitor | None = None
) -> None:
    """Write a study as an Excel workbook. If stopped, the file is left as it was."""
    request, diagram = request or Request(), study.diagram
    title = request.title or title_of(diagram)
    sheets = _sheets(replace(study, unabridged=True), request, title)
    write_atomically(path, workbook(sheets, title, request.author, monitor or Monitor()))


def _sheets(study: Study, request: Request, title: str) -> Iterator[Sheet]:
    diagram, solution, findings = study.diagram, study.solution, analyses(study)
    first: list[Block] = [Text(request.byline, "note")]
    first += summary(study) if request.wants("summary") else ()
    if notes := [each for each in about(study, request) if each.text]:
        first += [Text("About this workbook", "heading"), *notes]
    yield _sheet(title, first, "Summary")
    if request.wants("inputs"):
        yield from input_sheets(diagram)
    if request.wants("strategy") and not solution.policies:
        yield _sheet("Beliefs", beliefs(diagram, solution, MAX_NODES))
    elif request.wants("strategy") and solution.utilities:
        yield _sheet("Strategy", strategy(study, FULL))
        yield Sheet("Policies", _policies(study))
    for name, heading in sections_of(diagram).items():
        if request.wants(name) and heading in findings:
            yield _sheet(heading, findings[heading])


def _sheet(title: str, blocks: Iterable[Block], name: str = "") -> Sheet:
    """Charts are passed over. A table that was cut up for a page is joined again."""
    parts: list[Text | ResultSheet] = [Text(title, "title")]
    for block in blocks:
        if isinstance(block, Text):
            parts.append(block)
        elif isinstance(block, Facts):
            parts.append(ResultSheet(("Figure", "Value"), block.items))
        elif isinstance(block, Table) and block.sheet.rows:
            joined = _joined(parts[-1], block.sheet)
            parts[len(parts) - (joined is not None) :] = [joined or block.sheet]
    return Sheet(name or title, [p if isinstance(p, Text) else _records(p) for p in parts])


def _joined(left: Text | ResultSheet, right: ResultSheet) -> ResultSheet | None:
    def keys(sheet: ResultSheet) -> list[Cell]:
        return [sheet.headers[0], *(row[0] for row in sheet.rows)]

    if isinstance(left, Text) or keys(left) != keys(right):
        return None
    rows = [[*a, *b[1:]] for a, b in zip(left.rows, right.rows, strict=True)]
    return ResultSheet([*left.headers, *right.headers[1:]], rows)


def _records(sheet: ResultSheet) -> Records:
    """A cell holds one number, so what a page says of its precision goes in the next."""
    sheet = with_error_columns(sheet)
    columns: list[Sequence[object]] = []
    for header, cells in zip(sheet.headers, zip(*sheet.rows, strict=True), strict=True):
        columns.append([header, *cells])
        if any(doubts := list(map(_doubt, cells))):
            columns.append([f"{header}: precision", *doubts])
    headers, *rows = zip(*columns, strict=True)
    return Records(headers, rows)


def _doubt(cell: Cell) -> str:
    is_plain = isinstance(cell, Number) and not isinstance(cell, Estimate)
    return " ".join(_DOUBT.findall(str(cell))) if is_plain else ""


def _policies(study: Study) -> Iterator[Text | Records]:
    diagram, solution = study.diagram, study.solution
    yield Text("Policies", "title")
    if not solution.marginals_exact or solution.approximation:
        yield Text("The probabilities and values are estimates.", "note")
    if solution.plan is not None:
        yield Text("The plan", "heading")
        yield _headed(plan_records(diagram, solution))
    if graph := solution.policy_graph:
        yield from (Text("The policy graph", "heading"), _headed(graph_records(diagram, graph)))
    for decision in solution.policies:
        yield Text(policy_label(diagram, decision), "heading")
        yield _headed(PolicyTable(diagram, solution, decision).records())


def _headed(records: Iterator[list[object]]) -> Records:
    def shown(row: list[object]) -> list[object]:
        return [Number(each, "") if isinstance(each, float) else each for each in row]

    return Records(next(records), map(shown, records))
