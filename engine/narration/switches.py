"""Where the strategy switches as one input moves, and from what to what."""

from collections.abc import Iterator, Sequence

from engine.analysis import summary
from engine.analysis.inputs import Input
from engine.analysis.one_way import OneWay, Step
from engine.analysis.strategy_names import is_vague
from engine.lift.solution import Solution
from engine.model.diagram import Diagram
from engine.narration.advice import labels, marked
from engine.narration.sheets import Number, kind_of
from engine.wording import counted, earned

_LONGEST_STRATEGY = 90  # that a sentence quotes


def switch_points(diagram: Diagram, sweep: OneWay) -> str:
    """As in "If prevalence is above 4.2%, choose “test” for Action instead of “wait”."."""
    if not any(diagram[name].has_choice for name in diagram.decisions):
        return sweep.reason
    if sweep.input.is_supposed(diagram):
        kept = f"{sweep.label} follows from a decision, so the strategy is kept."
        return f"{kept} {sweep.reason}".strip()
    if all(name in sweep.gradual for name in diagram.decisions if diagram[name].has_choice):
        return f"{_drift(diagram, sweep)} {sweep.reason}".strip()
    if sweep.switches:
        text = f"{nearest_switches(diagram, sweep)} {_other_switches(sweep)}".strip()
    elif sweep.unlocated:
        text = _unlocated(diagram, sweep, sweep.unlocated)
    else:
        text = _no_switch(diagram, sweep)
    return " ".join(filter(None, (text, _drift(diagram, sweep), sweep.reason)))


def _other_switches(sweep: OneWay) -> str:
    if sweep.unlocated:
        return "It also switches beyond the range of the table, at points that were not located."
    return "" if sweep.proved else f"The {counted(sweep.searched, 'setting')} tried show no other."


def _no_switch(diagram: Diagram, sweep: OneWay) -> str:
    low, high = bounds(diagram, sweep)
    span = f"{sweep.label}{', known from the start,' * (sweep.input.kind == 'node')} goes"
    span += f" from {low} to {high}"
    if sweep.proved and not sweep.gradual:
        return f"The strategy stays the same as {span}."
    crisp = tuple(n for n in diagram.decisions if diagram[n].has_choice and n not in sweep.gradual)
    what = f"The best choice for {labels(diagram, crisp)}" if sweep.gradual else "The strategy"
    tried = "the one setting" if sweep.searched == 1 else f"all {sweep.searched:,} settings"
    return f"{marked(f'{what} is the same at {tried} tried, as {span}', sweep.sound)}."


def _unlocated(diagram: Diagram, sweep: OneWay, step: Step) -> str:
    near, far = sweep.input.texts(diagram, step.settings)
    change = _change(diagram, step.changed, *step.solutions)
    said = marked(f"If {sweep.label} {_is(sweep)} {far} rather than {near}, {change}", sweep.sound)
    return f"{said}. The switch lies between the two."


def _drift(diagram: Diagram, sweep: OneWay) -> str:
    """Thresholds and amounts have no one switch point, so they are told at the two ends."""
    if not sweep.gradual:
        return ""
    if (step := sweep.drift) and not (sweep.switches or sweep.unlocated):
        low, high = sweep.input.texts(diagram, step.settings)
        if told := _quoted(diagram, *step.solutions):
            said = (
                f"The best strategy goes from “{told[0]}” if {sweep.label} "
                f"{_is(sweep)} {low} to “{told[1]}” at {high}"
            )
            return f"{marked(said, sweep.sound)}."
    return f"The rule for {labels(diagram, sweep.gradual)} is adjusted to suit each setting."


def _is(sweep: OneWay) -> str:
    return "is known to be" if sweep.input.kind == "node" else "is"


def bounds(diagram: Diagram, sweep: OneWay) -> list[str]:
    """The start of the range, each switch and the end, none of which reads like another."""
    inner = (earned(each.setting, sweep.error) for each in sweep.switches)
    return sweep.input.texts(diagram, [sweep.best[0][0], *inner, sweep.best[-1][0]])


def setting_cells(diagram: Diagram, varied: Input, *settings: float) -> list[Number]:
    return _cells(diagram, varied, settings, varied.texts(diagram, settings))


def bound_cells(diagram: Diagram, sweep: OneWay) -> list[Number]:
    settings = [sweep.stretches[0].start, *(each.end for each in sweep.stretches)]
    return _cells(diagram, sweep.input, settings, bounds(diagram, sweep))


def _cells(
    diagram: Diagram, varied: Input, settings: Sequence[float], texts: Sequence[str]
) -> list[Number]:
    units = varied.units(diagram)
    kind = "share" if varied.is_share(diagram) else kind_of(units)
    return [Number(*cell, kind=kind, units=units) for cell in zip(settings, texts, strict=True)]


def nearest_switches(diagram: Diagram, sweep: OneWay) -> str:
    """The switch on each side of the recommended strategy. The table has those beyond."""
    return " ".join(_nearest(diagram, sweep))


def _nearest(diagram: Diagram, sweep: OneWay) -> Iterator[str]:
    texts, last, base, verb = bounds(diagram, sweep), len(sweep.switches), sweep.own, _is(sweep)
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
    if told := _quoted(diagram, old, new):
        return f"the best strategy is “{told[1]}” instead of “{told[0]}”"
    if not changed:
        return "the best strategy changes"
    return f"the best rule changes for {labels(diagram, changed)}"


def _quoted(diagram: Diagram, old: Solution, new: Solution) -> tuple[str, str] | None:
    """Their sentences, if those are short and tell them apart."""
    was, now = (summary.strategy_sentence(diagram, each) for each in (old, new))
    will_do = not any(len(each) > _LONGEST_STRATEGY or is_vague(each) for each in (was, now))
    return (was, now) if will_do and was != now else None


def _taken(diagram: Diagram, solution: Solution, name: str) -> list[str] | None:
    """The options that a decision ever takes, or None if that is not known for sure."""
    is_known = solution.marginals_exact or solution.approximation is not None
    if not is_known or name not in solution.marginals or diagram[name].repeats:
        return None
    chances = zip(diagram[name].states, solution.marginals[name].tolist(), strict=False)
    return [option for option, chance in chances if chance] if diagram[name].states else None
