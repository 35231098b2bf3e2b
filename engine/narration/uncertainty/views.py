"""The answer in parts, each a chart with its table. The window shows one at a time."""

from functools import partial
from typing import NamedTuple

from engine.narration.blocks import Drawing
from engine.narration.sheets import ResultSheet
from engine.narration.uncertainty import charts, sentences, sheets
from engine.narration.uncertainty.review import Review

CLOUD, RESEARCH = "Cost-effectiveness cloud", "What research is worth most"

_BAND = "The frontier follows the strategy that is best on average, which may not be the likeliest."


class View(NamedTuple):
    title: str
    drawing: Drawing | None
    sheet: ResultSheet
    intro: str = ""
    compares: bool = False  # with the comparator
    detail: bool = False  # a brief report leaves its table out


def views(review: Review, most_prices: int | None = None) -> list[View]:
    """Without a price the curves come first, since they are then the answer."""
    curves, rival = review.curves, f"“{review.name(review.comparator)}”"
    spread = review.totals and Drawing(
        partial(charts.totals, review, review.totals),
        "How the total varies from draw to draw",
        detail=bool(review.clouds),
    )
    found = [
        View("Means and 95% intervals", spread, sheets.levels(review), detail=bool(review.clouds))
    ]
    if review.clouds:
        points = next(iter(review.clouds.values())).points.shape[1]
        note = (
            f"Specks are the first {points:,} draws, and dots the means. Each ellipse holds 95% "
            "of the draws."
        )
        note += f" {len(review.shown)} of the strategies are drawn." * (
            len(review.shown) < len(review.order)
        )
        cloud = Drawing(partial(charts.cloud, review), f"The draws against {rival}", note)
        found.insert(
            0, View(CLOUD, cloud, sheets.increments(review), f"Increments are over {rival}.", True)
        )
    if review.has_choice and curves is None:
        gains = review.gains and Drawing(
            partial(charts.gains, review, review.gains), f"The gain over {rival}"
        )
        found.append(View("Chance of being best", None, sheets.chances(review)))
        if len(review.order) > 1:
            title, intro = f"{sheets.gain_name(review)} over the rival", f"The rival is {rival}."
            found.append(View(title, gains, sheets.increments(review), intro, True))
    if curves is not None:
        limits, prices = (
            sentences.curve_limits(review),
            sheets.by_price(review, curves, most_prices),
        )
        chances = Drawing(
            partial(charts.acceptability, review, curves), "Acceptability curves", _BAND
        )
        title = "The EVPI by willingness to pay"
        evpi = Drawing(partial(charts.evpi, review, curves), title, detail=not review.is_unpriced)
        if review.is_unpriced:
            found.insert(0, View("Acceptability curves", chances, prices, limits))
        else:
            found.insert(1, View("Acceptability curves", chances, sheets.chances(review), limits))
        found.append(View("EVPI by willingness to pay", evpi, prices, limits, detail=True))
    if review.has_choice:
        bars = Drawing(partial(charts.research, review), "The value of research (EVPPI)")
        shown = bars if review.research else None
        found.append(
            View(
                RESEARCH,
                shown,
                sheets.research(review),
                sentences.research(review),
                detail=bool(shown),
            )
        )
    return found
