"""A diagram's nodes and arcs: what each name stands for, what leads to what, and what is seen."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

from engine import expressions
from engine.errors import ModelError
from engine.expressions.periods import past
from engine.model import graph, stand_ins
from engine.model.calculated import Assumptions
from engine.model.node import Kind, Node
from engine.model.policy_graph import BELIEF
from engine.model.time import CLOCK_WORDS, Time, owner_of

Recall = Literal["perfect", "limited"]


class Structure:
    """The part of ``Diagram`` that knows nothing of numbers."""

    nodes: tuple[Node, ...]
    recall: Recall
    decision_order: tuple[str, ...]
    free_order: bool
    time: Time | None
    assumptions: Assumptions
    memo: dict[Hashable, Any]
    _by_name: dict[str, Node]

    def __getitem__(self, name: str) -> Node:
        try:
            return self._by_name[name]
        except KeyError:
            if node := self._stand_in(name):
                return node
            raise ModelError(f"There is no node called “{name}”.") from None

    def __contains__(self, name: object) -> bool:
        """Drawn nodes, their first-period definitions, and names such as previous(State)."""
        if name in self._by_name or self.time is None or not isinstance(name, str):
            return name in self._by_name
        return self._stand_in(name) is not None and not stand_ins.is_count(name)

    def _stand_in(self, name: str) -> Node | None:
        if name == BELIEF:
            return stand_ins.STATE_OF_BELIEF
        if self.time is None:
            return None
        if (key := ("stand-in", name)) not in self.memo:
            self.memo[key] = stand_ins.stand_in(name, self._by_name, self.time)
        node: Node | None = self.memo[key]
        return node

    def is_drawn(self, name: str) -> bool:
        """Whether this is the name of one of ``nodes``."""
        return name in self._by_name

    def drawn(self, name: str) -> str:
        """The drawn node behind a name such as previous(State), or a first-period definition."""
        if name in self._by_name or self.time is None:
            return name
        return found.source if (found := past(name)) else owner_of(name)

    def is_built_in(self, name: str, node: Node) -> bool:
        """Whether in this node's formulas the name is one such as t or periods_in(State)."""
        if not node.repeats or name in self._by_name or name in self.assumptions:
            return False
        return name in CLOCK_WORDS or (stand_ins.is_count(name) and bool(self._stand_in(name)))

    def nodes_named(self, node: Node, text: str) -> tuple[str, ...]:
        """Those that a formula of this node needs. To count a node's periods is to need it."""
        names: Iterable[str] = expressions.names(text)
        if node.repeats:
            names = dict.fromkeys(
                stand_ins.counted(name, node) if self.is_built_in(name, node) else name
                for name in names
            )
        return tuple(name for name in names if name in self)

    @cached_property
    def repeats(self) -> bool:
        """Whether any node does."""
        return self.time is not None and any(node.repeats for node in self.nodes)

    @property
    def definitions(self) -> Sequence[Node]:
        """The nodes, each followed by its first-period definition if it has one."""
        if self.time is None:
            return self.nodes
        return [each for node in self.nodes for each in node.definitions]

    def __iter__(self) -> Iterator[Node]:
        return iter(self.nodes)

    def __len__(self) -> int:
        return len(self.nodes)

    def of_kind(self, kind: Kind) -> list[Node]:
        return [node for node in self.nodes if node.kind is kind]

    def counts_in_total(self, name: str) -> bool:
        """Whether this is a utility that is not an ingredient of another utility."""
        if self[name].kind is not Kind.UTILITY:
            return False
        name = self.drawn(name)
        return not self.successors[name] or name not in self._ingredients

    @cached_property
    def _ingredients(self) -> set[str]:
        """The calculations and utilities that lead to a utility, with no states in between."""
        sources = {n: () if self[n].states else arcs for n, arcs in self._sources({}).items()}
        return graph.reachable((node.name for node in self.of_kind(Kind.UTILITY)), sources)

    @cached_property
    def children(self) -> Mapping[str, list[str]]:
        """By drawn arcs alone, within one period."""
        return graph.turned(self._present({node.name: node.parents for node in self.nodes}))

    @cached_property
    def sources_in_time(self) -> Mapping[str, tuple[str, ...]]:
        """Each node's predecessors, and the nodes whose earlier periods it depends on."""
        return {
            node.name: tuple(
                dict.fromkeys(
                    self.drawn(name)
                    for each in node.definitions
                    for name in (*each.parents, *self.tested.get(node.name, ()))
                )
            )
            for node in self.nodes
        }

    @cached_property
    def has_conditions(self) -> bool:
        return any(node.has_conditions for node in self.nodes)

    @cached_property
    def tested(self) -> Mapping[str, tuple[str, ...]]:
        """For each node with conditions, the nodes that they name, which come before it.

        A name that would close a cycle is left out, and is a problem.
        """
        wanted = {node.name: self._named(node) for node in self.nodes if node.has_conditions}
        if not wanted or len(graph.ordered(self._sources(wanted), ())) == len(self):
            return wanted
        kept: dict[str, tuple[str, ...]] = {}
        for name, sources in wanted.items():
            later = graph.reachable([name], graph.turned(self._sources(kept))) | {name}
            kept[name] = tuple(source for source in sources if source not in later)
        return kept

    @cached_property
    def predecessors(self) -> Mapping[str, tuple[str, ...]]:
        """Each node's parents, and the nodes that its conditions name, within one period."""
        return self._sources(self.tested)

    @cached_property
    def successors(self) -> Mapping[str, list[str]]:
        return graph.turned(self.predecessors) if self.tested or self.time else self.children

    @cached_property
    def order(self) -> tuple[str, ...]:
        """All names, predecessors first, with the decisions in the order of their taking."""
        return graph.ordered(self.predecessors, self.decision_order)

    def _sources(self, tested: Mapping[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        sources = {node.name: node.parents for node in self.nodes}
        if self.time:
            sources |= {n.name: n.parents + n.first.parents for n in self.nodes if n.first}
        return self._present(
            sources | {n: tuple(dict.fromkeys(sources[n] + more)) for n, more in tested.items()}
        )

    def _present(self, sources: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        if self.time is None:
            return sources
        return {n: tuple(dict.fromkeys(filter(self.is_drawn, s))) for n, s in sources.items()}

    def _named(self, node: Node) -> tuple[str, ...]:
        """The nodes that a node's conditions name."""
        return tuple(dict.fromkeys(n for t in node.conditions for n in self.nodes_named(node, t)))

    @cached_property
    def decisions(self) -> tuple[str, ...]:
        """The decisions in the order in which they are taken."""
        return tuple(name for name in self.order if self._by_name[name].kind is Kind.DECISION)

    def known_at(self, decision: str) -> tuple[str, ...]:
        """All that a decision may see: what it remembers, oldest first, then its drawn parents.

        With a free order, this is for the order that is stored.
        """
        drawn = self[decision].parents
        if self.recall == "limited":
            return drawn
        place = self.decisions.index(decision)
        earlier = self.decisions[:place]
        memory = dict.fromkeys(name for past in earlier for name in (*self[past].parents, past))
        if early := self.seen_once_settled():
            pending = self.descendants(*self.decisions[place:])
            memory |= {name: None for name in early if name not in pending}
        return (*(name for name in memory if name not in drawn), *drawn)

    def seen_once_settled(self) -> list[str]:
        """The chance nodes that can be seen once the decisions that lead to them are taken."""
        if not (self.free_order or self.has_conditions):
            return []
        watched = {name for d in self.decisions for name in self[d].parents if self.free_order}
        nodes = (self[name] for name in self.order)
        return [
            n.name for n in nodes if n.revealed or (n.kind is Kind.CHANCE and n.name in watched)
        ]

    def descendants(self, *names: str) -> set[str]:
        """Every node that arcs or conditions lead to from any of these."""
        return graph.reachable(map(self.drawn, names), self.successors)

    def ancestors(self, *names: str) -> set[str]:
        """Every node from which arcs or conditions lead to any of these."""
        return graph.reachable(map(self.drawn, names), self.predecessors)

    def in_turn(self, decisions: Iterable[str]) -> tuple[str, ...]:
        """Those that the frame depends on come first, and those that depend on it last."""
        frame = {node.name for node in self.nodes if node.repeats}
        before = graph.reachable(frame, self.predecessors) - frame
        after = graph.reachable(frame, self.successors) - frame
        return tuple(sorted(decisions, key=lambda name: (name in after) - (name in before)))
