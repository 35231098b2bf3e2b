"""The tables of the probabilistic analysis."""

import math
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter

from engine.analysis.summary import value_name
from engine.model.total import total_of
from engine.narration.chart import heading
from engine.narration.sheets import Cell, Number, ResultSheet, number
from engine.narration.uncertainty.estimates import amount_cell, share_cell
from engine.narration.uncertainty.review import Review, Summaries
from engine.narration.uncertainty.sentences import research_units
from engine.probabilistic.figures import Figure
from engine.probabilistic.results import Curves
from engine.units import sign_of
from engine.wording import listed

_MEASURE = "Measure"
_SUMMARY = "Mean", "2.5%", "97.5%"


def chances(review: Review) -> ResultSheet:
    study = review.study
    rows: list[Sequence[Cell]] = [
        (review.name(s), share_cell(study.chances[s]), study.strategies[s].description)
        for s in review.order
    ]
    if study.chances[-1]:
        rows.append(("Any other", share_cell(study.chances[-1]), ""))
    return ResultSheet(("Strategy", "Chance of being best", "Note"), rows).without_blank_columns()


def meanings(review: Review) -> ResultSheet:
    """What the numbered strategies do."""
    described = (review.study.strategies[s] for s in review.order)
    rows = [(each.name, each.description) for each in described if each.description]
    return ResultSheet(("Strategy", "Note"), rows)


def levels(review: Review) -> ResultSheet:
    return _summaries(review, review.levels, value_name(review.diagram))


def increments(review: Review) -> ResultSheet:
    total = total_of(review.diagram)
    return _summaries(review, review.increments, gain_name(review) if total.minimised else "", "Δ ")


def gain_name(review: Review) -> str:
    return "Saving" if total_of(review.diagram).minimised else "Gain"


def _summaries(review: Review, found: Summaries, total: str, prefix: str = "") -> ResultSheet:
    diagram = review.diagram
    measures: dict[str | None, tuple[str, str]] = {
        each.name: (prefix + each.name, each.units) for each in diagram.criteria
    }
    measures[None] = total or prefix + value_name(diagram), total_of(diagram).units
    rows: list[Sequence[Cell]] = [
        (review.name(s), heading(name, units), *(amount_cell(x, units) for x in own[s]))
        for measure, own in found.items()
        for name, units in [measures[measure]]
        for s in review.order
        if s in own
    ]
    if len(found) == 1 and rows:  # the one measure heads its column
        headers = "Strategy", f"{rows[0][1]}: mean", *_SUMMARY[1:]
        return ResultSheet(headers, [(row[0], *row[2:]) for row in rows])
    return ResultSheet(("Strategy", _MEASURE, *_SUMMARY), rows)


def by_measure(sheet: ResultSheet) -> list[tuple[str, ResultSheet]]:
    """A page is too narrow for a column of measures, so a long table is cut into captioned ones."""
    if sheet.headers[1] != _MEASURE or len({row[0] for row in sheet.rows}) < 3:
        return [("", sheet)]
    return [
        (str(measure), ResultSheet(("Strategy", *_SUMMARY), [(r[0], *r[2:]) for r in rows]))
        for measure, rows in groupby(sheet.rows, itemgetter(1))
    ]


def by_price(review: Review, curves: Curves, most: int | None = None) -> ResultSheet:
    """The acceptability frontier and the EVPI, at evenly spaced prices."""
    stride = (
        1
        if most is None
        else next(each for each in (1, 2, 5, 10, math.inf) if len(curves.prices) <= most * each)
    )
    rows = [
        (
            _price_cell(review, curves, at),
            review.name(best),
            _chance_cell(curves, at, best),
            amount_cell(Figure(curves.evpi[at], curves.evpi_errors[at]), _cost_units(review)),
        )
        for at, best in enumerate(curves.preferred)
        if at % stride == 0
    ]
    evpi = heading("EVPI", _cost_units(review))
    return ResultSheet(
        ("Willingness to pay", "Best on average", "Chance of being best", evpi), rows
    )


def acceptability(review: Review, curves: Curves) -> ResultSheet:
    """Every strategy's chance at every price."""
    names = [*(each.name for each in review.study.strategies), "Any other"]
    names = names[: len(names) - review.study.exhaustive]
    rows = [
        (_price_cell(review, curves, at), *(_chance_cell(curves, at, s) for s in range(len(names))))
        for at in range(len(curves.prices))
    ]
    return ResultSheet(("Willingness to pay", *names), rows)


def research(review: Review) -> ResultSheet:
    units = research_units(review)
    rows = [
        (
            each.name,
            amount_cell(each.evppi, units),
            "Chosen group" if each.picked else listed(own, most=4) * (own != (each.name,)),
        )
        for each in review.research
        for own in [each.parameters]
    ]
    sheet = ResultSheet(("Research on", heading("EVPPI", units), "Note"), rows)
    return sheet.without_blank_columns()


def _cost_units(review: Review) -> str:
    return review.pair[0].units if review.pair else ""


def _price_cell(review: Review, curves: Curves, at: int) -> Number:
    return number(float(curves.prices[at]), sign_of(_cost_units(review)))


def _chance_cell(curves: Curves, at: int, strategy: int) -> Number:
    return share_cell(Figure(curves.chances[at, strategy], curves.chance_errors[at, strategy]))
