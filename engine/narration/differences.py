"""The inputs in which two versions of a model differ, each from what to what."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np

from engine.arrays import Array
from engine.lowering.staleness import differ_in_looks_alone
from engine.model.calculated import formula_of
from engine.model.definitions import Formula, same
from engine.model.diagram import Diagram
from engine.model.node import Kind, Node
from engine.model.problem import when
from engine.wording import amount, counted, listed, spoken

T = TypeVar("T")

ABSENT = "–"
_MOST_CELLS = 6  # of one table; more are only counted

_SETTINGS = {
    "recall": "Recall",
    "combination": "Utilities combine by",
    "risk_tolerance": "Risk tolerance",
    "free_order": "Free order",
}
_OF_TIME = {
    "periods": "Last period",
    "length": "Length of a period",
    "weights": "Weights of the periods",
    "discount": "Discount rate",
}
_OF_CRITERION = {"weight": "weight", "discount": "discount rate", "minimise": "minimised"}
_OF_NODE = {
    "kind": "kind",
    "states": "states",
    "state_values": "states’ numbers",
    "parents": "parents",
    "finding": "evidence",
    "likelihood": "likelihood",
    "weight": "weight",
    "criterion": "criterion",
    "between": "range",
    "when": "happens when",
    "available": "available when",
    "seen_when": "seen when",
    "revealed": "revealed when",
    "repeats": "repeats",
    "starts": "first period",
    "period_weights": "weights of the periods",
    "same_policy": "one policy for all periods",
}


class Difference(NamedTuple):
    subject: str
    before: str
    after: str


def differences(old: Diagram, new: Diagram) -> list[Difference]:
    """As they were typed: what only follows from a formula is not listed."""
    found = [*_assumptions(old, new), *_settings(old, new), *_nodes(old, new)]
    if not found and not differ_in_looks_alone(old, new):
        return [Difference("Other settings", "", "changed")]
    return found


def typed_text(value: Any, digits: int = 6) -> str:
    """A field as the user gave it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float | int):
        return formula_of(value) or spoken(value, digits=digits)
    if isinstance(value, Mapping):
        value = tuple(f"{key}: {text}" for key, text in value.items())
    if isinstance(value, tuple):
        value = ", ".join(typed_text(each, digits) for each in value)
    return str(value) if value else "none"


def _changed(subject: str, before: Any, after: Any) -> Iterator[Difference]:
    if not same(before, after):
        digits = 6 if typed_text(before) != typed_text(after) else 16
        yield Difference(subject, typed_text(before, digits), typed_text(after, digits))


def _by_name(
    old: Mapping[str, T], new: Mapping[str, T], lone: Callable[[T], tuple[str, str]],
    paired: Callable[[T, T], Iterator[Difference]],
) -> Iterator[Difference]:  # fmt: skip
    """``lone`` gives the subject and the text of what only one version has."""
    for name in {**new, **old}:
        if name not in old:
            yield Difference(lone(new[name])[0], ABSENT, lone(new[name])[1])
        elif name not in new:
            yield Difference(*lone(old[name]), ABSENT)
        elif old[name] is not new[name]:
            yield from paired(old[name], new[name])


def _assumptions(old: Diagram, new: Diagram) -> Iterator[Difference]:
    yield from _by_name(
        {each.name: each for each in old.parameters},
        {each.name: each for each in new.parameters},
        lambda each: (each.name, typed_text(each.value)),
        lambda was, now: _changed(now.name, was.value, now.value),
    )
    before, after = (
        {each.name: dict(zip(each.keys, each.values, strict=True)) for each in diagram.series}
        for diagram in (old, new)
    )
    for name in after | before:
        was, now = before.get(name, {}), after.get(name, {})
        keys = [key for key in sorted(was | now) if was.get(key) != now.get(key)]
        if len(keys) > _MOST_CELLS:
            yield Difference(name, "", f"{counted(len(keys), 'row')} changed")
            continue
        for key in keys:
            yield from _changed(f"{name} at {amount(key)}", was.get(key), now.get(key))


