"""Sensitivity in words: which inputs change the strategy, and where."""

from collections.abc import Sequence

from engine.analysis.one_way import OneWay
from engine.analysis.sensitivity import Bar
from engine.analysis.strategies import SLIGHT_MOVE, is_gradual
from engine.lift.solution import Solution
from engine.narration.advice import UNPROVED
from engine.wording import counted, listed, percent

_MOST_NAMED, _LONGEST_LIST = 6, 110  # inputs, and letters


def tornado_gaps(bars: Sequence[Bar]) -> str:
    """How many ends of bars have no value, and why; empty if all have one."""
    reasons = [end.reason for bar in bars for end in (bar.low, bar.high) if end.value is None]
    if not reasons:
        return ""
    return f"No value for {len(reasons):,} of {2 * len(bars):,} ends: {reasons[0]}"


def tornado_verdict(bars: Sequence[Bar], sweep: OneWay | None = None) -> str:
    """Which inputs change the strategy, and as much as is known of the others."""
    switching = sweep.input if sweep and (sweep.switches or sweep.unlocated) else None
    changing = [bar for bar in bars if bar.changes_strategy or bar.input == switching]
    others = [bar for bar in bars if not (bar.changes_strategy or bar.input == switching)]
    tried = [bar for bar in others if _was_tried(bar)]
    if not changing and all(bar.steady for bar in bars):
        return "No input, moved alone within its range, changes the strategy."
    return " ".join(filter(None, (_changing(changing, len(bars)), _not_changing(tried, bars))))


def _was_tried(bar: Bar) -> bool:
    return not bar.supposed and None not in (bar.low.value, bar.high.value)


def _changing(bars: Sequence[Bar], inputs: int) -> str:
    who = listed([bar.label for bar in bars])
    if len(bars) < 2:
        return who and f"Within its range, {who} can change the strategy."
    if len(bars) > _MOST_NAMED or len(who) > _LONGEST_LIST:
        who = f"{len(bars):,} of the {counted(inputs, 'input')}"
    return f"Within their ranges, {who} can each change the strategy."


def _not_changing(tried: Sequence[Bar], bars: Sequence[Bar]) -> str:
    if not tried:
        return ""
    who = "any input"
    if len(tried) < len(bars):
        other = "other " * any(bar.changes_strategy for bar in bars)
        who = tried[0].label if len(tried) == 1 else f"{len(tried):,} {other}inputs"
    ranges = "ranges" if 1 < len(tried) < len(bars) else "range"
    if all(bar.steady for bar in tried):
        return f"The strategy does not change within the {ranges} of {who}."
    where = f"at either end of the {ranges} of {who}"
    if all(bar.low.sound and bar.high.sound for bar in tried):
        return f"The strategy does not change {where}."
    return f"No better strategy was found {where} {UNPROVED}."


def between_the_ends(bars: Sequence[Bar]) -> str:
    """The small print of ``tornado_verdict``."""
    open_ones = sum(_was_tried(bar) and not (bar.steady or bar.changes_strategy) for bar in bars)
    return (
        f"For {counted(open_ones, 'input')}, only single settings were tried, and the strategy "
        "could differ between them."
    ) * bool(open_ones)


def gradual_note(solution: Solution) -> str:
    """What counts as a change of strategy, if some of it moves by degrees."""
    if not any(map(is_gradual, solution.policies.values())):
        return ""
    share = percent(SLIGHT_MOVE)
    return (
        "Thresholds and amounts move a little with any input. That counts as a change if another "
        f"option is taken in over {share} of cases, or an amount moves by over {share} on average."
    )
