"""The cost-effectiveness frontier in words, as a table and as a chart."""

import re
from collections.abc import Sequence
from itertools import pairwise

from engine.analysis.frontier import Frontier, Strategy
from engine.analysis.summary import premise
from engine.model.criteria import Criterion
from engine.model.diagram import Diagram
from engine.model.total import criteria_in_use, usual_pair
from engine.narration.advice import marked
from engine.narration.chart import Axis, Chart, Dot, Line, Palette, titled
from engine.narration.sheets import Cell, Number, ResultSheet, number
from engine.units import is_money, sign_of
from engine.wording import listed, spoken

ICER = (
    "Increments and the ICER are from the previous strategy on the frontier. A dominated strategy "
    "is beaten on both counts by another, and an extendedly (ext.) dominated one by a mix of two."
)
_STANDINGS = {
    "frontier": "",
    "dominated": "Dominated",
    "extendedly dominated": "Ext. dominated",
    "tied": "Tied",
}
_MOST_SPELLED_OUT = 4


def price_text(found: Frontier, price: float, with_unit: bool = True) -> str:
    """As in "£6,276 a life year"."""
    text, effect = spoken(price, found.cost.units), found.effect
    unit = re.sub(r"(?<=\w[^\Wsui])s$", "", effect.units)
    # "A" is sure to be right only before a consonant that is sounded.
    if re.fullmatch(r"[b-df-gj-np-tv-z][a-z -]{2,}|[QD]ALY", unit):
        per = f"a {unit}"
    else:
        per = f"per {unit}" if unit and not is_money(unit) else f"per unit of {effect.name}"
    return f"{text} {per}{' avoided' * effect.minimise}" if with_unit else text


def verdict(found: Frontier) -> str:
    """As in "Combination therapy is best above £6,276 a life year."."""
    best = found.strategies
    names, prices = list(map(_named, best)), [each.start or 0.0 for each in best]
    top = price_text(found, prices[-1])
    if len(best) == 1:
        text = f"{names[0]} is best at any price for {found.effect.name}"
    elif len(best) == 2:
        above = marked(f"{names[1]} is best above {top}", found.settled)
        return f"{above}. {names[0]} is best below that."
    elif len(best) <= _MOST_SPELLED_OUT:
        parts = [f"{names[0]} is best below {price_text(found, prices[1])}"]
        ends = (price_text(found, price, with_unit=False) for price in prices[2:])
        parts += [f"{name} up to {end}" for name, end in zip(names[1:], ends, strict=False)]
        text = f"{', '.join(parts)}, and {names[-1]} above that"
    else:
        text = (
            f"{len(best):,} strategies are each best at some price, from {names[0]} below "
            f"{price_text(found, prices[1], with_unit=False)} to {names[-1]} above {top}"
        )
    return f"{marked(text, found.settled)}."


def lead(diagram: Diagram, found: Frontier | None) -> str:
    """The answer for a diagram that lacks a price. ``found`` is None if it was not computed."""
    names = [each.name for each in usual_pair(diagram) if each.weight is None]
    why = f"The model puts no price on {listed(names)}"
    if found is None:
        return f"{why}, and the frontier was not computed, so no strategy is recommended."
    sentences = [premise(diagram), verdict(found), meanings(found), limits(diagram, found)]
    if len(found.strategies) > 1:
        sentences.append(f"{why}, so the choice depends on what that is worth.")
    return " ".join(filter(None, sentences))


def meanings(found: Frontier) -> str:
    """What the numbered strategies do, if the verdict names them all."""
    numbered = (each for each in found.strategies if each.description)
    is_brief = len(found.strategies) <= _MOST_SPELLED_OUT
    return " ".join(f"{each.name}: {each.description}." for each in numbered if is_brief)


def at_own_price(found: Frontier) -> str:
    if found.price is None or len(found.strategies) < 2:
        return ""
    best = marked(f"{_named(found.best_at(found.price))} is best", found.settled)
    return f"At the model’s {price_text(found, found.price)}, {best}."


def limits(diagram: Diagram, found: Frontier) -> str:
    """What the frontier leaves out, or cannot vouch for."""
    notes = []
    if found.reason:
        notes.append(f"{found.reason} Better strategies may lie between or beyond these.")
    elif not found.sound:
        notes.append("Not every solve was proved optimal, so better strategies may exist.")
    elif not found.exact:
        notes.append(
            "The model is continuous, so the figures are approximate, and strategies between "
            "those listed may be slightly better."
        )
    if others := [each.name for each in _others(diagram, found)]:
        verb = "counts" if len(others) == 1 else "count"
        notes.append(f"{listed(others, most=4)} {verb} for nothing in this comparison.")
    if diagram.risk_tolerance is not None:
        notes.append("It compares expected values, without the risk attitude.")
    return " ".join(notes)


