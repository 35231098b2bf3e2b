"""One node of an influence diagram, as the user wrote it."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from enum import StrEnum
from operator import attrgetter
from typing import Any

import numpy as np

from engine.arrays import Array, Floats
from engine.copies import altered
from engine.errors import ModelError
from engine.model.calculated import Calculated, as_number
from engine.model.definitions import Compared, Definition, First, Formula, NoisyMax, Table
from engine.model.time import first_period, period_number

LARGEST_WEIGHT = 1e50
NOT_APPLICABLE = "n/a"  # the outcome of a node that does not happen
ALWAYS = "1"  # the condition that always holds


class Kind(StrEnum):
    CHANCE = "chance"
    DECISION = "decision"
    UTILITY = "utility"


@dataclass(frozen=True, init=False, eq=False)
class Node(Compared):
    """An immutable node; change one with ``updated``.

    The fields of its definition, such as ``table`` and ``formula``, may be given as if they were
    the node's own. A weight or a state's number may be a formula of parameters.
    """

    name: str
    kind: Kind
    states: tuple[str, ...]
    parents: tuple[str, ...]
    definition: Definition | None  # None for a decision with no policy imposed on it
    finding: str | None  # the state, value or range observed, or what a decision is fixed to
    likelihood: tuple[float, ...] | None  # of some uncertain evidence, given each state
    weight: float  # multiplies a utility
    criterion: str  # that a utility counts toward; "" for the diagram's first
    state_values: tuple[float | None, ...] | None  # what the states mean in formulas
    between: tuple[float, float] | None  # a decision on an amount has these ends, and no options
    # Conditions, each a formula that tests other nodes.
    when: str  # the node happens only then; "" for always
    available: Mapping[str, str]  # for some of a decision's options, when each can be taken
    seen_when: Mapping[str, str]  # for some of a decision's parents, when the arc holds
    revealed: str  # a chance node becomes known as soon as it is settled and this holds
    # Time. A parent in an earlier period is named as in a formula: "previous(State)".
    repeats: bool  # it is in the frame, and so exists once in each period
    starts: int  # its first period
    first: First | None  # takes the place of its parents and definition in that period
    period_weights: str  # of a utility; "" for the diagram's
    same_policy: bool  # a decision follows one policy in every period
    title: str  # shown in place of the name
    note: str
    position: tuple[float, float] | None  # of the centre; y points down
    submodel: str  # that holds it; "" for the top level
    qualifier = ""  # not a field: the diagram sets it, where another node has the same title

    def __init__(
        self,
        name: str,
        kind: Kind,
        states: tuple[str, ...] = (),
        parents: tuple[str, ...] = (),
        *,
        definition: Definition | None = None,
        finding: str | None = None,
        weight: float | str = 1.0,
        criterion: str = "",
        between: Sequence[float | str] | None = None,
        state_values: Sequence[float | str | None] | None = None,
        likelihood: Sequence[float] | None = None,
        when: str | None = "",
        available: Mapping[str, str] | None = None,
        seen_when: Mapping[str, str] | None = None,
        revealed: str | bool = "",
        repeats: bool = False,
        starts: int = 0,
        first: First | None = None,
        period_weights: str = "",
        same_policy: bool = False,
        title: str = "",
        note: str = "",
        position: tuple[float, float] | None = None,
        submodel: str = "",
        **defining: Any,
    ) -> None:
        if defining:
            definition = replace(definition, **defining) if definition else Table(**defining)
        if kind is not Kind.DECISION:
            definition = definition or Table()
        elif isinstance(definition, Table) and definition.table is None:
            definition = None
        if state_values is not None:
            state_values = tuple([n if n is None else as_number(n) for n in state_values])
        assign = object.__setattr__
        assign(self, "name", name)
        assign(self, "kind", kind)
        assign(self, "states", states)
        assign(self, "parents", parents)
        assign(self, "definition", definition)
        is_value = finding is not None and not states
        assign(self, "finding", _in_words(finding) if is_value else finding)
        assign(self, "criterion", criterion)
        assign(self, "between", None if between is None else _ends(name, between))
        assign(self, "likelihood", None if likelihood is None else _likelihood(self, likelihood))
        assign(self, "weight", as_number(weight))
        assign(self, "state_values", state_values)
        assign(self, "when", "" if when is None else _condition(name, when))
        assign(self, "available", _conditions(name, available) if available else _NONE)
        assign(self, "seen_when", _conditions(name, seen_when) if seen_when else _NONE)
        assign(self, "revealed", ALWAYS if revealed is True else _condition(name, revealed or ""))
        assign(self, "repeats", bool(repeats))
        assign(self, "starts", starts and period_number(starts, f"The first period of “{name}”"))
        assign(self, "first", None if definition is None else first)
        assign(self, "period_weights", period_weights.strip())
        assign(self, "same_policy", bool(same_policy))
        assign(self, "title", title)
        assign(self, "note", note)
        assign(self, "position", position)
        assign(self, "submodel", submodel)
        self._check()

    def _check(self) -> None:
        name, states = self.name, self.states
        if not name.strip():
            raise ModelError("A node needs a name.")
        if isinstance(self.definition, Formula | NoisyMax) and self.kind is not Kind.CHANCE:
            raise ModelError(f"“{name}” is a {self.kind}, so it can only have a table.")
        if self.kind is Kind.UTILITY or self.is_quantity:
            if states:
                what = "quantity" if self.is_quantity else "utility"
                raise ModelError(f"“{name}” is a {what}, so it cannot have states.")
        elif not states and not self.between:
            raise ModelError(f"“{name}” needs at least one state.")
        if self.between and (self.kind is not Kind.DECISION or states or self.definition):
            raise ModelError(
                f"“{name}” can lie between two ends only as a decision with no options or table."
            )
        if not all(map(str.strip, states)):
            raise ModelError(f"Every state of “{name}” needs a name.")
        for what, names in (("state", states), ("parent", self.parents)):
            if len(set(names)) < len(names):
                repeated = Counter(names).most_common(1)[0][0]
                raise ModelError(f"“{name}” has the {what} “{repeated}” twice.")
        if self.finding is not None and not (self.is_quantity or self.between):
            self.state_index(self.finding)
            if self.kind is Kind.DECISION and self.finding not in states:
                raise ModelError(f"“{name}” can be fixed only to one of its options.")
        if self.state_values is not None and len(self.state_values) != len(states):
            raise ModelError(f"“{name}” needs one number for each of its states.")
        if not abs(self.weight) <= LARGEST_WEIGHT and not isinstance(self.weight, Calculated):
            raise ModelError(f"The weight of “{name}” must be a number no larger than 1e50.")
        if self.has_conditions:
            self._check_conditions()
        if self.starts or self.first or self.period_weights or self.same_policy:
            self._check_time()

    def _check_time(self) -> None:
        name = self.name
        if not self.repeats:
            raise ModelError(f"“{name}” does not repeat, so it has no settings for periods.")
        if self.period_weights and self.kind is not Kind.UTILITY:
            raise ModelError(f"“{name}” is not a utility, so its periods have no weights.")
        if self.same_policy and self.kind is not Kind.DECISION:
            raise ModelError(f"“{name}” is not a decision, so it has no policy to hold the same.")
        if self.first and isinstance(self.first.definition, Formula) != self.is_quantity:
            needed = "a formula" if self.is_quantity else "a table"
            raise ModelError(f"The first-period definition of “{name}” must be {needed}.")

    def _check_conditions(self) -> None:
        name = self.name
        if self.when and NOT_APPLICABLE in self.states:
            raise ModelError(
                f"“{name}” may not happen, so “{NOT_APPLICABLE}” cannot be one of its states."
            )
        if (self.available or self.seen_when) and self.kind is not Kind.DECISION:
            raise ModelError(f"“{name}” is not a decision, so it has no options and sees nothing.")
        if self.revealed and self.kind is not Kind.CHANCE:
            raise ModelError(f"“{name}” is not a chance node, so it cannot be revealed.")
        for option in self.available:
            if option not in self.states:
                raise ModelError(f"“{name}” has no option “{option}” to make available.")
        for parent in self.seen_when:
            if parent not in self.parents:
                raise ModelError(
                    f"There is no arc from “{parent}” to “{name}” to put a condition on."
                )

    def updated(self, **changes: Any) -> "Node":
        """A copy with new values for its own fields, or for those of its definition."""
        new = Node(**dict(zip(_FIELDS, _values(self), strict=True)) | changes)
        return altered(new, qualifier=self.qualifier) if self.qualifier else new

    def with_table(self, table: Floats) -> "Node":
        """A copy with other numbers: a read-only array of the same shape."""
        return altered(self, definition=altered(self.definition, table=table))

    def rearranged(self, rearrange: Callable[[Array], Array], **changes: Any) -> "Node":
        """A copy whose table's numbers and formulas are rearranged alike."""
        for field, cells in (("table", self.table), ("cell_formulas", self.cell_formulas)):
            if cells is not None:
                changes[field] = np.array(rearrange(cells), dtype=cells.dtype, order="C")
        return self.updated(**changes)

    @property
    def opening(self) -> "Node | None":
        """Its first-period definition as a node, which any edit of a table or a formula takes."""
        if self.first is None:
            return None
        return altered(
            self, name=first_period(self.name), title=self.title and first_period(self.title),
            parents=self.first.parents, definition=self.first.definition, first=None,
        )  # fmt: skip

    @property
    def definitions(self) -> "tuple[Node, ...]":
        """The node itself and, if it has one, its opening."""
        return (self, opening) if (opening := self.opening) else (self,)

    def with_opening(self, opening: "Node") -> "Node":
        first = opening.definition and First(opening.definition, opening.parents)
        return self.updated(first=first)

    def in_each_definition(self, change: "Callable[[Node], Node]") -> "Node":
        """The node with a change made to itself and to its opening."""
        new, opening = change(self), self.opening
        if opening is None or (changed := change(opening)) is opening:
            return new
        return new.with_opening(changed)

    @property
    def own_label(self) -> str:
        """What is written on it."""
        return self.title or self.name

    @property
    def label(self) -> str:
        """What it is called in lists and sentences, where no other node must be taken for it."""
        return f"{self.own_label} ({self.qualifier})" if self.qualifier else self.title or self.name

    @property
    def outcomes(self) -> tuple[str, ...]:
        """Its states, and last n/a if it may not happen."""
        return (*self.states, NOT_APPLICABLE) if self.when and self.states else self.states

    @property
    def has_conditions(self) -> bool:
        return bool(self.when or self.available or self.seen_when or self.revealed)

    @property
    def conditions(self) -> tuple[str, ...]:
        """Those whose nodes come before this one: all but ``revealed``."""
        if not self.has_conditions:
            return ()
        return tuple(filter(None, (self.when, *self.available.values(), *self.seen_when.values())))

    def as_axis(self) -> "Node":
        """The node as its children's tables and formulas see it: n/a is a state, worth 0."""
        if not (self.when and self.states):
            return self
        values = (*(self.state_values or [None] * len(self.states)), 0.0)
        return self.updated(states=self.outcomes, state_values=values, when="", likelihood=None)

    @property
    def is_free(self) -> bool:
        """Whether this is a decision that the solver may choose."""
        return self.definition is None and self.finding is None

    @property
    def has_choice(self) -> bool:
        """Whether anything is left to choose, as it is where a fixed option is not available."""
        undecided = self.finding is None or self.finding in self.available
        return self.definition is None and len(self.states) != 1 and undecided

    @property
    def is_quantity(self) -> bool:
        return isinstance(self.definition, Formula)

    @property
    def is_observed(self) -> bool:
        """Whether this is a chance node with evidence, certain or not."""
        return self.kind is Kind.CHANCE and (self.finding, self.likelihood) != (None, None)

    @property
    def table(self) -> Floats | None:
        return self.definition.table if isinstance(self.definition, Table) else None

    @property
    def cells(self) -> Floats:
        """The table, for code that knows there is one."""
        if (table := self.table) is None:
            raise ModelError(f"“{self.name}” has no table.")
        return table

    @property
    def formula(self) -> str:
        return "" if self.definition is None else self.definition.formula

    @property
    def cell_formulas(self) -> Array | None:
        return self.definition.cell_formulas if isinstance(self.definition, Table) else None

    @property
    def deterministic(self) -> bool:
        return isinstance(self.definition, Table) and self.definition.deterministic

    def state_index(self, state: str) -> int:
        if state not in self.outcomes:
            known = ", ".join(self.states[:12]) or "none"
            raise ModelError(f"“{self.name}” has no state “{state}”. Its states are: {known}.")
        return self.outcomes.index(state)

    def __hash__(self) -> int:
        return hash(self.name)


