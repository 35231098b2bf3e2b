"""Adding, changing and removing named parameters and series. Formulas follow."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from engine import expressions
from engine.errors import ModelError
from engine.expressions import Reference
from engine.expressions.periods import past
from engine.model import edits, formulas, parameters, scenarios
from engine.model.calculated import Calculated, as_typed
from engine.model.chosen_inputs import with_parameter_renamed
from engine.model.diagram import Diagram
from engine.model.parameters import Correlation, Parameter, Series
from engine.wording import quoted_list

RISK_TOLERANCE = "risk tolerance"  # among the users of a name
PERIODS = "the periods"  # likewise


def add_parameter(diagram: Diagram, parameter: Parameter) -> Diagram:
    _check_name(diagram, parameter.name)
    return _checked(diagram.with_parameters([*diagram.parameters, parameter]), parameter.name)


def update_parameter(diagram: Diagram, name: str, /, **changes: Any) -> Diagram:
    """Change a parameter's name, value, formula, low, high, note, distribution or group."""
    new = replace(diagram.parameter(name), **changes)
    changed = tuple(new if each.name == name else each for each in diagram.parameters)
    if not new.distribution:
        diagram = _uncorrelated(diagram, name)
    if new.name == name:
        return _checked(diagram.with_parameters(changed), name)
    _check_name(diagram, new.name)
    pairs = renamed_correlations(diagram.correlations, {name: new.name})
    change = formulas.renaming({name: new.name})
    chosen = with_parameter_renamed(diagram.chosen_inputs, name, new.name)
    renamed = _rewritten(
        diagram, name, change, parameters=changed, correlations=pairs, chosen_inputs=chosen
    )
    return _checked(renamed, new.name)


def remove_parameter(diagram: Diagram, name: str) -> Diagram:
    """Formulas that use it get its value or its formula in its place, so that no table changes."""
    removed = diagram.parameter(name)
    stand_in = as_typed(removed.value)
    assert stand_in is not None
    kept = tuple(each for each in diagram.parameters if each is not removed)
    return formulas.recalculate(
        _rewritten(
            _uncorrelated(diagram, name),
            name,
            lambda found: stand_in if found == Reference(name) else found,
            parameters=kept,
        )
    )


def set_correlation(diagram: Diagram, first: str, second: str, value: float) -> Diagram:
    """0 makes two parameters independent again."""
    for name in (first, second):
        if not diagram.parameter(name).distribution:
            raise ModelError(
                f"“{name}” has no distribution, so it cannot be correlated. Give it one."
            )
    others = [each for each in diagram.correlations if {each.first, each.second} != {first, second}]
    return replace(
        diagram, correlations=(*others, *[Correlation(first, second, value)] * bool(value))
    )


def renamed_correlations(
    pairs: Iterable[Correlation], names: Mapping[str, str]
) -> tuple[Correlation, ...]:
    return tuple(
        Correlation(names.get(c.first, c.first), names.get(c.second, c.second), c.value)
        for c in pairs
    )


def _uncorrelated(diagram: Diagram, name: str) -> Diagram:
    kept = tuple(each for each in diagram.correlations if name not in (each.first, each.second))
    return diagram if kept == diagram.correlations else replace(diagram, correlations=kept)


def set_series(diagram: Diagram, series: Series, replacing: str | None = None) -> Diagram:
    """Add a series, or put it in the place of the one with the same name or the name given."""
    old = series.name if replacing is None else replacing
    known = {each.name: each for each in diagram.series}
    if replacing is not None and replacing not in known:
        raise ModelError(f"There is no series called “{replacing}”.")
    if old not in known or series.name != old:
        _check_name(diagram, series.name)
    changed = tuple((known | {old: series}).values())
    return formulas.recalculate(
        _rewritten(diagram, old, formulas.renaming({old: series.name}), series=changed)
    )


def remove_series(diagram: Diagram, name: str) -> Diagram:
    if name not in (each.name for each in diagram.series):
        raise ModelError(f"There is no series called “{name}”.")
    in_scenarios = [each.name for each in diagram.scenarios if name in each.names_used]
    if used_by := users(diagram).get(name, []) + in_scenarios:
        raise ModelError(f"“{name}” is still used by {quoted_list(used_by)}. Change that first.")
    return replace(diagram, series=tuple(each for each in diagram.series if each.name != name))


def users(diagram: Diagram) -> dict[str, list[str]]:
    """For each name that formulas mention, the nodes and parameters that mention it."""
    mentions = [
        *((node.name, formulas.names_used(node)) for node in diagram),
        *((each.name, formulas.names_in_parameter(each)) for each in diagram.parameters),
        *((each.name, formulas.names_in_numbers(*each.numbers)) for each in diagram.criteria),
        (RISK_TOLERANCE, formulas.names_in_numbers(diagram.risk_tolerance)),
        (PERIODS, formulas.names_in_time(diagram.time)),
    ]
    found = defaultdict(list)
    for user, names in mentions:
        for name in sorted(names - {user}):
            found[name].append(user)
    return dict(found)


def undefined_names(diagram: Diagram) -> list[str]:
    """Names in formulas that are not yet nodes, parameters or series."""
    known = edits.clock_words_used(diagram) | diagram.assumptions.keys()
    return [n for n in users(diagram) if n not in known and n not in diagram and not past(n)]


def _rewritten(diagram: Diagram, name: str, change: formulas.Change, **settings: Any) -> Diagram:
    """The diagram with new settings, and each mention of a name passed through ``change``."""
    nodes = tuple(
        node
        if name in (node.name, *node.parents)  # there the name also means a node, which stays
        else formulas.rewrite_references(node, [name], change)
        for node in diagram
    )
    given = settings.pop("parameters", diagram.parameters)
    return replace(
        diagram,
        nodes=nodes,
        parameters=tuple(formulas.rewrite_parameter(each, change) for each in given),
        risk_tolerance=formulas.rewrite_number(diagram.risk_tolerance, change),
        time=formulas.rewrite_time(diagram.time, change),
        scenarios=scenarios.rewritten(diagram.scenarios, change),
        criteria=tuple(
            each.with_numbers(lambda number: formulas.rewrite_number(number, change))
            for each in diagram.criteria
        ),
        **settings,
    )


def _check_name(diagram: Diagram, name: str) -> None:
    if not name.strip():
        raise ModelError("A parameter needs a name.")
    edits.check_name(diagram, "", name)


def _checked(diagram: Diagram, name: str) -> Diagram:
    """A formula may wait for a name that does not exist yet, but must be readable."""
    parameter = diagram.parameter(name)
    for number in parameter.numbers:
        if isinstance(number, Calculated):
            expressions.parse(number.formula)
        elif number is not None and not math.isfinite(number):
            raise ModelError(f"The value and range of “{name}” must be finite numbers.")
    if parameter.distribution and not expressions.parse(parameter.distribution).draws:
        raise ModelError(
            f"“{parameter.distribution}” has no distribution in it, such as beta(15, 85)."
        )
    if name in (circle := parameters.circle(diagram.parameters)):
        start = circle.index(name)
        raise ModelError(parameters.circular_reference([*circle[start:-1], *circle[: start + 1]]))
    _, low, high = parameter.numbers
    if low is not None and high is not None and low > high:
        raise ModelError(f"The low end of “{name}”, {low:g}, is above its high end, {high:g}.")
    return formulas.recalculate(diagram)
