"""How sure we are, and what the draws cannot vouch for."""

import math
from itertools import groupby

from engine.analysis.criteria import unpriced_note
from engine.analysis.summary import value_name
from engine.model.total import criteria_in_use, total_of
from engine.narration.frontier import price_text
from engine.narration.uncertainty.estimates import bare, estimate, share
from engine.narration.uncertainty.research import peak
from engine.narration.uncertainty.review import Review, as_frontier, is_numbered
from engine.probabilistic.figures import Figure
from engine.probabilistic.results import Curves
from engine.wording import counted, listed

ERRORS = "Each ± is one standard error of sampling."
_MOST_SPELLED_OUT = 3


def price_of(review: Review, price: float, with_unit: bool = True) -> str:
    assert review.pair is not None
    return price_text(as_frontier(review.pair), price, with_unit)


def lead(review: Review) -> str:
    if review.is_unpriced and review.curves is not None:
        return _by_price(review, review.curves)
    if not review.has_choice:
        mean, low, high = review.levels[None][0]
        units = total_of(review.diagram).units
        return (
            f"{value_name(review.diagram)}: {estimate(mean, units)} over "
            f"{counted(review.study.draws, 'draw')}, with a 95% interval from {bare(low, units)} "
            f"to {bare(high, units)}. There is no choice that research could improve."
        )
    return " ".join(filter(None, (_choice(review), _worth(review))))


def _choice(review: Review) -> str:
    study, best = review.study, review.study.preferred
    subject, draws = _named(review, best), counted(study.draws, "draw")
    if review.price_varies:
        subject = f"At the model’s uncertain price, {subject}"
    elif review.price is not None:
        subject = f"At {price_of(review, review.price)}, {subject}"
    how = "on average" if review.diagram.risk_tolerance is None else "given the risk attitude"
    text = f"{subject[0].upper()}{subject[1:]} is the best choice {how}"
    text += " among those followed" * (not study.proved_on_average)
    if not review.evpi:
        return f"{text}, and in {draws} nothing was found to beat it."
    text += f", and is the best in {share(study.chances[best])} of {draws}"
    text += ", with ties shared." if review.has_ties else "."
    margin = study.summary(best, against=review.order[1]).mean if review.order[1:] else None
    if margin is not None and 0 < margin < 2 * margin.error:
        text += f" Its lead over {_named(review, review.order[1])} is within the sampling error."
    likeliest = max(review.order, key=study.chances.__getitem__)
    if study.chances[likeliest] > study.chances[best]:
        name = _named(review, likeliest)
        text += f" In {share(study.chances[likeliest])} of the draws the best is {name}."
    return text


def _worth(review: Review) -> str:
    if not review.evpi:
        return ""
    evpi = estimate(review.evpi, total_of(review.diagram).units)
    return f"Knowing every parameter before choosing would be worth {evpi} (the EVPI)."


def _by_price(review: Review, curves: Curves) -> str:
    assert review.pair is not None
    missing = listed([each.name for each in review.pair if not each.weight])
    said = [
        f"The model puts no price on {missing}, so how sure we are depends on what that is worth."
    ]
    runs = [
        list(run) for _, run in groupby(range(len(curves.prices)), curves.preferred.__getitem__)
    ]
    if len(runs) > _MOST_SPELLED_OUT:
        said.append(f"The best choice on average changes {len(runs) - 1} times as the price rises.")
        runs = [runs[0], runs[-1]]
    among = " among those followed" * (not review.study.exhaustive)
    for run in runs:
        best, (first, last) = curves.preferred[run[0]], curves.prices[[run[0], run[-1]]].tolist()
        chances = [Figure(curves.chances[at, best], curves.chance_errors[at, best]) for at in run]
        ends = dict.fromkeys(share(pick(chances)).partition(" ± ")[0] for pick in (min, max))
        where = f"From {price_of(review, first, False)} to" if first < last else "At"
        said.append(
            f"{where} {price_of(review, last)}, {_named(review, best)} is the best on "
            f"average{among}, and the best in {' to '.join(ends)} of draws."
        )
    return " ".join(said)


def _named(review: Review, strategy: int) -> str:
    own = review.study.strategies[strategy]
    if own.description and not is_numbered(own):
        return "a strategy that allows for the parameters being uncertain"
    return f"{own.name} ({own.description})" if own.description else f"“{own.name}”"


