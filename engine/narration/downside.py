"""What can go wrong under a strategy, in words. A rare disaster comes first."""

import numpy as np

from engine.analysis.profiles import RiskProfile
from engine.model.diagram import Diagram
from engine.model.total import criteria_in_use, total_of
from engine.units import is_money
from engine.wording import compared, percent, rough_percent, significant, spoken

_RARE = 0.1


def downside(diagram: Diagram, profile: RiskProfile) -> str:
    """As in "We lose money 61% of the time. The worst total, −80, comes 20% of the time."."""
    if profile.simulated:
        return _simulated(diagram, profile)
    if len(profile.totals) == 1 and profile.exact:
        return f"There is no risk: the {total_noun(diagram)} is always the same."
    tail = profile.worst_tail
    loss, worst = _loss(diagram, profile), _worst(diagram, profile)
    # With samples, the worst may be so rare that none of them came near it.
    rare = tail[1] < _RARE if tail else not profile.exact
    return " ".join(filter(None, (worst, loss) if rare else (loss, worst)))


def _simulated(diagram: Diagram, profile: RiskProfile) -> str:
    """A continuum may have no worst total, so its tail is told by a percentile."""
    total, noun = total_of(diagram), total_noun(diagram)
    if len(profile.totals) == 1:
        return f"The {noun} is the same on all {profile.samples:,} simulated paths."

    def tail(value: float) -> str:
        often = _how_often(float(profile.cumulative[np.searchsorted(profile.totals, value)]), False)
        is_lump = any(value == lump for lump, _ in profile.lumps)
        size = total.text(value) if is_lump else total.text(significant(value, 3))
        return f"The {noun} is {size} or worse {often}."

    usual, heavy = profile.percentile(5), profile.worst_tail
    rare = tail(heavy[0]) if heavy and heavy[1] < _RARE / 10 else ""
    repeated = bool(rare and heavy and profile.chance_of_loss < 1.01 * heavy[1])
    worthy = 1e-6 < profile.chance_of_loss < 1 - 1e-6 and not repeated
    loss = _loss(diagram, profile) if worthy else ""
    safe = usual == profile.percentile(100)
    return " ".join(filter(None, (rare, loss, "" if safe else tail(usual))))


def total_noun(diagram: Diagram) -> str:
    return "cost" if total_of(diagram).minimised else "total"


def counts_money(diagram: Diagram) -> bool:
    """Whether a total below 0 is money lost, and not a benefit that has been given a price."""
    priced = (each for each in criteria_in_use(diagram) if each.weight)
    return is_money(total_of(diagram).units) and all(is_money(each.units) for each in priced)


def _loss(diagram: Diagram, profile: RiskProfile) -> str:
    """Empty if it would only repeat the chance of the worst total."""
    if total_of(diagram).minimised:
        return ""
    negative = int((profile.totals < 0).sum())
    if not 0 < negative < len(profile.totals) or (negative == 1 and profile.exact):
        return ""
    loss = "We lose money" if counts_money(diagram) else "The total is negative"
    return f"{loss} {_how_often(profile.chance_of_loss, profile.exact)}."


def _worst(diagram: Diagram, profile: RiskProfile) -> str:
    total, noun, tail = total_of(diagram), total_noun(diagram), profile.worst_tail
    levels = profile.worst, tail[0] if tail else profile.worst
    worst, bad = compared(list(map(total.shown, levels)), total.units)
    if profile.exact:
        last = f"The worst {noun}, {worst}, comes {_how_often(profile.probabilities[0], True)}."
    elif profile.moments_exact:
        last = f"The worst possible {noun} is {worst}."
    else:
        last = f"The worst of {profile.samples:,} samples is {worst}; worse may be possible."
    if tail is None or (profile.exact and tail[0] == profile.worst):
        return last
    often = _how_often(tail[1], profile.exact)
    return f"The {noun} is {bad}{' or worse' * (tail[0] != profile.worst)} {often}. {last}"


def _how_often(probability: float, exact: bool) -> str:
    if 0 < probability < 1e-9:
        return "less than once in a billion times"
    if 0 < probability < 0.001:
        return f"about once in {spoken(significant(1 / probability, 2))} times"
    return f"{percent(probability) if exact else f'about {rough_percent(probability)}'} of the time"
