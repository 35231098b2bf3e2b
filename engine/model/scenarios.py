"""A named set of parameter values, which is kept beside the model and changes nothing in it."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from engine import expressions
from engine.errors import ModelError
from engine.expressions import Reference

Setting = float | str  # a number, or a formula of other parameters


@dataclass(frozen=True)
class Scenario:
    """A parameter that is not among the ``values`` stays as it is in the model."""

    name: str
    values: Mapping[str, Setting] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise ModelError("A scenario needs a name.")
        values = {name: self._setting(name, value) for name, value in self.values.items()}
        object.__setattr__(self, "values", values)

    @property
    def names_used(self) -> set[str]:
        """By its formulas."""
        texts = (value for value in self.values.values() if isinstance(value, str))
        return {name for text in texts for name in expressions.names(text)}

    def _setting(self, parameter: str, value: Setting) -> Setting:
        if isinstance(value, str):
            expressions.parse(value)
            return value
        if not math.isfinite(value):
            raise ModelError(f"“{parameter}” needs a finite value in the scenario “{self.name}”.")
        return float(value)


def check_names(scenarios: Iterable[Scenario]) -> None:
    seen: set[str] = set()
    for scenario in scenarios:
        if scenario.name in seen:
            raise ModelError(f"There is already a scenario called “{scenario.name}”.")
        seen.add(scenario.name)


def rewritten(
    scenarios: Iterable[Scenario], change: Callable[[Reference], Reference | float | str]
) -> tuple[Scenario, ...]:
    """They follow a parameter that is renamed, and forget one that gives way to its value.

    In a scenario's own formulas, that is the value which the scenario gave it.
    """

    def followed(values: Mapping[str, Setting]) -> dict[str, Setting]:
        def own_change(found: Reference) -> Reference | Setting:
            new = change(found)
            return new if isinstance(new, Reference) else values.get(found.name, new)

        return {
            new.name: expressions.rewritten(value, own_change) if isinstance(value, str) else value
            for name, value in values.items()
            if isinstance(new := change(Reference(name)), Reference)
        }

    return tuple(Scenario(each.name, followed(each.values)) for each in scenarios)
