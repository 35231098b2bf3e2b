"""All that is shown of the draws, worked out once, so that showing it takes no time."""

from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import count
from typing import NamedTuple

from engine import expressions
from engine.analysis.frontier import Frontier, chosen_pair
from engine.lowering.draws.sampling import Sampler
from engine.model.calculated import formula_of
from engine.model.diagram import Diagram
from engine.model.total import criteria_in_use, has_trade_off, total_of
from engine.narration.uncertainty import shapes
from engine.narration.uncertainty.request import Pair, PairNames
from engine.probabilistic.figures import Figure
from engine.probabilistic.results import Candidate, Curves, Summary, Uncertainty, shares_of_best

_MOST_SHOWN = 6  # strategies in a chart, each in a colour of its own
_MOST_POINTS = 1500  # in all the clouds together
_NOISE = 1e-11  # of a level: a difference below this is rounding

Summaries = dict[str | None, dict[int, Summary]]  # by criterion, or None for the total; by strategy


class Research(NamedTuple):
    name: str
    parameters: tuple[str, ...]
    evppi: Figure
    picked: bool  # by the user, and so no part of the ranking


@dataclass(frozen=True, eq=False)
class Review:
    """Levels read as people say them, so a total of costs is positive. A gain is always good."""

    study: Uncertainty
    pair: Pair | None  # if there is a trade-off
    price: float | None  # of the effect
    price_varies: bool  # from draw to draw
    order: list[int]  # the strategies, the best mean first; the cheapest first without a price
    comparator: int
    shown: list[int]  # the strategies in the charts
    levels: Summaries
    increments: Summaries  # over the comparator
    evpi: Figure
    has_ties: bool
    curves: Curves | None
    clouds: dict[int, shapes.Cloud]
    totals: shapes.Histogram | None  # of the best strategy, then of any comparator
    gains: shapes.Histogram | None  # of the one over the other
    research: list[Research] = field(default_factory=list)  # the most valuable first
    unvalued: int = 0  # pieces of research that are still to be valued
    shares_numbers: bool = False  # its numbered strategies have those of the frontier

    @property
    def diagram(self) -> Diagram:
        return self.study.diagram

    @property
    def is_unpriced(self) -> bool:
        """The total then leaves out a criterion, so only the curves say what is best."""
        return self.pair is not None and self.price is None

    @property
    def has_choice(self) -> bool:
        return any(node.has_choice for node in self.diagram)

    @property
    def share_valued(self) -> float:
        return 1 - self.unvalued / max(1, self.unvalued + len(self.research))

    def name(self, strategy: int) -> str:
        return self.study.strategies[strategy].name


def reviewed(study: Uncertainty, names: PairNames, comparator: str | None = None) -> Review:
    """Unless one is named, the comparator is the cheapest; or with no trade-off, the runner-up."""
    diagram, kept, strategies = study.diagram, study.kept, range(len(study.strategies))
    pair = chosen_pair(diagram, *names) if has_trade_off(diagram) else None
    price, used = pair and as_frontier(pair).price, criteria_in_use(diagram)
    measures: list[str | None] = [each.name for each in used if len(used) > 1]
    measures += [None] * (pair is None or price is not None)
    levels = {m: {s: study.summary(s, m) for s in strategies} for m in measures}
    order = sorted(strategies, key=lambda s: (s != study.preferred, -study.summary(s).mean))
    against = order[:2][-1]
    if pair is not None:
        costs, sign = levels[pair[0].name], 1 if pair[0].minimise else -1
        by_cost = sorted(strategies, key=lambda s: sign * costs[s].mean)
        against, order = by_cost[0], by_cost if price is None else order
    against = next((s for s in strategies if study.strategies[s].name == comparator), against)
    noise = {m: _NOISE * max(abs(x) for each in levels[m].values() for x in each) for m in levels}
    increments = {
        m: {s: _cleaned(study.summary(s, m, against), noise[m]) for s in order if s != against}
        for m in measures
    }
    sign = total_of(diagram).sign
    if None in levels and sign < 0:
        levels[None] = {s: _negated(each) for s, each in levels[None].items()}
    curves = pair and study.curves(pair=pair)
    peaks = study.chances if curves is None else curves.chances.max(0).tolist()
    likeliest = sorted(order, key=lambda s: -peaks[s])
    shown = sorted(list(dict.fromkeys([order[0], against, *likeliest]))[:_MOST_SHOWN])
    clouds, compared = {}, list(dict.fromkeys([order[0], against]))
    if pair is not None:
        places = [diagram.criteria.index(each) for each in reversed(pair)]
        for each in (s for s in shown if s != against):
            draws = kept.criteria[each, places] - kept.criteria[against, places]
            clouds[each] = shapes.cloud(draws, _MOST_POINTS // max(2, len(shown) - 1))
    gains = kept.totals[compared[:1]] - kept.totals[against]
    gains[abs(gains) <= noise.get(None, 0)] = 0
    shares = shares_of_best(kept.totals, kept.best)
    return Review(
        study,
        pair,
        price,
        pair is not None and _varies(diagram, pair),
        order,
        against,
        shown,
        levels,
        increments,
        _without_noise(study.evpi, noise.get(None, 0)),
        bool(((shares > 0) & (shares < 1)).any()),
        curves,
        clouds,
        shapes.histogram(sign * kept.totals[compared]) if None in levels else None,
        shapes.histogram(gains) if pair is None and len(compared) > 1 else None,
    )


def as_frontier(pair: Pair) -> Frontier:
    """One with no strategies, which still knows its price and how to say it."""
    return Frontier(*pair, compared=(), exhaustive=False, exact=False, reason="")


def _varies(diagram: Diagram, pair: Pair) -> bool:
    formulas = [formula_of(each.weight) for each in pair if each.weight is not None]
    named = {name for formula in formulas if formula for name in expressions.names(formula)}
    return bool(named) and not named.isdisjoint(Sampler(diagram).varying)


def _without_noise(figure: Figure, noise: float) -> Figure:
    return Figure(0.0, 0.0) if abs(figure) <= noise and not figure.error > noise else figure


def _cleaned(summary: Summary, noise: float) -> Summary:
    return Summary(*(_without_noise(each, noise) for each in summary))


def _negated(summary: Summary) -> Summary:
    return Summary(*(Figure(-x, x.error) for x in (summary.mean, summary.high, summary.low)))


def is_numbered(strategy: Candidate) -> bool:
    """Only these have descriptions, and the one that is best on average."""
    return bool(strategy.description) and strategy.name.startswith("Strategy ")


def numbered_like(review: Review, found: Frontier | None) -> Review:
    """So that one report has one Strategy 3. Those that the frontier lacks follow its own."""
    if found is None:
        return review
    own = review.study.strategies
    uses = Counter([each.description for each in found.compared] + [s.description for s in own])
    names = {each.description: each.name for each in found.compared if uses[each.description] == 2}
    spare = (f"Strategy {place}" for place in count(len(found.compared) + 1))
    renamed = tuple(
        replace(each, name=names.get(each.description) or next(spare))
        if is_numbered(each)
        else each
        for each in own
    )
    return replace(review, study=replace(review.study, strategies=renamed), shares_numbers=True)
