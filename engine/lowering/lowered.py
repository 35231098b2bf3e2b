"""A diagram on its way to plain tables, with the record of where each plain node came from."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from engine.arrays import Floats
from engine.compiler.network import ImpossibleEvidence, Network
from engine.factors import Factor
from engine.lowering.numbering import number
from engine.lowering.sights import Mask
from engine.model.conditions import Truth
from engine.model.diagram import Diagram
from engine.model.fresh_names import FreshNames, names_in
from engine.model.node import Node
from engine.model.policy import Policies


@dataclass(frozen=True, eq=False)
class Lowered:
    """Each pass returns a new one. After the last, every node of ``plain`` has a plain table.

    A node of the user's that has states keeps its name, its outcomes and its distribution in
    ``plain``. A utility may be there in several parts, and a calculation usually not at all.
    """

    diagram: Diagram  # as the user wrote it
    plain: Diagram
    keep: Policies = field(default_factory=dict)  # decisions held to these policies
    origins: Mapping[str, str] = field(default_factory=dict)  # of the nodes that passes made up
    # Each calculation and each utility within another, as a sum of tables over plain nodes.
    quantities: Mapping[str, list[Factor[str]]] = field(default_factory=dict)
    # The values of the calculations that are seen or observed: the states of their plain nodes.
    levels: Mapping[str, Floats] = field(default_factory=dict)
    zero_columns: tuple[str, ...] = ()  # plain nodes with situations that are said not to arise
    choosers: Mapping[str, str] = field(default_factory=dict)  # of the decisions with conditions
    masks: Mapping[str, Mask] = field(default_factory=dict)
    # For each decision, the masks through which it sees nodes.
    sights: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # The rest is for a free order. ``plain`` then takes the decisions in one lawful order.
    order: tuple[str, ...] = ()  # the order to keep to, if one was asked for
    # What must come before each open decision; empty if only one order is worth trying.
    precedence: Mapping[str, frozenset[str]] = field(default_factory=dict)
    # For each node that can be seen: its plain node in the end, and the condition for seeing it.
    final_sights: Mapping[str, tuple[str, Truth | None]] = field(default_factory=dict)
    planned: Policies = field(default_factory=dict)  # whose plan ``plain`` follows
    route: str = ""  # the plain node that picks a path through that plan
    followed: Policies = field(default_factory=dict)  # that ``plain`` acts out by their graphs

    @cached_property
    def network(self) -> Network:
        return number(self.plain, self.keep, self.origins.keys() | self.levels.keys())

    def origin(self, name: str) -> str:
        """The user's node that a plain node stands for, or is a part of."""
        return self.origins.get(name, name)

    def as_drawn(self, name: str) -> Node:
        return self.diagram[self.origin(name)]

    def reworded(self, error: ImpossibleEvidence, added: Container[str] = ()) -> ImpossibleEvidence:
        """It names only the user's evidence: the diagram's own, and any that was ``added``."""
        nodes = dict.fromkeys(map(self.origin, error.nodes))
        given = [name for name in nodes if name in added or self.diagram[name].is_observed]
        return ImpossibleEvidence(given, error.verdict)

    def fresh_names(self) -> FreshNames:
        return FreshNames(names_in(self.diagram) | names_in(self.plain))

    def with_nodes(self, nodes: Iterable[Node], origins: Mapping[str, str]) -> "Lowered":
        """Arcs that a pass drops still say when decisions are taken, so their order is stored."""
        plain = replace(self.plain, nodes=tuple(nodes), decision_order=self.plain.decisions)
        return replace(self, plain=plain, origins={**self.origins, **origins})
