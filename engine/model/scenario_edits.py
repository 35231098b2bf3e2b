"""Adding, changing and using named scenarios."""

from collections.abc import Mapping
from dataclasses import replace

from engine.copies import altered
from engine.errors import ModelError, TooLarge
from engine.model import formulas, parameters
from engine.model.calculated import Calculated, as_number, as_typed, calculate
from engine.model.diagram import Diagram
from engine.model.fresh_names import FreshNames
from engine.model.scenarios import Scenario, Setting, check_names
from engine.wording import quoted_list

MOST_SCENARIOS = 200
FORMER = "Former base case"


def scenario(diagram: Diagram, name: str) -> Scenario:
    for each in diagram.scenarios:
        if each.name == name:
            return each
    names = quoted_list((each.name for each in diagram.scenarios), most=8)
    others = f"The model has {names}." if names else "The model has none."
    raise ModelError(f"There is no scenario called “{name}”. {others}")


def add_scenario(
    diagram: Diagram, name: str, values: Mapping[str, Setting] | None = None
) -> Diagram:
    if len(diagram.scenarios) >= MOST_SCENARIOS:
        raise TooLarge(f"A model can have {MOST_SCENARIOS} scenarios.")
    return set_values(_with(diagram, *diagram.scenarios, Scenario(name)), name, values or {})


def rename_scenario(diagram: Diagram, old: str, new: str) -> Diagram:
    return _swapped(diagram, old, replace(scenario(diagram, old), name=new))


def remove_scenario(diagram: Diagram, name: str) -> Diagram:
    removed = scenario(diagram, name)
    return _with(diagram, *(each for each in diagram.scenarios if each is not removed))


def set_values(diagram: Diagram, name: str, values: Mapping[str, Setting | None]) -> Diagram:
    """None lets a parameter follow the model again."""
    merged = {**scenario(diagram, name).values, **values}
    new = Scenario(name, {each: value for each, value in merged.items() if value is not None})
    if any(value is not None for value in values.values()):
        _parameters_in(diagram, new)
    return _swapped(diagram, name, new)


def in_scenario(diagram: Diagram, name: str) -> Diagram:
    """The model with that scenario's values, to solve."""
    changed = _parameters_in(diagram, scenario(diagram, name))
    return formulas.recalculate(diagram.with_parameters(changed))


def apply_scenario(diagram: Diagram, name: str) -> Diagram:
    """Make its values the model's own, and lose nothing.

    The values that they replace become a scenario, and the others keep the values that they had.
    """
    applied, former = scenario(diagram, name), {}
    for parameter, value in applied.values.items():
        if (old := as_typed(diagram.parameter(parameter).value)) != value and old is not None:
            former[parameter] = old
    if not former:
        return diagram
    others = [
        each if each is applied else Scenario(each.name, {**former, **each.values})
        for each in diagram.scenarios
    ]
    kept = Scenario(fresh_names(diagram).fresh(FORMER), former)
    is_new = all(each.values != former for each in others)
    return _with(in_scenario(diagram, name), *others, *[kept] * is_new)


def fresh_names(diagram: Diagram) -> FreshNames:
    return FreshNames(each.name for each in diagram.scenarios)


def _parameters_in(diagram: Diagram, chosen: Scenario) -> tuple[parameters.Parameter, ...]:
    """Raises unless each of the scenario's values can be calculated."""
    values = chosen.values
    for name in values:
        diagram.parameter(name)
    changed = [
        replace(each, value=as_number(values[each.name])) if each.name in values else each
        for each in diagram.parameters
    ]
    if not values.keys().isdisjoint(circle := parameters.circle(changed)):
        raise ModelError(parameters.circular_reference(circle))
    calculated, assumptions = parameters.calculated(changed, diagram.series)
    for each in calculated:
        if each.name in values and isinstance(each.value, Calculated):
            calculate(each.formula, assumptions)
    return calculated


def _swapped(diagram: Diagram, name: str, new: Scenario) -> Diagram:
    return _with(diagram, *(new if each.name == name else each for each in diagram.scenarios))


def _with(diagram: Diagram, *scenarios: Scenario) -> Diagram:
    """Nothing depends on them, so the diagram need not be checked or calculated again."""
    check_names(scenarios)
    return altered(diagram, scenarios=scenarios, memo={})
