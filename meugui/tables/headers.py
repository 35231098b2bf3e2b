"""Matching the headers of a pasted block to a table's nodes and states, by name. Free of Qt."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine import ModelError, Node
from engine.arrays import Ints
from engine.model.node import NOT_APPLICABLE
from meugui.tables import numbers
from meugui.tables.node_table import DOES_NOT_HAPPEN

ROWS, COLUMNS = 0, 1
_MOST_READINGS = 500


@dataclass
class Line:
    """A row or a column of headers."""

    labels_what: int  # ROWS or COLUMNS of the block
    fits: dict[int, Ints]  # for each axis that it could name, the state of each label


def key(label: str) -> str:
    """A label without what spreadsheets and typists vary: case, spaces, a guarding apostrophe."""
    label = unicodedata.normalize("NFKC", label).removeprefix("'")
    return "".join(label.casefold().split())


def is_called(node: Node, label: str) -> bool:
    return key(label) in (key(node.name), key(node.label))


class States:
    """Finds a node's states by their labels: "dry", " Dry" or "Oil = dry"."""

    def __init__(self, node: Node) -> None:
        self._exact = {state: index for index, state in enumerate(node.states)}
        self._loose: dict[str, int | None] = {}
        for index, state in enumerate(node.states):
            for label in {key(state), *(key(f"{n}={state}") for n in (node.name, node.label))}:
                self._loose[label] = None if label in self._loose else index
        if NOT_APPLICABLE in self._exact:
            self._loose.setdefault(key(DOES_NOT_HAPPEN), self._exact[NOT_APPLICABLE])

    def find(self, label: str) -> int | None:
        exact = self._exact.get(label, self._exact.get(label.removeprefix("'")))
        found = self._loose.get(key(label)) if exact is None else exact
        return self._by_number(label) if found is None and self._numbers else found

    @cached_property
    def _numbers(self) -> dict[float, int | None]:
        found: dict[float, int | None] = {}
        for state, index in self._exact.items():
            for number in list(numbers.readings(state).values())[:1]:  # with a point, if it can be
                found[number] = None if number in found else index
        return found

    def _by_number(self, label: str) -> int | None:
        """A spreadsheet writes the state 0.5 as 0,5 or 50%. But 3M is more likely an amount."""
        meant = () if label[-1:].isalpha() else numbers.readings(label).values()
        states = {self._numbers[number] for number in meant if number in self._numbers}
        return states.pop() if len(states) == 1 else None

    def find_all(self, labels: Sequence[str]) -> Ints | None:
        """An empty label repeats the one before it, as the rest of a merged cell does."""
        found: dict[str, int] = {"": -1}
        for label in set(labels) - {""}:
            if (index := self.find(label)) is None:
                return None
            found[label] = index
        indices = np.array([found[label] for label in labels])
        filled = indices[np.maximum.accumulate(np.where(indices < 0, 0, np.arange(len(indices))))]
        return None if filled[0] < 0 else filled


def assignments(lines: Sequence[Line], axes: Sequence[Node]) -> list[tuple[int, ...]]:
    """The ways to give each line of headers its own axis."""
    found: list[tuple[int, ...]] = [()]
    for line in lines:
        found = [(*way, axis) for way in found for axis in line.fits if axis not in way]
        if len(found) > _MOST_READINGS:
            raise ambiguity(found, axes)
    if not found:
        raise ModelError("The headers name the states of one node twice.")
    return found


def ambiguity(ways: Sequence[tuple[int, ...]], axes: Sequence[Node]) -> ModelError:
    first, second = next(
        (axes[a], axes[b]) for a, b in zip(ways[0], ways[1], strict=True) if a != b
    )
    return ModelError(
        f"The headers fit both “{first.label}” and “{second.label}”. Put the node's name beside "
        f"each, or write them as “{first.label} = {first.states[0]}”."
    )
