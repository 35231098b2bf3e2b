"""The cohort trace, and each criterion by period."""

import math
from collections.abc import Iterator
from typing import Any

from engine.analysis.over_time import Course, OverTime, over_time
from engine.narration import time_views
from engine.narration.blocks import Drawing, Finding, Table, Text, paragraph
from engine.narration.case import Case
from engine.narration.chart import round_step
from engine.narration.sheets import ResultSheet
from engine.wording import counted, listed

TITLE = "Over time"

AMOUNTS = (
    "The amount in a period is its expectation before discounting and the periods’ weights. The "
    "cumulative amount has both, and ends at the total. What does not repeat counts in the first "
    "period or, if it follows the periods, in the last."
)
_MOST_STEPS = 10  # between the periods that a page lists
_MOST_COLUMNS = 6
_MOST_TRACES = 8  # on a page


def compute(case: Case, **options: Any) -> OverTime:
    return over_time(case.diagram, case.solution, **options)


def remarks(found: OverTime) -> str:
    """How far to trust it, and what is missing."""
    notes = [] if all(course.exact for course in found.courses) else ["The figures are estimates."]
    if found.left_out:
        options = listed([f"“{option}”" for option in found.left_out], most=3)
        notes.append(f"Not shown for {options}: {next(iter(found.left_out.values()))}")
    return " ".join(notes)


def findings(case: Case, found: OverTime) -> Iterator[Finding]:
    diagram, periods = case.diagram, len(found.courses[0].trace.times)
    subject = "The model period by period"
    if found.decision is not None and len(found.courses) > 1:
        subject += (
            f", under the strategy and if another option is imposed for "
            f"{diagram[found.decision].label}"
        )
    step = 1 if case.unabridged else max(1, round(round_step(max(1, periods - 1) / _MOST_STEPS)))
    thinned = f"The table lists one period in {step:,}." * (step > 1)
    yield paragraph(f"{subject}.", remarks(found))
    views = list(time_views.views(diagram, found))
    own = time_views.course_name(diagram, found, found.courses[0])
    traces = sorted((each for each in views if each.strategy), key=lambda v: v.strategy != own)
    for view in (each for each in views if each not in traces[_MOST_TRACES:]):
        under = f", with {view.strategy}" * bool(view.strategy and len(found.courses) > 1)
        yield Text(f"{view.subject}{under}", "heading")
        main = view.charts[-1][1] if view not in traces[2:] else None
        yield from (Drawing(chart, what, detail=chart is not main) for what, chart in view.charts)
        whole = view.sheet()
        rows = [whole.rows[period] for period in sorted({*range(0, periods, step), periods - 1})]
        parts = ResultSheet(whole.headers, rows).in_parts(1, _even(len(whole.headers) - 1))
        yield Text(thinned, "caption")
        yield from (Table(part, whole=True, detail=True) for part in parts)
    more = len(traces) - _MOST_TRACES
    cut = f"The window and the JSON output have {counted(more, 'more trace')}." * (more > 0)
    yield paragraph(AMOUNTS * bool(found.units), cut, style="note")


def _even(columns: int) -> int:
    return math.ceil(columns / math.ceil(columns / _MOST_COLUMNS))


def as_json(case: Case, found: OverTime | None) -> dict[str, Any]:
    return {
        "over_time": found
        and {
            "decision": found.decision,
            "times": found.courses[0].trace.times.tolist(),
            "strategies": list(map(_course_json, found.courses)),
            "left_out": dict(found.left_out),
        }
    }


def _course_json(course: Course) -> dict[str, Any]:
    return {
        "option": course.option,
        "exact": course.exact,
        "states": course.trace.as_json()["marginals"],
        "quantities": {
            name: [spread and spread.as_json() for spread in spreads]
            for name, spreads in course.trace.spreads.items()
        },
        "means": {
            name: [None if math.isnan(mean) else mean for mean in means.tolist()]
            for name, means in course.means.items()
        },
        "criteria": {
            name: {
                "in_period": course.arising[name].tolist() if course.arising else None,
                "added": added.tolist(),
                "cumulative": added.cumsum().tolist(),
            }
            for name, added in course.added.items()
        },
    }
