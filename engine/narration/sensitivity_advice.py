"""Sensitivity in words: which inputs change the strategy, and where."""

from collections.abc import Sequence

from engine.analysis.one_way import OneWay
from engine.analysis.sensitivity import Bar
from engine.analysis.strategies import SLIGHT_MOVE, is_gradual
from engine.lift.solution import Solution
from engine.wording import counted, listed, percent

_MOST_NAMED, _LONGEST_LIST = 4, 90  # inputs, and letters


def tornado_gaps(bars: Sequence[Bar]) -> str:
    """How many ends of bars have no value, and why; empty if all have one."""
    reasons = [end.reason for bar in bars for end in (bar.low, bar.high) if end.value is None]
    if not reasons:
        return ""
    return f"No value for {len(reasons):,} of {2 * len(bars):,} ends: {reasons[0]}"


def tornado_verdict(bars: Sequence[Bar], sweep: OneWay | None = None) -> str:
    """How many inputs change the strategy, how many cannot, and how many are in doubt."""
    switching = sweep.input if sweep and sweep.switches else None
    changing = [bar.label for bar in bars if bar.changes_strategy or bar.input == switching]
    doubtful = sum(not bar.steady and bar.label not in changing for bar in bars)
    if not (changing or doubtful):
        return "No input, moved alone within its range, changes the strategy."
    if not changing:
        tried = counted(doubtful, "input")
        return f"No change of strategy was found, but for {tried} one is not ruled out."
    who = listed(changing)
    if len(changing) > _MOST_NAMED or len(who) > _LONGEST_LIST:
        who = f"{len(changing):,} of the {counted(len(bars), 'input')}"
    found = f"Within their ranges, {who} can each change the strategy."
    if len(changing) == 1:
        found = f"Within its range, {changing[0]} can change the strategy."
    rest = f" For {counted(doubtful, 'other')} a change was not found, but is not ruled out."
    return found + rest * bool(doubtful)


def gradual_note(solution: Solution) -> str:
    """What counts as a change of strategy, if some of it moves by degrees."""
    if not any(map(is_gradual, solution.policies.values())):
        return ""
    share = percent(SLIGHT_MOVE)
    return (
        "Thresholds and amounts move a little with any input. That counts as a change if another "
        f"option is taken in over {share} of cases, or an amount moves by over {share} on average."
    )
