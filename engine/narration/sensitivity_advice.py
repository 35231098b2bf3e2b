"""Sensitivity in words: which inputs change the strategy, and where."""

from collections.abc import Sequence

from engine.analysis.one_way import OneWay, Switch
from engine.analysis.sensitivity import Bar
from engine.analysis.strategies import SLIGHT_MOVE, is_gradual
from engine.lift.solution import Solution
from engine.model.diagram import Diagram
from engine.narration.advice import labels, marked
from engine.wording import counted, earned, listed, percent, spoken


def tornado_gaps(bars: Sequence[Bar]) -> str:
    """How many ends of bars have no value, and why; empty if all have one."""
    reasons = [end.reason for bar in bars for end in (bar.low, bar.high) if end.value is None]
    if not reasons:
        return ""
    return f"No value for {len(reasons):,} of {2 * len(bars):,} ends: {reasons[0]}"


def tornado_verdict(bars: Sequence[Bar], sweep: OneWay | None = None) -> str:
    """How many inputs change the strategy, how many cannot, and how many are in doubt."""
    switching = sweep.input if sweep and sweep.switches else None
    changing = [bar.changes_strategy or bar.input == switching for bar in bars]
    steady = sum(bar.steady and not changes for bar, changes in zip(bars, changing, strict=True))
    doubtful = len(bars) - sum(changing) - steady
    tried = counted(len(bars), "input")
    if steady == len(bars):
        return "No input, moved alone within its range, changes the strategy."
    found = f"A change of strategy was found for {sum(changing):,} of {tried}."
    if not doubtful:
        return found
    if not any(changing):
        found = "No change of strategy was found."
    return f"{found} For {counted(doubtful, 'input')}, a change within the range is not ruled out."


def switch_points(diagram: Diagram, sweep: OneWay) -> str:
    """As in "As price rises, the strategy switches for Test at 12.5."."""
    if not any(diagram[name].has_choice for name in diagram.decisions):
        return sweep.reason
    if sweep.input.is_supposed(diagram):
        kept = f"{sweep.label} follows from a decision, so the strategy is kept."
        return f"{kept} {sweep.reason}".strip()
    gradual = ""
    if sweep.gradual:
        gradual = (
            f"The best rule for {labels(diagram, sweep.gradual)} is found afresh at each setting."
        )
        if all(name in sweep.gradual for name in diagram.decisions if diagram[name].has_choice):
            return f"{gradual} It has no one switch point. {sweep.reason}".strip()
    points = [f"{labels(diagram, s.changed)} at {switch_text(sweep, s)}" for s in sweep.switches]
    if points:
        found = f"As {sweep.label} rises, the strategy switches for {listed(points, most=3)}"
        text = f"{marked(found, sweep.sound)}."
    elif sweep.unlocated:
        text = f"{marked(f'As {sweep.label} varies, the strategy switches', sweep.sound)}."
    elif sweep.proved:
        text = f"The strategy does not switch anywhere in the range of {sweep.label}."
    else:
        text = f"No switch was {'located' if sweep.reason else 'found'} as {sweep.label} varies."
    if not (sweep.proved or sweep.unlocated):
        low, high = spoken(sweep.best[0][0]), spoken(sweep.best[-1][0])
        text += (
            f" The search covered {counted(sweep.searched, 'setting')} from {low} to {high}, which "
            f"does not rule out {'another switch' if points else 'a switch'}."
        )
    return " ".join(filter(None, (text, gradual, sweep.reason)))


def switch_error(sweep: OneWay) -> float | None:
    """In a continuous model a switch is located to about a thousandth of the range."""
    rough = sweep.stretches[0].solution.approximation is not None
    return (sweep.input.high - sweep.input.low) / 1000 if rough else None


def switch_text(sweep: OneWay, switch: Switch) -> str:
    return spoken(earned(switch.setting, switch_error(sweep)))


def gradual_note(solution: Solution) -> str:
    """What counts as a change of strategy, if some of it moves by degrees."""
    if not any(map(is_gradual, solution.policies.values())):
        return ""
    share = percent(SLIGHT_MOVE)
    return (
        "Thresholds and amounts move a little with any input. That counts as a change if another "
        f"option is taken in over {share} of cases, or an amount moves by over {share} on average."
    )
