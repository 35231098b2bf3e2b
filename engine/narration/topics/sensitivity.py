"""The tornadoes, the most telling input across its range, and a map of the two most telling."""

from collections.abc import Callable, Iterator, Sequence, Sized
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, TypeVar

from engine.analysis.margin_tornado import MarginBar, Margins, NoRival, has_margin, margin_tornado
from engine.analysis.one_way import OneWay, one_way
from engine.analysis.ranges import DEFAULT_RANGES, DRAWN_RANGES, PERCENTILE_RANGES
from engine.analysis.rescaling import RESCALING
from engine.analysis.sensitivity import Bar, End, most_telling, tornado
from engine.analysis.two_way import TwoWay, has_map, telling_pair, two_way
from engine.analysis.variants import NO_TIME, STOPPED, OnProgress
from engine.deadline import Deadline
from engine.errors import EngineError
from engine.model.diagram import Diagram
from engine.model.total import lacks_price
from engine.narration import (
    map_views,
    margin_views,
    sensitivity_advice,
    sensitivity_charts,
    sensitivity_sheets,
    sheets,
)
from engine.narration.blocks import Drawing, Finding, Table, Text, paragraph
from engine.narration.case import Case
from engine.narration.records import without_blank_error
from engine.narration.switches import switch_points
from engine.wording import counted

TITLE = "Sensitivity"

_MOVING_VALUES = (
    "The values of a calculation move with this input. Any that a strategy names are those at one "
    "setting in its range."
)
_CHOSEN = "The inputs, and any ranges of their own, are those saved with the model."
_MOST_BARS = 12
_MOST_MARGINS = 8
_SHARES = 2 / 3, 1 / 2, 2 / 3, 2 / 3  # of the time that is left, for each part in turn

T = TypeVar("T")


@dataclass(frozen=True)
class Sensitivity:
    bars: Sequence[Bar]
    sweep: OneWay | None = None
    margins: Margins | None = None
    map: TwoWay | None = None


def compute(case: Case, on_progress: OnProgress, time_limit: float, **options: Any) -> Sensitivity:
    deadline, diagram, solution = Deadline(time_limit), case.diagram, case.solution

    def run(step: int, analysis: Callable[..., T], *given: Any) -> T:
        return analysis(
            diagram,
            solution,
            *given,
            on_progress=lambda done: on_progress((step + done) / len(_SHARES)),
            time_limit=max(_SHARES[step] * deadline.seconds_left, time_limit / 20),
            **options,
        )

    def attempt(step: int, name: str, analysis: Callable[..., T], *given: Any) -> T | None:
        try:
            return run(step, analysis, *given)
        except NoRival:
            return None
        except EngineError as error:
            case.omissions.append(f"{name}: {error}")
            return None

    bars = run(0, tornado, case.inputs)
    sweep = margins = mapped = None
    if telling := most_telling(bars):
        sweep = attempt(1, "One-way sensitivity", one_way, telling.input)
    reached = list(filter(_was_reached, bars))
    if reached and solution.utilities and has_margin(diagram, solution):
        margins = attempt(2, "The margin’s tornado", margin_tornado, [b.input for b in reached])
    # A map that is likely to be of one colour is worth neither the wait nor the room.
    is_wanted = any(bar.changes_strategy for bar in bars)
    if (
        is_wanted
        and has_map(diagram, solution)
        and (pair := telling_pair(diagram, reached, margins))
    ):
        mapped = attempt(3, "Two-way sensitivity", two_way, *pair)
    return Sensitivity(bars, sweep, margins, mapped)


def _was_reached(bar: Bar | MarginBar) -> bool:
    return not {bar.low.reason, bar.high.reason} <= {NO_TIME, STOPPED}


