"""The model's named scenarios, each beside the base case."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from engine.analysis import summary
from engine.analysis.comparison import Answer, Comparison, ScenarioResult, compare_scenarios
from engine.analysis.variants import is_sound, margin_of
from engine.model.diagram import Diagram
from engine.model.total import total_of
from engine.narration import contrasts, sheets
from engine.narration.advice import marked
from engine.narration.blocks import Drawing, Finding, Table, paragraph
from engine.narration.case import Case
from engine.narration.differences import differences, in_words, typed_text
from engine.narration.sheets import Cell, ResultSheet
from engine.narration.value_bars import ValueBar, value_bars
from engine.wording import compared, quoted_list

TITLE = "Scenarios"
BASE = "Base case"

_LEGEND = "The strategy holds", "The strategy changes"


def compute(case: Case, **options: Any) -> list[ScenarioResult] | None:
    if not (case.diagram.scenarios and case.solution.utilities):
        return None
    return compare_scenarios(case.diagram, case.solution, **options)


def findings(case: Case, results: Sequence[ScenarioResult]) -> Iterator[Finding]:
    base = Answer(case.diagram, case.solution)
    solved = {each.name: each.comparison for each in results if each.comparison}
    yield paragraph(*_sentences(solved), *_failures(results))
    if solved:
        bars = [
            _bar(name, each.after, not contrasts.is_same_strategy(each))
            for name, each in solved.items()
        ]
        legend = _LEGEND if case.solution.policies else ()
        chart = partial(value_bars, case.diagram, bars, _bar(BASE, base), legend=legend)
        yield Drawing(lambda theme: chart(theme, theme.bad), "Each scenario against the base case")
    yield Table(_sheet(base, results), whole=True)
    if (values := _assumptions(case.diagram)).rows:
        yield Table(values, whole=True)


def _bar(name: str, answer: Answer, changes: bool = False) -> ValueBar:
    solution = answer.solution
    return ValueBar(name, solution.value, changes, is_sound(solution), margin_of(solution))


def _sentences(solved: dict[str, Comparison]) -> Iterator[str]:
    if not solved:
        return
    changing = [name for name, each in solved.items() if not contrasts.is_same_strategy(each)]
    told = sorted(changing, key=lambda name: -(solved[name].loss or 0))[:1]  # the table has all
    if len(solved) > 1:
        yield _range(solved)
    for name in told if len(solved) > 1 else solved:
        found = solved[name]
        inputs = in_words(differences(found.before.diagram, found.after.diagram), 2)
        start = f"In “{name}”{inputs and f' ({inputs})'}, {contrasts.value_change(found)}"
        has_choice = found.after.solution.policies
        yield f"{start}, and {contrasts.strategy_change(found)}." if has_choice else f"{start}."
        yield contrasts.keeping(found, "the base strategy")
    first, sound = next(iter(solved.values())), all(each.sound for each in solved.values())
    if others := [name for name in changing if name not in told]:
        yield f"The strategy also changes in {quoted_list(others)}."
    elif len(solved) > 1 and not changing and first.after.solution.policies:
        roughly = "about " * any(each.is_gradual for each in solved.values())
        yield marked(f"The strategy is {roughly}the same in each", sound) + "."


def _range(solved: dict[str, Comparison]) -> str:
    values = {name: contrasts.shown_value(each.after) for name, each in solved.items()}
    low, high = min(values, key=values.__getitem__), max(values, key=values.__getitem__)
    base = next(iter(solved.values())).before
    ends = values[low], values[high], contrasts.shown_value(base)
    least, most, own = compared(ends, total_of(base.diagram).units)
    span = f"runs from {least} in “{low}” to {most} in “{high}”"
    span = f"is {least} in each scenario" if least == most else span
    text = f"The {contrasts.value_name(base)} {span}, against {own} in the base case"
    return marked(text, all(each.sound for each in solved.values())) + "."


def _failures(results: Sequence[ScenarioResult]) -> Iterator[str]:
    if failed := [each for each in results if each.comparison is None]:
        names = quoted_list(each.name for each in failed)
        yield f"{names} could not be solved." + f" {failed[0].reason}" * (len(failed) == 1)


def _sheet(base: Answer, results: Sequence[ScenarioResult]) -> ResultSheet:
    diagram, criteria = base.diagram, sheets.criterion_names(base.diagram)
    units, has_choice = total_of(diagram).units, bool(base.solution.policies)

    def row(name: str, answer: Answer, change: Cell, loss: Cell, strategy: str) -> Sequence[Cell]:
        own = sheets.criterion_cells(diagram, answer.solution.criteria)
        rest = (loss, strategy) if has_choice else ("", "")
        return name, contrasts.value_cell(answer), change, *own, *rest

    rows = [row(BASE, base, "", "", summary.strategy_sentence(*base))]
    for name, found, reason in results:
        if found is None:
            rows.append((name, *[""] * (3 + len(criteria)), f"Not solved. {reason}"))
        else:
            loss = sheets.number(found.loss, units, error=found.error)
            change, strategy = contrasts.change_cell(found), contrasts.new_strategy(found)
            rows.append(row(name, found.after, change, loss, strategy))
    headers = "Scenario", summary.value_name(diagram), "Change", *criteria, "Loss if kept"
    return ResultSheet((*headers, "Strategy"), rows).without_blank_columns()


def _assumptions(diagram: Diagram) -> ResultSheet:
    own = {each.name: each.value for each in diagram.parameters}

    def cell(value: float | str | None) -> Cell:
        text = "" if value is None else typed_text(value)
        return sheets.written(float(value), text) if isinstance(value, float) else text

    rows = [
        ("" if place else scenario.name, name, cell(own.get(name)), cell(value))
        for scenario in diagram.scenarios
        for place, (name, value) in enumerate(scenario.values.items())
    ]
    return ResultSheet(("Scenario", "Parameter", "From", "To"), rows)


def as_json(case: Case, results: Sequence[ScenarioResult] | None) -> dict[str, Any]:
    values = {each.name: dict(each.values) for each in case.diagram.scenarios}
    rows = [
        {"name": name, "values": values[name]}
        | (contrasts.as_json(found) if found else {"value": None, "reason": reason})
        for name, found, reason in results or ()
    ]
    return {"scenarios": rows}