def research(review: Review) -> str:
    """Which research is worth most; empty if there is nothing to say of it."""
    top, found = peak(review), review.research
    if review.is_unpriced and top is None:
        return "Give a willingness to pay to see what research is worth."
    units, said = research_units(review), []
    if top is not None and top[1] and found:
        changes = review.curves is not None and len(set(review.curves.preferred)) > 1
        said.append(
            f"Research is valued at {price_of(review, top[0])}"
            f"{', near where the best choice changes' * changes}. Knowing every parameter would "
            f"then be worth {estimate(top[1], units)}."
        )
    if ranked := [each for each in found if not each.picked]:
        first, so_far = ranked[0], " of those valued" * bool(review.unvalued)
        worth = estimate(first.evppi, units)
        if first.evppi > 2 * first.evppi.error:
            is_close = any(
                first.evppi - each.evppi < 2 * math.hypot(first.evppi.error, each.evppi.error)
                for each in ranked[1:2]
            )
            doubt = ", but within the sampling error of the next" * is_close
            said.append(f"Research on “{first.name}” is worth most{so_far}, at {worth}{doubt}.")
        elif first.evppi.error >= 0 and (top[1] if top else review.evpi):
            said.append(f"No one piece of research{so_far} is clearly worth anything on its own.")
    said += [
        f"Learning {each.name}{' together' * (len(each.parameters) > 1)} is worth "
        f"{estimate(each.evppi, units)}."
        for each in found
        if each.picked
    ]
    return " ".join(said)


def research_units(review: Review) -> str:
    if review.pair is not None and review.is_unpriced:
        return review.pair[0].units
    return total_of(review.diagram).units


def shortfall(review: Review) -> str:
    """What was asked for and not done, once the work has ended."""
    study, said = review.study, []
    if study.draws < study.wanted:
        verb = "was" if study.draws == 1 else "were"
        said.append(f"Only {study.draws:,} of the {study.wanted:,} draws asked for {verb} done.")
    if review.unvalued:
        pieces = counted(review.unvalued, "piece")
        said.append(f"The analysis ended with {pieces} of research not valued.")
    return " ".join(said)


def cautions(review: Review) -> str:
    study, said = review.study, []
    if any(math.isnan(each.error) for each in review.levels[next(iter(review.levels))][0]):
        said.append("There are too few draws to tell every sampling error.")
    if study.unproved:
        said.append(
            f"In {study.unproved:,} of the draws the best strategy is not proved, so the chances "
            "and the EVPI are not proved either."
        )
    if review.has_choice and not study.exhaustive:
        followed = counted(len(study.strategies), "strategy is", "strategies are")
        text = f"{followed} followed through the draws, and there may be others"
        if study.chances[-1] and not review.is_unpriced:
            text = (
                f"{followed} followed, and in {share(study.chances[-1])} of draws another is best"
            )
        said.append(f"{text}. Research is valued among those followed, so it may be worth more.")
    if review.has_choice and not study.proved_on_average and (review.evpi or review.is_unpriced):
        said.append("Another strategy may do better on average, so the EVPI may be too high.")
    if not review.is_unpriced:
        said.append(unpriced_note(review.diagram))
    return " ".join(filter(None, said))


def curve_limits(review: Review) -> str:
    """How the curves differ from the figures at the model's own weights."""
    said, pair = [], review.pair or ()
    if others := [each.name for each in criteria_in_use(review.diagram) if each not in pair]:
        said.append(f"The curves by price leave out {listed(others, most=4)}.")
    if review.diagram.risk_tolerance is not None:
        said.append("The curves by price use expected values, without the risk attitude.")
    if not review.study.exhaustive:
        said.append("At other prices, better strategies than those tried may exist.")
    return " ".join(said)


def method(review: Review) -> str:
    study, kept = review.study, len(review.study.kept.best)
    said = [
        f"Each draw gives new values to {counted(len(study.parameters), 'uncertain parameter')}"
        f"{', and chooses the strategy afresh' * review.has_choice} (seed {study.seed}).",
        "Intervals show the doubt about the parameters, not the luck of one case.",
        ERRORS,
    ]
    if kept < study.draws:
        said.append(f"Intervals, charts and the value of research use the first {kept:,} draws.")
    if review.diagram.risk_tolerance is not None and not review.is_unpriced:
        said.append("The total and its mean are certain equivalents.")
    if any(map(is_numbered, study.strategies)) and not review.shares_numbers:
        said.append("Strategies are numbered afresh for this analysis.")
    return " ".join(said)