def findings(case: Case, found: Sensitivity) -> Iterator[Finding]:
    diagram, bars, sweep = case.diagram, found.bars, found.sweep
    if not bars or not case.solution.utilities:
        return
    yield paragraph(
        "The model is solved again with each input at the ends of its range.",
        sensitivity_advice.tornado_verdict(bars, sweep) if case.solution.policies else "",
        sensitivity_advice.tornado_gaps(bars),
    )
    # Inputs that were never reached have been counted, and would only fill pages.
    bars = list(filter(_was_reached, bars))
    if not bars:
        return
    drawn = ([bar for bar in bars if bar.swing or bar.changes_strategy] or bars)[:_MOST_BARS]
    cut = _widest(drawn, bars)
    yield Drawing(
        partial(sensitivity_charts.tornado, diagram, case.solution.value, drawn),
        "Tornado chart",
        f"{cut}The numbers on a bar are the input’s settings.",
    )
    yield Table(sensitivity_sheets.tornado(diagram, bars), ranked=True)
    if sheets.criterion_names(diagram):
        yield from (
            Table(part, ranked=True, detail=True)
            for part in sensitivity_sheets.criteria_at_ends(diagram, bars).in_parts(1, 4)
        )
    rescaled = any(bar.input.is_probability(diagram) for bar in bars)
    ranged = {p.name for p in diagram.parameters if p.low is not None and p.high is not None}
    numbers = [bar.input for bar in bars if bar.input.kind != "node"]
    drawn_from = {p.name for p in diagram.parameters if p.distribution} - ranged
    names = [each.name if each.kind == "parameter" else None for each in numbers]
    yield paragraph(
        _CHOSEN * bool(diagram.chosen_inputs and case.inputs is None),
        PERCENTILE_RANGES * (len(numbers) < len(bars)),
        DRAWN_RANGES * (not drawn_from.isdisjoint(names)),
        DEFAULT_RANGES * (not (ranged | drawn_from).issuperset(names)),
        RESCALING * rescaled,
        sensitivity_advice.between_the_ends(bars) if case.solution.policies else "",
        sensitivity_advice.gradual_note(case.solution),
        style="note",
    )
    if found.margins is not None:
        yield from _margins(diagram, found.margins)
    if sweep is not None:
        yield Text(f"Across the range of {sweep.label}", "heading")
        yield paragraph(switch_points(diagram, sweep))
        if len(sweep.best) > 1:
            title = f"The value as {sweep.label} varies"
            yield Drawing(partial(sensitivity_charts.one_way, diagram, sweep), title)
        if case.unabridged:
            yield Table(sensitivity_sheets.one_way(diagram, sweep))
        if sweep.switches:
            yield Table(sensitivity_sheets.stretches(diagram, sweep))
            yield paragraph(_MOVING_VALUES * _moves_seen_values(sweep), style="note")
    if found.map is not None:
        yield from _map(diagram, found.map)


def _widest(drawn: Sized, every: Sized) -> str:
    more = len(every) - len(drawn)
    return f"Left out: {counted(more, 'narrower bar')}. " * bool(more)


def _margins(diagram: Diagram, found: Margins) -> Iterator[Finding]:
    priced = not lacks_price(diagram)
    reached = replace(found, bars=tuple(filter(_was_reached, found.bars)))
    if not (reached.bars and (priced or found.icer)):
        return
    yield Text("What could change the first decision" if priced else "The ICER", "heading")
    bars = (reached.bars if priced else reached.by_icer)[:_MOST_MARGINS]
    cut = _widest(bars, found.bars)
    if priced:
        is_detail = bool(found.icer) or not any(bar.changes_decision for bar in bars)
        verdict = margin_views.margin_verdict(diagram, found)
        yield Text(verdict, "plain" if is_detail and not found.icer else "intro")
        chart = partial(sensitivity_charts.margin_tornado, diagram, found, bars)
        note = f"{cut}A bar that crosses 0 changes the decision. Later decisions are chosen afresh."
        yield Drawing(chart, "Tornado chart of the margin", note, detail=is_detail)
    if found.icer:
        yield paragraph(margin_views.icer_verdict(found))
        widest = reached.by_icer[:_MOST_MARGINS]
        chart = partial(sensitivity_charts.icer_tornado, diagram, found, widest)
        yield Drawing(chart, "Tornado chart of the ICER", cut.strip())
    yield Table(margin_views.sheet(diagram, found, bars), ranked=True, detail=True)


def _map(diagram: Diagram, found: TwoWay) -> Iterator[Finding]:
    yield Text("Two inputs together", "heading")
    yield paragraph(map_views.verdict(diagram, found))
    if len(found.regions) > 1:
        title = f"What is best as {found.labels[0]} and {found.labels[1]} vary"
        yield Drawing(partial(map_views.chart, diagram, found), title)
        yield Table(map_views.regions(diagram, found), is_key=True)


def _moves_seen_values(sweep: OneWay) -> bool:
    seen = {
        (name, tuple(values))
        for stretch in sweep.stretches
        for policy in stretch.solution.policies.values()
        for name, values in policy.levels.items()
        if not stretch.solution.approximation
    }
    return len(seen) > len(dict(seen))


def as_json(case: Case, found: Sensitivity | None) -> dict[str, Any]:
    sweep = found and found.sweep
    return {
        "tornado": [
            {"input": bar.label, "setting": bar.setting, "swing": bar.swing}
            | {"low": _end_json(bar.low), "high": _end_json(bar.high)}
            | {"inside": bar.inside and _end_json(bar.inside), "steady": bar.steady}
            for bar in (found.bars if found else ())
        ],
        "margin_tornado": found and found.margins and margin_views.as_json(found.margins),
        "two_way": found and found.map and map_views.as_json(found.map),
        "one_way": sweep
        and {
            "input": sweep.label,
            "values": sweep.best,
            "decision": sweep.decision,
            "options": {option: curve.points for option, curve in sweep.options.items()},
            "switches": list(map(asdict, sweep.switches)),
            "exact": sweep.exact,
            "proved": sweep.proved,
            "searched": sweep.searched,
            "unlocated": sweep.unlocated and sweep.unlocated.settings,
            "reason": sweep.reason,
        },
    }


def _end_json(end: End) -> dict[str, Any]:
    return {
        key: value
        for key, value in without_blank_error(asdict(end)).items()
        if key not in ("criteria", "option") or value
    }
