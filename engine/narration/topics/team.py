"""A team's value beside plain baselines."""

from collections.abc import Iterator, Sequence
from typing import Any

from engine.analysis import summary
from engine.analysis.comparison import Answer
from engine.analysis.team import Arrangement, Baseline, team_baselines
from engine.analysis.variants import is_proved, is_sound, margin_of
from engine.model.total import total_of
from engine.narration import sheets
from engine.narration.blocks import Drawing, Finding, Table, paragraph
from engine.narration.case import Case
from engine.narration.chart import Chart, Palette
from engine.narration.charts import knowledge_colour
from engine.narration.contrasts import shown_value
from engine.narration.value_bars import ValueBar, value_bars
from engine.wording import compared, percent

TITLE = "Sharing information"

_OWN = "As modelled"
_LEGEND = "Seeing less", "Seeing more"
_NAMES: dict[Arrangement, tuple[str, str]] = {
    "blind": ("Nobody sees anything", "nothing"),
    "no_signals": ("Nobody signals", "nothing that another decision can influence"),
    "choices_unseen": ("Nobody sees a choice", "no other decision’s choice, only its effects"),
    "recall": ("All is passed on", "also all that the earlier decisions saw and chose"),
    "pooled": ("Everyone shares", "also what later ones see, unless a decision leads to it"),
}
_SUPPOSING: dict[Arrangement, str] = {
    "blind": "If no decision saw anything",
    "no_signals": "If no decision saw anything that another can influence",
    "choices_unseen": "If no decision saw another’s choice",
    "recall": "If each knew all that the earlier ones saw and chose",
    "pooled": "If all shared what they see, as soon as no decision can affect it",
}


def compute(case: Case, **options: Any) -> list[Baseline] | None:
    if not case.solution.utilities:
        return None
    return team_baselines(case.diagram, case.solution, **options)


def findings(case: Case, baselines: Sequence[Baseline]) -> Iterator[Finding]:
    diagram, own = case.diagram, case.solution
    less, more = ([b for b in baselines if b.sees_more == side] for side in (False, True))
    team = ValueBar(_OWN, own.value, False, is_sound(own), margin_of(own))
    bars = list(_bars(baselines))

    def chart(theme: Palette) -> Chart:
        return value_bars(diagram, bars, team, theme, knowledge_colour(theme), _LEGEND)

    yield paragraph(*_sentences(case, less, more))
    if any(each.difference for each in baselines):
        yield Drawing(chart, "The baselines against the model as it is")

    def row(each: Baseline) -> Sequence[sheets.Cell]:
        name, sees = _NAMES[each.arrangement]
        if each.solution is None:
            return (
                name,
                sheets.level(diagram, None),
                sheets.number(None),
                f"Not solved. {each.reason}",
            )
        change = total_of(diagram).shown(each.difference)
        value = sheets.checked_level(diagram, each.solution.value, each)
        error = margin_of(each.solution, own)
        return name, value, sheets.number(change, total_of(diagram).units, error=error), sees

    middle = (
        _OWN,
        sheets.level(diagram, own.value, team.sound, team.error),
        "",
        "what its arcs show",
    )
    headers = "Arrangement", summary.value_name(diagram), "Difference", "A decision sees"
    yield Table(sheets.ResultSheet(headers, [*map(row, less), middle, *map(row, more)]))


def _bars(baselines: Sequence[Baseline]) -> Iterator[ValueBar]:
    for each in baselines:
        if each.solution is not None:
            name = _NAMES[each.arrangement][0]
            yield ValueBar(name, each.solution.value, each.sees_more, each.sound, each.error)


def _sentences(case: Case, less: Sequence[Baseline], more: Sequence[Baseline]) -> Iterator[str]:
    """Of the baseline without signals, and of the best with sharing."""
    own, total = case.solution, total_of(case.diagram)
    less, more = ([each for each in side if each.solution] for side in (less, more))
    lower = min(less, key=lambda each: each.arrangement != "no_signals", default=None)
    upper = max(more, key=lambda each: (each.sound, each.difference), default=None)
    told = [each for each in (lower, upper) if each]
    solutions = own, *(each.solution for each in told if each.solution)
    ours, *texts = compared([shown_value(Answer(case.diagram, s)) for s in solutions], total.units)
    worth, be_worth = ("costs", "cost") if total.minimised else ("is worth", "be worth")
    yield f"As modelled, the {_best(is_sound(own))} {worth} {ours}."
    for each, text in zip(told, texts, strict=True):
        outcome = f"the {_best(each.sound)} would {be_worth} {text}"
        if each.sees_more and not each.sound and each.difference <= 0:
            outcome = "it might do better, but the search found no way in the time"
        bound = ", which nothing can beat in the model as it is" * each.is_upper_bound
        yield f"{_SUPPOSING[each.arrangement]}, {outcome}{bound}."
    if any(each.difference > (each.error or 0) for each in less) and not is_sound(own):
        yield "A baseline that sees less does better, so a longer search may improve the answer."
    elif lower and upper and lower.proved and upper.proved and is_proved(own):
        gained, missed = -lower.difference, upper.difference
        if gained > 0 and missed > 0:
            share = percent(gained / (gained + missed))
            yield f"The model gets {share} of the way from the one to the other."


def _best(sound: bool) -> str:
    return "best strategy" if sound else "best strategy found"


def as_json(case: Case, baselines: Sequence[Baseline] | None) -> dict[str, Any]:
    rows = [
        {"arrangement": each.arrangement, "value": each.solution and each.solution.value}
        | {"proved": each.proved, "is_upper_bound": each.is_upper_bound}
        | ({"reason": each.reason} if each.reason else {})
        for each in baselines or ()
    ]
    return {"team_baselines": rows}
