"""The answer before and after an edit."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from engine.analysis import summary
from engine.analysis.comparison import Comparison, compare
from engine.analysis.variants import is_sound, margin_of
from engine.model.total import criteria_in_use
from engine.narration import contrasts, sheets
from engine.narration.advice import told_apart
from engine.narration.blocks import Drawing, Finding, Table, paragraph
from engine.narration.case import Case
from engine.narration.differences import Difference, differences, in_words
from engine.narration.sheets import Cell, ResultSheet
from engine.narration.value_bars import ValueBar, value_bars

TITLE = "Before and after"

_MOST_DECISIONS = 12  # whose rules are put into words


def compute(case: Case, **options: Any) -> Comparison | None:
    if case.baseline is None or not (case.solution.utilities and case.baseline[1].utilities):
        return None
    old, old_solution = case.baseline
    if old_solution is case.solution:
        return None
    return compare(told_apart(old), old_solution, case.diagram, case.solution, **options)


def findings(case: Case, found: Comparison) -> Iterator[Finding]:
    inputs, has_choice = _inputs(found), found.after.solution.policies or found.changed
    change = contrasts.value_change(found)
    yield paragraph(
        f"What differs: {in_words(inputs)}." if inputs else "The inputs are the same.",
        f"{change[0].upper()}{change[1:]}"
        + (f", and {contrasts.strategy_change(found)}." if has_choice else "."),
        contrasts.keeping(found, "the old strategy") if has_choice else "",
    )
    if found.difference is not None:
        chart = partial(value_bars, case.diagram, list(_bars(found)), None)
        yield Drawing(
            lambda theme: chart(theme, theme.muted), "The value before and after", detail=True
        )
    yield Table(ResultSheet(("Result", "Before", "After", "Change"), [*_results(found)]))
    if rows := [*_rules(found), *inputs]:
        yield Table(ResultSheet(("What differs", "Before", "After"), rows), ranked=True)


def _inputs(found: Comparison) -> list[Difference]:
    renamed = [Difference("Name", old, new) for old, new in found.renamed]
    return differences(found.before.diagram, found.after.diagram) + renamed


def _bars(found: Comparison) -> Iterator[ValueBar]:
    was, now = found.before.solution, found.after.solution
    yield ValueBar("Before", was.value, False, is_sound(was), margin_of(was))
    if found.loss:
        yield ValueBar(
            "After, with the old strategy", now.value - found.loss, False, True, found.error
        )
    yield ValueBar("After", now.value, True, is_sound(now), margin_of(now))


def _results(found: Comparison) -> Iterator[Sequence[Cell]]:
    before, after = found.before, found.after
    name = summary.value_name(after.diagram)
    yield name, *map(contrasts.value_cell, (before, after)), contrasts.change_cell(found)
    old = {each.name: each.units for each in criteria_in_use(before.diagram)}
    used = criteria_in_use(after.diagram)
    for each in used if len(used) > 1 else ():
        was, now = before.solution.criteria.get(each.name), after.solution.criteria.get(each.name)
        was = was if old.get(each.name) == each.units else None
        change = None if was is None or now is None else _less_rounding(now, was)
        digits = None if found.proved else 3  # an error is known only for the total
        level = partial(sheets.number, units=each.units, digits=digits, measure=each.name)
        yield (
            each.name,
            level(was),
            level(now),
            sheets.number(change, each.units, digits=digits or 4),
        )


def _less_rounding(now: float, was: float) -> float:
    return 0.0 if abs(now - was) <= 1e-12 * abs(was) else now - was


def _rules(found: Comparison) -> Iterator[Sequence[Cell]]:
    for name in found.changed[:_MOST_DECISIONS]:
        rules = (contrasts.rules_text(each, name) for each in (found.before, found.after))
        yield f"Rule for {contrasts.label_of(found, name)}", *rules
    if (more := len(found.changed) - _MOST_DECISIONS) > 0:
        yield f"Rules for {more:,} more", "", "changed"


def as_json(case: Case, found: Comparison | None) -> dict[str, Any]:
    if found is None:
        return {"comparison": None}
    before = found.before.solution
    own = {"value_before": before.value, "inputs": [each._asdict() for each in _inputs(found)]}
    own |= {"criteria_before": dict(before.criteria)} if before.criteria else {}
    return {"comparison": contrasts.as_json(found) | own}
