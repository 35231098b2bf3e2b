"""The value of information as tables."""

from collections.abc import Iterable

from engine.analysis.imperfect_information import InformationCurve
from engine.analysis.information import Information, Pair
from engine.analysis.questions import Worth
from engine.model.diagram import Diagram
from engine.model.total import total_of
from engine.narration.advice import labels
from engine.narration.pairs import distinct_pairs, moment_of
from engine.narration.sheets import Cell, Number, ResultSheet, number, written
from engine.wording import with_error

PERFECT = "Perfect information"
SETTINGS = {  # by the fields of the imperfect tests
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "accuracy": "Accuracy",
    "deviation": "SD of the error",
    "size": "Sample size",
}


def information(diagram: Diagram, pairs: Iterable[Pair]) -> ResultSheet:
    names = {node.name: node.label for node in diagram}
    cells = {}  # most pairs share their answer with thousands of others
    rows = []
    for pair in pairs:
        if (worth := pair.worth) not in cells:
            note = worth.reason or ("" if worth.sound else "Gain of the best strategy found.")
            if worth.foreseen:
                note = f"How it would turn out. {note}".strip()
            cells[worth] = _gain(diagram, worth), note
        moment = moment_of(diagram, pair) or names[pair.decision]
        rows.append((names[pair.node], moment, *cells[worth]))
    return ResultSheet(("Knowing", "Before", _verb(diagram), "Note"), rows)


def gains(diagram: Diagram, heading: str, rows: Iterable[tuple[Cell, Worth]]) -> ResultSheet:
    cells = [(name, _gain(diagram, worth), worth.reason) for name, worth in rows]
    return ResultSheet((heading, _verb(diagram), "Note"), cells)


def curve(diagram: Diagram, found: InformationCurve) -> ResultSheet:
    rows: list[tuple[Cell, Worth]] = [(number(x), worth) for x, worth in found.points]
    return gains(diagram, SETTINGS[found.against], [*rows, (PERFECT, found.perfect)])


def _gain(diagram: Diagram, worth: Worth) -> Number:
    units = total_of(diagram).units
    if worth.value is not None and worth.error is not None:
        return written(worth.value, with_error(worth.value, units, worth.error), units)
    return number(worth.value, units, worth.sound)


def _verb(diagram: Diagram) -> str:
    return "Saves" if total_of(diagram).minimised else "Adds"


def information_digest(diagram: Diagram, found: Information) -> ResultSheet:
    """For a page: nodes that share a decision and an answer other than a gain share a row."""
    groups: dict[tuple[object, ...], list[Pair]] = {}
    for pair in distinct_pairs(diagram, (*found.pairs, *found.excluded)):
        moment = moment_of(diagram, pair) or pair.decision
        groups.setdefault((moment, pair.worth, pair.worth.value and pair.node), []).append(pair)
    sheet = information(diagram, (pairs[0] for pairs in groups.values()))
    rows = [
        (_each_of(diagram, pairs), *cells)
        for pairs, (_, *cells) in zip(groups.values(), sheet.rows, strict=True)
    ]
    return ResultSheet(sheet.headers, rows)


def _each_of(diagram: Diagram, pairs: list[Pair]) -> str:
    """A value that they share is that of each alone, and must not be read as their joint value."""
    names = labels(diagram, tuple(pair.node for pair in pairs))
    return f"Each of {names}" if len(pairs) > 1 and pairs[0].worth.value is not None else names
