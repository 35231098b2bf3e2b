"""What a submodel holds, and what is seen from inside it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from engine.model.diagram import Diagram
from engine.model.node import Node
from engine.model.submodels import Submodel, is_key, name_of


@dataclass
class Contents:
    nodes: list[Node] = field(default_factory=list)
    submodels: list[Submodel] = field(default_factory=list)  # each before those inside it
    notes: list[int] = field(default_factory=list)  # places in ``text_notes``

    @property
    def keys(self) -> list[str]:
        return [*(node.name for node in self.nodes), *(each.key for each in self.submodels)]

    def add(self, other: "Contents") -> None:
        self.nodes += other.nodes
        self.submodels += other.submodels
        self.notes += other.notes


def directly_in(diagram: Diagram, submodel: str) -> Contents:
    if (memo := diagram.memo.get("contents")) is None:
        memo = defaultdict(Contents)
        for node in diagram.nodes:
            memo[node.submodel].nodes.append(node)
        for each in diagram.submodels:
            memo[each.inside].submodels.append(each)
        for index, note in enumerate(diagram.text_notes):
            memo[note.submodel].notes.append(index)
        diagram.memo["contents"] = memo
    return memo.get(submodel) or Contents()


def is_empty(diagram: Diagram, submodel: str) -> bool:
    return directly_in(diagram, submodel) == Contents()


def within(diagram: Diagram, submodel: str, hidden: bool = True) -> Contents:
    """At any depth. Without ``hidden``, not what is in collapsed submodels."""
    found = Contents()
    found.add(directly_in(diagram, submodel))
    for each in found.submodels:  # which grows
        if hidden or not each.collapsed:
            found.add(directly_in(diagram, each.name))
    return found


def with_contents(diagram: Diagram, keys: Iterable[str]) -> tuple[set[str], set[int]]:
    """These nodes and submodels with all that is in them, and the notes in them."""
    found, notes = set(keys), set()
    for key in [key for key in found if is_key(key)]:
        inner = within(diagram, diagram.submodel(name_of(key)).name)
        found.update(inner.keys)
        notes.update(inner.notes)
    return found, notes


def path_to(diagram: Diagram, submodel: str) -> list[str]:
    """The submodels from the outermost down to this one."""
    path = []
    while submodel:
        path.append(submodel)
        submodel = diagram.submodel(submodel).inside
    return path[::-1]


def home_of(diagram: Diagram, key: str) -> str:
    """The submodel that directly holds a node or a submodel."""
    return diagram.submodel(name_of(key)).inside if is_key(key) else diagram[key].submodel


def plane_of(diagram: Diagram, submodel: str) -> str:
    """The innermost collapsed submodel around these contents, or else the top level."""
    while submodel and not diagram.submodel(submodel).collapsed:
        submodel = diagram.submodel(submodel).inside
    return submodel


def planes(diagram: Diagram) -> Iterator[str]:
    """The top level, and then the collapsed submodels, each followed by those inside it."""
    waiting = [""]
    while waiting:
        yield (name := waiting.pop())
        waiting += [each.name for each in reversed(Level(diagram, name).boxes)]


class Level:
    """What is seen from inside a submodel, or from the top level."""

    def __init__(self, diagram: Diagram, inside: str = "") -> None:
        self.diagram, self.inside = diagram, inside
        if diagram.submodels:
            seen = within(diagram, inside, hidden=False)
        else:
            seen = Contents(list(diagram.nodes), [], list(range(len(diagram.text_notes))))
        self.nodes, self.notes = seen.nodes, sorted(seen.notes)
        self.boxes: list[Submodel] = []
        self.regions: list[Submodel] = []  # the expanded ones, each before those inside it
        for each in seen.submodels:
            is_box = each.collapsed or is_empty(diagram, each.name)
            (self.boxes if is_box else self.regions).append(each)

    @property
    def positions(self) -> dict[str, tuple[float, float] | None]:
        """Of its nodes and boxes."""
        return {n.name: n.position for n in self.nodes} | {b.key: b.position for b in self.boxes}

    @cached_property
    def arcs(self) -> list[tuple[str, str]]:
        """Between its nodes and boxes, within one period. What a condition tests counts too."""
        shown, sources = self.shown_as, self.diagram.predecessors
        ends = ((shown.get(source), key) for name, key in shown.items() for source in sources[name])
        return [(tail, head) for tail, head in dict.fromkeys(ends) if tail and tail != head]

    @cached_property
    def shown_as(self) -> dict[str, str]:
        """For each node at any depth, its own name or the key of the box that hides it."""
        shown = {node.name: node.name for node in self.nodes}
        for box in self.boxes:
            hidden = within(self.diagram, box.name).nodes
            shown.update(dict.fromkeys([node.name for node in hidden], box.key))
        return shown
