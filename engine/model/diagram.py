"""The influence diagram: an immutable value, so any thread may hold one."""

import math
import operator
from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any, Literal, get_args

from engine.copies import altered
from engine.errors import ModelError, TooLarge
from engine.limits import MAX_NODES
from engine.model import graph, stand_ins
from engine.model import parameters as assumed
from engine.model.calculated import Assumptions, Calculated, as_number, refreshed
from engine.model.chosen_inputs import ChosenInput, surviving
from engine.model.criteria import Criterion
from engine.model.definitions import Compared, NoisyMax
from engine.model.node import Kind, Node
from engine.model.parameters import Correlation, Parameter, Series
from engine.model.scenarios import Scenario, check_names
from engine.model.shapes import fitted, table_shape
from engine.model.structure import Recall as Recall
from engine.model.structure import Structure
from engine.model.submodels import Submodel, declared, is_key, told_apart
from engine.model.time import Time

Combination = Literal["sum", "product"]
CAUSE, LEAK = "\0cause", "any other (leak)"  # the rows of a noisy node, and the last of them


@dataclass(frozen=True, slots=True)
class TextNote:
    """Free text on the canvas, placed by its top left corner."""

    text: str
    position: tuple[float, float]
    submodel: str = ""


@dataclass(frozen=True, eq=False)
class Diagram(Structure, Compared):
    """A well-formed, though perhaps unfinished, influence diagram.

    ``diagram["Oil"]`` is a node. Change settings with ``dataclasses.replace`` and the rest with
    ``engine.edits``; both return a new diagram that shares the untouched nodes. Single numbers
    that are formulas are always up to date; tables are after ``engine.recalculate`` or any edit.
    """

    nodes: tuple[Node, ...] = ()
    recall: Recall = "perfect"
    combination: Combination = "sum"
    risk_tolerance: float | None = None  # of the exponential attitude; negative seeks risk
    decision_order: tuple[str, ...] = ()  # decides only where the arcs leave the order open
    parameters: tuple[Parameter, ...] = ()
    title: str = ""
    note: str = ""
    units: str = ""
    text_notes: tuple[TextNote, ...] = ()
    series: tuple[Series, ...] = ()
    free_order: bool = False  # the solver chooses which decision comes next, as arcs allow
    criteria: tuple[Criterion, ...] = ()  # with none, all utilities are in ``units``
    time: Time | None = None  # the periods of the nodes that repeat
    correlations: tuple[Correlation, ...] = ()  # between uncertain parameters
    chosen_inputs: tuple[ChosenInput, ...] = ()  # for sensitivity analysis; none for the default
    submodels: tuple[Submodel, ...] = ()  # one that a node or a note only names is added
    scenarios: tuple[Scenario, ...] = ()  # other values for the parameters, by name
    assumptions: Assumptions = field(init=False, repr=False, compare=False)
    # Whether the tables are known to agree with their formulas; ``recalculate`` sets it.
    is_calculated: bool = field(init=False, repr=False, compare=False)
    # What other modules have worked out about this very diagram; an edit starts afresh.
    memo: dict[Hashable, Any] = field(init=False, repr=False, compare=False)
    _by_name: dict[str, Node] = field(init=False, repr=False, compare=False)

    @classmethod
    def of(cls, *nodes: Node, **settings: object) -> "Diagram":
        """``Diagram.of(chance(...), decision(...), utility(...), recall="limited")``

        A quantity that is given no parents gets the nodes that its formula names.
        """
        linked = partial(stand_ins.with_named_parents, among={node.name for node in nodes})
        nodes = tuple(node.in_each_definition(linked) for node in nodes)
        return cls(nodes, **settings)  # type: ignore[arg-type]

    def __post_init__(self) -> None:
        self._assume(self.parameters)
        self._check_settings()
        nodes = tuple(self.nodes)
        if len(nodes) > MAX_NODES:
            raise TooLarge(f"The diagram has {len(nodes):,} nodes; the limit is {MAX_NODES:,}.")
        by_name: dict[str, Node] = {}
        for node in nodes:
            if node.name in by_name:
                raise ModelError(f"There is already a node called “{node.name}”.")
            if is_key(node.name):
                raise ModelError("A node’s name cannot begin with a null character.")
            if node.repeats and self.time is None:
                raise ModelError(f"“{node.name}” repeats, so the diagram needs a time setting.")
            by_name[node.name] = node
        object.__setattr__(self, "_by_name", by_name)
        self._house([fitted(self._with_numbers(node), by_name) for node in nodes])
        if self.chosen_inputs:
            names = [each.name for each in self.parameters], [each.name for each in self.criteria]
            chosen = tuple(surviving(self.chosen_inputs, by_name, *names))
            object.__setattr__(self, "chosen_inputs", chosen)
        decisions = dict.fromkeys(node.name for node in nodes if node.kind is Kind.DECISION)
        order = dict.fromkeys(name for name in self.decision_order if name in decisions)
        object.__setattr__(self, "decision_order", tuple(order | decisions))
        if self.repeats:
            object.__setattr__(self, "decision_order", self.in_turn(self.decision_order))
        if len(self.order) < len(nodes):
            cycle = graph.cycle(self.predecessors, set(self.order))
            raise ModelError(f"The arcs form a cycle: {' → '.join(cycle)}.")

    def __hash__(self) -> int:
        return hash(self.nodes)

    def parameter(self, name: str) -> Parameter:
        for parameter in self.parameters:
            if parameter.name == name:
                return parameter
        raise ModelError(f"There is no parameter called “{name}”.")

    def submodel(self, name: str) -> Submodel:
        if (by_name := self.memo.get("submodels")) is None:
            by_name = self.memo["submodels"] = {each.name: each for each in self.submodels}
        if name not in by_name:
            raise ModelError(f"There is no submodel called “{name}”.")
        found: Submodel = by_name[name]
        return found

    def table_axes(self, node: Node) -> list[Node]:
        """The node that each axis of a table stands for. A noisy node's rows get a made-up one."""
        parents = [self[parent] for parent in node.parents]
        if isinstance(node.definition, NoisyMax):
            rows = [f"{parent.label} = {state}" for parent in parents for state in parent.states]
            if len(set(rows)) < len(rows):  # titles need not differ
                rows = [f"{place + 1}. {row}" for place, row in enumerate(rows)]
            return [Node(CAUSE, Kind.DECISION, (*rows, LEAK), title="Cause"), node]
        parents = [self.axis(parent.name) if parent.when else parent for parent in parents]
        return parents if node.kind is Kind.UTILITY else [*parents, node]

    def axis(self, name: str) -> Node:
        """``Node.as_axis``, made once."""
        if (key := ("axis", name)) not in self.memo:
            self.memo[key] = self[name].as_axis()
        axis: Node = self.memo[key]
        return axis

    def table_shape(self, node: Node) -> tuple[int, ...]:
        return table_shape(node, [self[parent] for parent in node.parents])

    def criterion_of(self, name: str) -> Criterion | None:
        """That a utility counts toward: the one that it names, or else the first."""
        named = self[name].criterion
        return next((each for each in self.criteria if named in ("", each.name)), None)

    def worth_of(self, name: str) -> float:
        """What one unit of a utility adds to the total, by its criterion."""
        return 1.0 if (criterion := self.criterion_of(name)) is None else criterion.signed_weight

    def with_nodes(self, *changed: Node) -> "Diagram":
        """Swap in new versions of existing nodes, or of their first-period definitions."""
        changed = self._whole(changed)
        by_name = self._by_name | {node.name: node for node in changed}
        if any(self._outline(node) != self._outline(self[node.name]) for node in changed):
            return replace(self, nodes=tuple(by_name.values()))
        # The graph is the same, so its checks and cached orders still hold.
        restated = [node for node in changed if _conditions(node) != _conditions(self[node.name])]
        if restated and self.time:
            return replace(self, nodes=tuple(by_name.values()))
        children = [child for node in restated for child in self.children[node.name]]
        result, names = altered(self), [*(node.name for node in changed), *children]
        if restated:
            own = {
                node.name: _among(self._named(node), self.predecessors[node.name])
                for node in restated
            }
            tested = {n: t for n, t in {**self.tested, **own}.items() if by_name[n].has_conditions}
            vars(result).update(tested=tested, has_conditions=bool(tested))
        refitted = {name: fitted(self._with_numbers(by_name[name]), by_name) for name in names}
        nodes = tuple((by_name | refitted).values())
        retitled = any(n.qualifier or n.label != self[n.name].label for n in refitted.values())
        result._store(told_apart(nodes) if retitled else nodes)
        return result

    def _outline(self, node: Node) -> tuple[object, ...]:
        unlinked = [name for name in self._named(node) if name not in node.parents]
        in_time = node.repeats, node.first and node.first.parents
        return node.kind, len(node.states), node.parents, unlinked, in_time, node.submodel

    def _whole(self, changed: Iterable[Node]) -> tuple[Node, ...]:
        return stand_ins.put_back(changed, self._by_name) if self.time else tuple(changed)

    def assembled(self, nodes: Sequence[Node], criteria: tuple[Criterion, ...]) -> "Diagram":
        """A diagram with no time, of sound nodes that come parents first. Nothing is checked."""
        result = object.__new__(Diagram)
        vars(result).update({each.name: getattr(self, each.name) for each in fields(self)})
        result._store(nodes)
        decisions = tuple([node.name for node in nodes if node.kind is Kind.DECISION])
        vars(result).update(
            time=None, criteria=criteria, decision_order=decisions, decisions=decisions,
            order=tuple(result._by_name),
        )  # fmt: skip
        return result

    def with_parameters(self, parameters: Sequence[Parameter]) -> "Diagram":
        """Swap in new parameters, and leave the tables for ``recalculate``."""
        result = altered(self)
        result._assume(parameters)
        result._store([result._with_numbers(node) for node in self.nodes])
        return result

    def with_tables(self, recalculated: Iterable[Node]) -> "Diagram":
        """Swap in nodes that differ from these ones in their tables' numbers alone."""
        result = altered(self)
        changed = {node.name: node for node in self._whole(recalculated)}
        result._store((self._by_name | changed).values())
        return result

    def regrouped(
        self,
        submodels: Iterable[Submodel],
        homes: Mapping[str, str] | None = None,
        text_notes: Iterable[TextNote] | None = None,
    ) -> "Diagram":
        """With other submodels, a new one for some nodes, or other notes. No arc is checked."""
        notes = self.text_notes if text_notes is None else tuple(text_notes)
        result, new = altered(self, submodels=tuple(submodels), text_notes=notes), homes or {}
        result._house([altered(n, submodel=new[n.name]) if n.name in new else n for n in self])
        return result

    def _house(self, nodes: Sequence[Node]) -> None:
        self._store(told_apart(nodes))
        homes = [node.submodel for node in nodes] + [note.submodel for note in self.text_notes]
        object.__setattr__(self, "submodels", declared(self.submodels, homes))

    def _assume(self, given: Sequence[Parameter]) -> None:
        parameters, assumptions = assumed.calculated(given, self.series)
        object.__setattr__(self, "parameters", parameters)
        object.__setattr__(self, "assumptions", assumptions)
        if self.criteria:
            fresh = (c.with_numbers(lambda n: refreshed(n, assumptions)) for c in self.criteria)
            object.__setattr__(self, "criteria", tuple(fresh))
        if self.time:
            time = self.time.with_numbers(lambda number: refreshed(number, assumptions))
            object.__setattr__(self, "time", time)
        if self.risk_tolerance is not None:
            tolerance = refreshed(as_number(self.risk_tolerance), assumptions)
            object.__setattr__(self, "risk_tolerance", tolerance)

    def _with_numbers(self, node: Node) -> Node:
        """The node with its weight, its ends and its states' numbers calculated."""
        if node.criterion and all(each.name != node.criterion for each in self.criteria):
            raise ModelError(
                f"“{node.name}” has the criterion “{node.criterion}”, which does not exist."
            )
        if ends := node.between:
            fresh = refreshed(ends[0], self.assumptions), refreshed(ends[1], self.assumptions)
            if any(map(operator.is_not, fresh, ends)):
                node = node.updated(between=fresh)
        if (
            isinstance(node.weight, Calculated)
            and (weight := refreshed(node.weight, self.assumptions)) is not node.weight
        ):
            node = node.updated(weight=weight)
        if old := node.state_values:
            new = tuple([n if n is None else refreshed(n, self.assumptions) for n in old])
            if any(map(operator.is_not, new, old)):
                node = node.updated(state_values=new)
        return node

    def _store(self, nodes: Iterable[Node]) -> None:
        nodes = tuple(nodes)
        by_name = {node.name: node for node in nodes}
        vars(self).update(nodes=nodes, _by_name=by_name, is_calculated=False, memo={})

    def _check_settings(self) -> None:
        if self.recall not in get_args(Recall):
            raise ModelError(f"Recall is “perfect” or “limited”, not “{self.recall}”.")
        if self.combination not in get_args(Combination):
            raise ModelError(f"Utilities combine by “sum” or “product”, not “{self.combination}”.")
        if len({each.name for each in self.criteria}) < len(self.criteria):
            raise ModelError("Two criteria have the same name.")
        check_names(self.scenarios)
        for each in self.correlations:
            self.parameter(each.first), self.parameter(each.second)
        if self.criteria and self.combination == "product":
            raise ModelError("Criteria apply to summed utilities, not to a product.")
        if self.risk_tolerance is not None:
            tolerance = self.risk_tolerance
            if not is_usable_tolerance(tolerance) and not isinstance(tolerance, Calculated):
                raise ModelError(
                    "The risk tolerance must be a finite number, and not 0 or nearly so."
                )
            if self.combination == "product":
                raise ModelError("A risk tolerance applies to summed utilities, not to a product.")


def is_usable_tolerance(tolerance: float) -> bool:
    return 1e-50 <= abs(tolerance) < math.inf


def _conditions(node: Node) -> tuple[object, ...]:
    return bool(node.when), node.conditions, node.revealed


def _among(names: Iterable[str], among: Container[str]) -> tuple[str, ...]:
    return tuple(name for name in names if name in among)