def scope(found: Frontier) -> str:
    if found.exhaustive:
        return "Every strategy is listed, except any that respond to something irrelevant."
    if len(found.compared) > len(found.strategies):
        return (
            "Listed are the strategies on the frontier, and one for each other option of the first "
            "decision."
        )
    return "Only the strategies on the frontier are listed."


def _named(strategy: Strategy) -> str:
    """A name that is a clause would run into the sentence around it."""
    is_clause = re.search(r"[,;=]|\b(if|unless|by)\b|^Don’t", strategy.name)
    return f"“{strategy.name}”" if is_clause else strategy.name


def _others(diagram: Diagram, found: Frontier) -> list[Criterion]:
    pair = found.cost.name, found.effect.name
    return [each for each in criteria_in_use(diagram) if each.name not in pair]


def table(diagram: Diagram, found: Frontier) -> ResultSheet:
    cost, effect, others = found.cost, found.effect, _others(diagram, found)
    previous = {after: before for before, after in pairwise(found.strategies)}
    price = found.price
    chosen = None if price is None else found.best_at(price)

    def level(value: float, criterion: Criterion) -> Number:
        return number(value, sign_of(criterion.units))

    def heading(criterion: Criterion) -> str:
        """Units such as QALYs name their column well enough, unless two columns share them."""
        units = "" if sign_of(criterion.units) else criterion.units
        shared = sum(each.units == units for each in (cost, effect, *others)) > 1
        return (
            units
            if units[:1].isalpha() and not (shared or is_money(units))
            else titled(criterion.name, units)
        )

    rows: list[Sequence[Cell]] = []
    for each in found.compared:
        steps: list[Cell] = [
            "",
            "",
            _STANDINGS[each.standing],
        ]
        if (before := previous.get(each)) is not None:
            steps = [
                level(each.cost - before.cost, cost),
                level(each.effect - before.effect, effect),
                level(each.start or 0.0, cost),
            ]
        notes = ("Best at the model’s price." * (each is chosen), each.description)
        rows.append(
            (
                each.name,
                level(each.cost, cost),
                level(each.effect, effect),
                *(level(each.criteria[other.name], other) for other in others),
                *steps,
                "" if price is None else level(found.net_benefit(each, price), cost),
                " ".join(filter(None, notes)),
            )
        )
    headers = (
        "Strategy",
        *map(heading, (cost, effect, *others)),
        *(f"Δ {heading(each)}" for each in (cost, effect)),
        "ICER",
        "Net benefit",
        "Note",
    )
    return ResultSheet(headers, rows).without_blank_columns()


def plane(found: Frontier, theme: Palette) -> Chart:
    best, cost, effect = found.strategies, found.cost, found.effect
    effects, costs = [s.effect for s in found.compared], [s.cost for s in found.compared]
    chart = Chart(
        Axis.numbers(effect.name, min(effects), max(effects), (0.14, 0.14), effect.units),
        Axis.numbers(cost.name, min(costs), max(costs), (0.14, 0.16), cost.units),
        legend=[("●", theme.series[0], marked("On the frontier", found.settled))],
        height=1.6,
    )
    chart.lines.append(Line([(each.effect, each.cost) for each in best], theme.series[0]))
    chosen = None if found.price is None or len(best) < 2 else found.best_at(found.price)
    if found.price is not None and chosen is not None:
        chart.legend.append(("●", theme.series[1], f"Best at {price_text(found, found.price)}"))
    if len(best) < len(found.compared):
        chart.legend.append(("○", theme.muted, "Not on the frontier"))
    # Where there is no room for every label, the first have theirs.
    for each in dict.fromkeys(filter(None, (chosen, best[0], best[-1], *best, *found.compared))):
        is_best = each.standing == "frontier"
        colour = theme.series[each is chosen] if is_best else theme.muted
        name = each.name.removeprefix("Strategy ") if each.description else each.name
        ink = theme.text if is_best else theme.muted
        chart.dots.append(Dot(each.effect, each.cost, colour, name, ink, is_best, each.name))
    return chart