def _in_words(finding: object) -> str:
    """A value, or a range given by its ends, of which one may be None."""
    if not isinstance(finding, tuple | list) or len(finding) != 2:
        return str(finding)
    low, high = (None if end in (None, math.inf, -math.inf) else end for end in finding)
    return (
        f"below {high}" if low is None else f"above {low}" if high is None else f"{low} to {high}"
    )


def _ends(name: str, given: Sequence[float | str]) -> tuple[float, float]:
    try:
        low, high = (
            as_number(end) if isinstance(end, str | float) else float(end) for end in given
        )
    except (TypeError, ValueError):
        raise ModelError(f"“{name}” needs two ends to lie between, such as (0, 100).") from None
    return low, high


def _condition(name: str, given: object) -> str:
    if not isinstance(given, str):
        raise ModelError(f"A condition of “{name}” must be a formula in quotes, not {given!r}.")
    return given.strip()


def _conditions(name: str, given: Mapping[str, str]) -> dict[str, str]:
    if not isinstance(given, Mapping) or not all(isinstance(t, str) for t in given.values()):
        raise ModelError(f"The conditions of “{name}” must be formulas in a dictionary, by name.")
    return {key: text.strip() for key, text in given.items() if text.strip()}


_NONE: Mapping[str, str] = {}
_FIELDS = tuple(field.name for field in fields(Node))
_values = attrgetter(*_FIELDS)


def _likelihood(node: Node, given: Sequence[float]) -> tuple[float, ...]:
    if node.kind is not Kind.CHANCE or not node.states:
        raise ModelError(
            f"Only a chance node with states takes a likelihood, unlike “{node.name}”."
        )
    numbers = np.array(given)
    if numbers.shape != (len(node.states),) or numbers.dtype.kind not in "iufb":
        raise ModelError(f"The likelihood of “{node.name}” needs one number for each state.")
    if not (numbers.min() >= 0 and 0 < numbers.max() < math.inf):
        raise ModelError(f"The likelihood of “{node.name}” needs numbers from 0 up, not all 0.")
    return tuple(map(float, numbers))
