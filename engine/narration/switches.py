"""Where the strategy switches as one input moves, and from what to what."""

from collections.abc import Iterator, Sequence

from engine.analysis import summary
from engine.analysis.inputs import Input
from engine.analysis.one_way import OneWay
from engine.analysis.strategy_names import is_vague
from engine.lift.solution import Solution
from engine.model.diagram import Diagram
from engine.narration.advice import labels, marked
from engine.narration.sheets import Number, kind_of
from engine.units import sign_of
from engine.wording import compared, counted, earned

_LONGEST_STRATEGY = 70  # that a sentence quotes


def switch_points(diagram: Diagram, sweep: OneWay) -> str:
    """As in "If prevalence is above 4.2%, choose “test” for Action instead of “wait”."."""
    if not any(diagram[name].has_choice for name in diagram.decisions):
        return sweep.reason
    if sweep.input.is_supposed(diagram):
        kept = f"{sweep.label} follows from a decision, so the strategy is kept."
        return f"{kept} {sweep.reason}".strip()
    gradual = ""
    if sweep.gradual:
        gradual = f"The best rule for {labels(diagram, sweep.gradual)} is found at each setting"
        if all(name in sweep.gradual for name in diagram.decisions if diagram[name].has_choice):
            return f"{gradual}, and has no one switch point. {sweep.reason}".strip()
        gradual += "."
    low, *_, high = bounds(diagram, sweep)
    span = f"{sweep.label}{', known from the start,' * (sweep.input.kind == 'node')} goes"
    span += f" from {low} to {high}"
    if sweep.switches:
        text = " ".join(_nearest(diagram, sweep))
    elif sweep.unlocated:
        text = f"{marked(f'The strategy switches as {span}', sweep.sound)}."
    elif sweep.proved:
        text = f"The strategy stays the same as {span}."
    else:
        text = f"No switch was {'located' if sweep.reason else 'found'} as {span}."
    if not (sweep.proved or sweep.unlocated):
        another = "Another switch" if sweep.switches else "One"
        text += f" {another} could lie between the {counted(sweep.searched, 'setting')} tried."
    return " ".join(filter(None, (text, gradual, sweep.reason)))


def bounds(diagram: Diagram, sweep: OneWay) -> list[str]:
    """The start of the range, each switch and the end, none of which reads like another."""
    # In a continuous model a switch is located to about a thousandth of the range.
    rough = sweep.stretches[0].solution.approximation is not None
    error = (sweep.input.high - sweep.input.low) / 1000 if rough else None
    inner = (earned(each.setting, error) for each in sweep.switches)
    return setting_texts(diagram, sweep.input, [sweep.best[0][0], *inner, sweep.best[-1][0]])


def setting_texts(diagram: Diagram, varied: Input, settings: Sequence[float]) -> list[str]:
    if varied.is_share(diagram):
        return compared([100 * each for each in settings], "%", 3)
    return compared(settings, sign_of(varied.units(diagram)), 4)


def setting_cells(diagram: Diagram, varied: Input, *settings: float) -> list[Number]:
    return _cells(diagram, varied, settings, setting_texts(diagram, varied, settings))


def bound_cells(diagram: Diagram, sweep: OneWay) -> list[Number]:
    settings = [sweep.stretches[0].start, *(each.end for each in sweep.stretches)]
    return _cells(diagram, sweep.input, settings, bounds(diagram, sweep))


def _cells(
    diagram: Diagram, varied: Input, settings: Sequence[float], texts: Sequence[str]
) -> list[Number]:
    units = varied.units(diagram)
    kind = "share" if varied.is_share(diagram) else kind_of(units)
    return [Number(*cell, kind=kind, units=units) for cell in zip(settings, texts, strict=True)]


def _nearest(diagram: Diagram, sweep: OneWay) -> Iterator[str]:
    """The switch on each side of the input's own value. The table has those beyond."""
    texts, last = bounds(diagram, sweep), len(sweep.switches)
    base = sum(each.setting <= sweep.setting for each in sweep.switches)  # its stretch
    verb = "is known to be" if sweep.input.kind == "node" else "is"
    in_steps = bool(sweep.input.steps(diagram))  # so a switch is the first step that has changed
    sides = [side for side in (base - 1, base + 1) if 0 <= side <= last]
    for side in sides:
        start, end = texts[side : side + 2]
        if side == 0:
            where = f"below {end}"
        elif side == last:
            where = f"{start} or more" if in_steps else f"above {start}"
        else:
            where = f"from {start} to below {end}" if in_steps else f"between {start} and {end}"
        old, new = sweep.stretches[base].solution, sweep.stretches[side].solution
        change = _change(diagram, sweep.switches[min(side, base)].changed, old, new)
        subject = sweep.label if side == sides[0] else "it"
        yield f"{marked(f'If {subject} {verb} {where}, {change}', sweep.sound)}."
    if further := last - len(sides) - sum(0 < side < last for side in sides):
        yield f"It switches {'once more' if further == 1 else f'{further} more times'} further out."


def _change(diagram: Diagram, changed: tuple[str, ...], old: Solution, new: Solution) -> str:
    options = {name: (_taken(diagram, old, name), _taken(diagram, new, name)) for name in changed}
    # A decision that only one of them reaches is not a choice between the two.
    reached = [name for name, pair in options.items() if [] not in pair]
    match options[reached[0]] if reached else None:
        case ([before], [after]) if before != after:
            name, others = labels(diagram, (reached[0],)), labels(diagram, tuple(reached[1:]))
            rest = f", and change the rule for {others}" * bool(others)
            return f"choose “{after}” for {name} instead of “{before}”{rest}"
    was, now = (summary.strategy_sentence(diagram, each) for each in (old, new))
    if was != now and not any(len(s) > _LONGEST_STRATEGY or is_vague(s) for s in (was, now)):
        return f"the best strategy is “{now}” instead of “{was}”"
    return f"the best rule changes for {labels(diagram, changed)}"


def _taken(diagram: Diagram, solution: Solution, name: str) -> list[str] | None:
    """The options that a decision ever takes, or None if that is not known for sure."""
    is_known = solution.marginals_exact or solution.approximation is not None
    if not is_known or name not in solution.marginals or diagram[name].repeats:
        return None
    chances = zip(diagram[name].states, solution.marginals[name].tolist(), strict=False)
    return [option for option, chance in chances if chance] if diagram[name].states else None
