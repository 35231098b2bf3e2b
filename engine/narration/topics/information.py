"""What each chance node would be worth at each decision."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from typing import Any

from engine.analysis.information import Information, Pair, information
from engine.analysis.questions import Worth
from engine.narration import information_advice as told
from engine.narration import information_charts, information_sheets
from engine.narration.blocks import Drawing, Finding, Table, Text, paragraph
from engine.narration.case import Case
from engine.narration.pairs import most_valuable
from engine.narration.records import without_blank_error
from engine.wording import counted

TITLE = "Value of information"

_MOST_BARS = 12
_ARROW = "“A → B” is the gain from knowing A by the time that B is decided."


def compute(case: Case, **options: Any) -> Information:
    return information(case.diagram, case.solution, **options)


def findings(case: Case, found: Information) -> Iterator[Finding]:
    diagram = case.diagram
    if not case.solution.utilities or not (found.pairs or found.excluded):
        return
    yield paragraph(
        told.verdict(diagram, found),
        told.memory(diagram, found),
        told.information_gaps(found),
    )
    if bars := information_charts.ranking(diagram, found, _MOST_BARS):
        more = len(most_valuable(diagram, found)) - _MOST_BARS
        note = _ARROW * (not diagram.free_order)
        note += f" Left out: {counted(more, 'smaller gain')}." * (more > 0)
        chart = partial(information_charts.gains, diagram, bars)
        yield Drawing(chart, f"{TITLE}, ranked", note.strip())
    # The chart has every gain that matters, so the table adds only the reasons for having none.
    yield Table(information_sheets.information_digest(diagram, found), ranked=True, detail=True)
    yield Text(told.information_note(diagram) * bool(found.pairs), "note")


def as_json(case: Case, found: Information | None) -> dict[str, Any]:
    few = found.combination if found else None
    return {
        "information": found and list(map(_pair_json, found.pairs)),
        "information_excluded": found and list(map(_pair_json, found.excluded)),
        "information_everything": found and found.everything and _worth_json(found.everything),
        "information_combination": few and {"nodes": list(few.nodes)} | _worth_json(few.worth),
        "perfect_recall_gain": found and found.memory and without_blank_error(asdict(found.memory)),
    }


def _pair_json(pair: Pair) -> dict[str, Any]:
    return {"node": pair.node, "decision": pair.decision} | _worth_json(pair.worth)


def _worth_json(worth: Worth) -> dict[str, Any]:
    row: dict[str, Any] = {"value": worth.value}
    row |= {"foreseen": True} if worth.foreseen else {}
    row |= {} if worth.error is None else {"error": worth.error}
    return row | {"proved": worth.proved} | ({"reason": worth.reason} if worth.reason else {})