def _settings(old: Diagram, new: Diagram) -> Iterator[Difference]:
    for field, subject in _SETTINGS.items():
        yield from _changed(subject, getattr(old, field), getattr(new, field))
    if set(old.decisions) == set(new.decisions):
        orders = (tuple(new[name].label for name in each.decisions) for each in (old, new))
        yield from _changed("Order of the decisions", *orders)
    for field, subject in _OF_TIME.items() if old.time and new.time else ():
        yield from _changed(subject, getattr(old.time, field), getattr(new.time, field))
    yield from _by_name(
        {each.name: each for each in old.criteria},
        {each.name: each for each in new.criteria},
        lambda each: (each.name, "a criterion"),
        lambda was, now: _fields(now.name, was, now, _OF_CRITERION),
    )


def _fields(name: str, old: object, new: object, fields: Mapping[str, str]) -> Iterator[Difference]:
    for field, what in fields.items():
        yield from _changed(f"{name}: {what}", getattr(old, field), getattr(new, field))


def _nodes(old: Diagram, new: Diagram) -> Iterator[Difference]:
    def lone(node: Node) -> tuple[str, str]:
        return node.label, "a quantity" if node.is_quantity else f"a {node.kind} node"

    def paired(was: Node, now: Node) -> Iterator[Difference]:
        fields = _OF_NODE | ({"finding": "fixed to"} if now.kind is Kind.DECISION else {})
        if not new.is_drawn(now.name):  # a first-period definition shares the rest with its node
            fields = {"parents": "parents"}
        yield from _fields(now.label, was, now, fields)
        if not (same(was.definition, now.definition) or _is_rearranged(old, new, was, now)):
            yield from _definition(new, was, now)

    before, after = ({node.name: node for node in each.definitions} for each in (old, new))
    return _by_name(before, after, lone, paired)


def _is_rearranged(old: Diagram, new: Diagram, was: Node, now: Node) -> bool:
    """Whether a table's cells have only moved along with some states."""
    if was.table is None or now.table is None or was.parents != now.parents:
        return False
    table = was.cells
    for axis, (first, second) in enumerate(
        zip(old.table_axes(was), new.table_axes(now), strict=False)
    ):
        if first.states != second.states and sorted(first.states) == sorted(second.states):
            table = table.take(list(map(first.states.index, second.states)), axis)
    return table is not was.cells and same(table, now.cells)


def _definition(diagram: Diagram, old: Node, new: Node) -> Iterator[Difference]:
    if old.formula or new.formula or Formula in (type(old.definition), type(new.definition)):
        yield from _changed(f"{new.label}: formula", old.formula, new.formula)
    elif old.table is None or new.table is None:
        texts = ("none" if node.table is None else "a table" for node in (old, new))
        yield Difference(f"{new.label}: imposed policy", *texts)
    elif old.table.shape != new.table.shape or old.parents != new.parents:
        yield Difference(
            f"{new.label}: table", *(counted(n.cells.size, "cell") for n in (old, new))
        )
    else:
        yield from _cells(diagram, old, new)


def _cells(diagram: Diagram, old: Node, new: Node) -> Iterator[Difference]:
    was, now = _formulas(old), _formulas(new)
    numbers = (old.cells != new.cells) & ~(np.isnan(old.cells) & np.isnan(new.cells))
    cells = np.argwhere((was != now) | (numbers & (now == "")))
    if len(cells) > _MOST_CELLS:
        yield Difference(f"{new.label}: table", "", f"{counted(len(cells), 'cell')} changed")
        return
    axes = diagram.table_axes(new)
    for cell in map(tuple, cells.tolist()):
        states = list(zip(axes, cell, strict=True))
        subject = new.label
        if new.kind is not Kind.UTILITY:
            subject = f"Chance that {new.label} is {new.states[states.pop()[1]]}"
        before, after = was[cell] or float(old.cells[cell]), now[cell] or float(new.cells[cell])
        yield from _changed(subject + when(states), before, after)


def _formulas(node: Node) -> Array:
    return (
        np.broadcast_to("", node.cells.shape) if node.cell_formulas is None else node.cell_formulas
    )


def in_words(found: list[Difference], most: int = 3) -> str:
    """As in "price from 100 to 80 and Oil added"."""

    def one(each: Difference) -> str:
        if ABSENT in (each.before, each.after):
            return f"{each.subject} {'added' if each.before == ABSENT else 'removed'}"
        if not each.before or len(each.before + each.after) > 60:
            return f"{each.subject} changed"
        return f"{each.subject} from {each.before} to {each.after}"

    return listed(list(map(one, found)), most=most)
