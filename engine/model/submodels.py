"""Submodels: named groups of nodes, notes and other submodels. They change no answer.

The top level and each collapsed submodel have a plane of their own, in which positions are given.
The contents of an expanded submodel lie in the plane around it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from engine.copies import altered
from engine.errors import ModelError, TooLarge
from engine.limits import MAX_FILE_NESTING, MAX_NODES
from engine.model.node import Node

_KEY = "\0submodel "  # other made-up names begin with a null too


@dataclass(frozen=True, slots=True)
class Submodel:
    name: str
    inside: str = ""  # the submodel that holds it; "" for the top level
    position: tuple[float, float] | None = None  # of the centre of its box, while it is collapsed
    collapsed: bool = True
    note: str = ""

    @property
    def key(self) -> str:
        return key_of(self.name)


def key_of(submodel: str) -> str:
    """What stands for a submodel among the names of nodes, one of which it may share."""
    return _KEY + submodel


def is_key(name: str) -> bool:
    return name.startswith(_KEY)


def name_of(key: str) -> str:
    return key.removeprefix(_KEY)


def split(keys: Iterable[str]) -> tuple[list[str], list[str]]:
    """The names of the nodes among these, and of the submodels."""
    keys = list(keys)
    return [key for key in keys if not is_key(key)], [name_of(key) for key in keys if is_key(key)]


def declared(given: Iterable[Submodel], named: Iterable[str]) -> tuple[Submodel, ...]:
    """The checked submodels, and at the top level any that are only named."""
    by_name: dict[str, Submodel] = {}
    for each in given:
        if each.name in by_name:
            raise ModelError(f"There is already a submodel called “{each.name}”.")
        by_name[each.name] = each
    for name in dict.fromkeys([*named, *(each.inside for each in by_name.values())]):
        if name and name not in by_name:
            by_name[name] = Submodel(name)
    if len(by_name) > MAX_NODES:
        raise TooLarge(f"The diagram has {len(by_name):,} submodels; the limit is {MAX_NODES:,}.")
    for name, each in by_name.items():
        if not name.strip():
            raise ModelError("A submodel needs a name.")
        path = {name}
        while each.inside:
            each = by_name[each.inside]
            if each.name in path:
                raise ModelError(f"The submodel “{each.name}” cannot be inside itself.")
            path.add(each.name)
            if len(path) > MAX_FILE_NESTING:
                raise TooLarge(f"Submodels are nested deeper than the limit of {MAX_FILE_NESTING}.")
    return tuple(by_name.values())


def told_apart(nodes: Sequence[Node]) -> tuple[Node, ...]:
    """Nodes of one title get their submodel in their label or, if that will not do, their name."""
    if not any(node.title or node.qualifier for node in nodes):
        return tuple(nodes)
    namesakes = defaultdict(list)
    for node in nodes:
        namesakes[node.title or node.name].append(node)
    qualifiers = {}
    for group in namesakes.values() if len(namesakes) < len(nodes) else ():
        homes = Counter(node.submodel for node in group)
        for node in group if len(group) > 1 else ():
            name = "" if node.name == node.own_label else node.name
            qualifiers[node.name] = node.submodel if homes[node.submodel] == 1 else name
    return tuple(
        [
            node if (new := qualifiers.get(node.name, "")) == node.qualifier
            else altered(node, qualifier=new)
            for node in nodes
        ]
    )  # fmt: skip
