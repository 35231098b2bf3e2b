"""How sure the answer is, given the distributions of the parameters."""

from collections.abc import Iterator
from typing import Any

from engine.analysis.variants import NO_TIME, STOPPED, OnProgress
from engine.deadline import Deadline
from engine.errors import Cancelled, EngineError
from engine.narration.blocks import Finding, Table, Text, paragraph
from engine.narration.case import Case
from engine.narration.uncertainty import sentences, sheets
from engine.narration.uncertainty.request import Request
from engine.narration.uncertainty.research import peak, researched
from engine.narration.uncertainty.review import Review, Summaries, numbered_like, reviewed
from engine.narration.uncertainty.views import RESEARCH, views
from engine.probabilistic.figures import Figure, figures
from engine.probabilistic.running import uncertainty
from engine.solvers.monitor import Monitor

TITLE = "How sure are we?"

_DRAWING = 0.6  # of the time; the rest is for the curves and the value of research
_MOST_PRICES = 12  # listed on a page


def compute(
    case: Case,
    *,
    monitor: Monitor,
    on_progress: OnProgress,
    time_limit: float,
    request: Request | None = None,
    **options: Any,
) -> Review:
    request, deadline = request or Request(), Deadline(time_limit, monitor)
    try:
        study = uncertainty(
            request.priced(case.diagram, case.pair),
            request.draws,
            monitor=Monitor(beliefs=False, until=deadline),
            on_result=lambda part: on_progress(_DRAWING * part.draws / part.wanted),
            time_limit=_DRAWING * time_limit,
            **options,
        )
    except Cancelled:
        raise EngineError(STOPPED if monitor.stopped else NO_TIME) from None
    ends: list[float] = []
    for found in researched(reviewed(study, case.pair, request.comparator), request.groups):
        on_progress(_DRAWING + (1 - _DRAWING) * found.share_valued)
        ends.append(deadline.seconds)
        # A regression cannot be cut short. The first is no guide, since it also loads SciPy.
        if deadline.seconds_left <= (ends[-1] - ends[-2] if len(ends) > 2 else 0):
            break
    return found


def findings(case: Case, review: Review) -> Iterator[Finding]:
    review = numbered_like(review, case.results.get("frontier"))
    yield paragraph(sentences.lead(review))
    yield paragraph(sentences.shortfall(review), sentences.cautions(review), style="plain")
    if review.is_unpriced and (meanings := sheets.meanings(review)).rows:
        yield Table(meanings, whole=True)
    shown: list[object] = []  # two views may share a table, or a note
    for view in views(review, None if case.unabridged else _MOST_PRICES):
        if not (view.drawing or view.sheet.rows or view.intro):
            continue
        yield Text(view.title, "heading")
        if view.intro not in shown:
            yield paragraph(view.intro, style="intro" if view.sheet.rows else "plain")
        if view.drawing:
            yield view.drawing
        if view.sheet.rows and view.sheet not in shown:
            by_strategy = view.sheet.headers[0] == "Strategy" and not review.is_unpriced
            is_ranking = view.title == RESEARCH or by_strategy
            for caption, part in sheets.by_measure(view.sheet):
                yield Text(caption, "caption")
                yield Table(part, ranked=is_ranking, whole=not is_ranking, detail=view.detail)
        shown += [view.intro, view.sheet]
    yield Text(sentences.method(review), "note")


def as_json(case: Case, review: Review | None) -> dict[str, Any]:
    if review is None:
        return {"uncertainty": None}
    review = numbered_like(review, case.results.get("frontier"))
    study, top = review.study, peak(review)
    cost, effect = (each.name for each in review.pair) if review.pair else (None, None)

    def if_priced(figure: Figure) -> dict[str, float | None] | None:
        return None if review.is_unpriced else figure.as_json()

    strategies = [
        {"name": each.name, "description": each.description}
        | {"chance_best": if_priced(study.chances[s])}
        | _summaries(review.levels, s)
        | {"increments": None if s == review.comparator else _summaries(review.increments, s)}
        for s, each in enumerate(study.strategies)
    ]
    found = {
        "summary": sentences.lead(review),
        "cautions": f"{sentences.shortfall(review)} {sentences.cautions(review)}".strip(),
        "draws": study.draws,
        "draws_wanted": study.wanted,
        "draws_kept": len(study.kept.best),
        "draws_unproved": study.unproved,
        "seed": study.seed,
        "exhaustive": study.exhaustive,
        "proved_on_average": study.proved_on_average,
        "cost": cost,
        "effect": effect,
        "price": review.price,
        "strategies": strategies,
        "preferred": None if review.is_unpriced else review.name(study.preferred),
        "comparator": review.name(review.comparator),
        "chance_other_best": if_priced(study.chances[-1]),
        "evpi": if_priced(review.evpi),
        "evppi": [
            {"name": name, "parameters": list(own), "chosen": picked} | value.as_json()
            for name, own, value, picked in review.research
        ],
        "evppi_price": top[0] if top else review.price,
        "evppi_unvalued": review.unvalued,
        "curves": _curves(review),
    }
    return {"uncertainty": found}


def _summaries(found: Summaries, strategy: int) -> dict[str, Any]:
    plain = {
        measure: {name: each.as_json() for name, each in own[strategy]._asdict().items()}
        for measure, own in found.items()
    }
    return {"total": plain.pop(None, None), "criteria": plain}


def _curves(review: Review) -> list[dict[str, Any]] | None:
    if (curves := review.curves) is None:
        return None
    evpi = figures(curves.evpi, curves.evpi_errors)
    return [
        {
            "price": price,
            "preferred": review.name(curves.preferred[at]),
            "chances": [f.as_json() for f in figures(curves.chances[at], curves.chance_errors[at])],
            "evpi": evpi[at].as_json(),
        }
        for at, price in enumerate(curves.prices.tolist())
    ]
