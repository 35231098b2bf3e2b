"""Nodes that are not drawn, but that a table, a formula or a policy may have as an axis."""

from collections.abc import Container, Iterable, Mapping

from engine.copies import altered
from engine.errors import ModelError
from engine.expressions import names
from engine.expressions.periods import past, previous, source_of
from engine.model.definitions import Formula
from engine.model.node import Kind, Node
from engine.model.policy_graph import BELIEF
from engine.model.time import PERIOD, Time, owner_of

STATE_OF_BELIEF = Node(BELIEF, Kind.CHANCE, ("1",), title="State")  # a policy names its own rows


def stand_in(name: str, nodes: Mapping[str, Node], time: Time) -> Node | None:
    """For the period, previous(State), periods_in(State) or a first-period definition."""
    if name == PERIOD:
        return Node(name, Kind.CHANCE, tuple(map(str, range(time.periods + 1))), title="period")
    if (found := past(name)) is None:
        return owner.opening if (owner := nodes.get(owner_of(name))) else None
    source = nodes.get(found.source) or (past(found.source) and stand_in(found.source, nodes, time))
    if not source or not source.repeats or source.kind is Kind.UTILITY or found.name != name:
        return None
    if found.counting:
        title = f"{found.counting.replace('_', ' ')} {source.label}"
        count = Node(name, Kind.CHANCE, definition=Formula(), repeats=True, title=title)
        return count if source.states else None
    title = (
        f"previous {source.label}" if found.lag == 1 else f"{source.label} {found.lag} periods ago"
    )
    blank = dict.fromkeys(("first", "finding", "likelihood"))
    return altered(source, name=name, title=title, qualifier="", **blank)


def is_count(name: str) -> bool:
    """Whether it is the period's axis, or counts the periods in a state."""
    return name == PERIOD or ((found := past(name)) is not None and bool(found.counting))


def counted(name: str, node: Node) -> str:
    """The parent whose periods a name counts. A node's own table counts the state it leaves."""
    if (found := past(name)) is None:
        return name
    return previous(found.source, found.lag or int(found.source == owner_of(node.name)))


def put_back(changed: Iterable[Node], nodes: Mapping[str, Node]) -> tuple[Node, ...]:
    """Drawn nodes, with any first-period definitions among those changed put back into theirs."""
    whole: dict[str, Node] = {}
    for node in sorted(changed, key=lambda each: each.name not in nodes):
        if node.name not in nodes:
            if (owner := owner_of(node.name)) not in nodes:
                raise ModelError(f"“{node.name}” is not a node that can be changed.")
            node = whole.get(owner, nodes[owner]).with_opening(node)
        whole[node.name] = node
    return tuple(whole.values())


def with_named_parents(node: Node, among: Container[str]) -> Node:
    """A quantity that has no parents gets those of these nodes that its formula names."""
    if node.parents or not node.is_quantity:
        return node
    named = (name if name in among else counted(name, node) for name in names(node.formula))
    found = (name for name in named if name in among or source_of(name) in among)
    return node.updated(parents=tuple(dict.fromkeys(found)))
