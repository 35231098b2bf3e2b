"""Gathering the cells whose formulas are alike, so that one pass calculates many."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine import expressions
from engine.arrays import Array, ArrayMemo, Floats, Ints
from engine.expressions import FormulaError, Reference
from engine.model.scope import UNKNOWN, Scope


@dataclass(frozen=True, eq=False)
class Groups:
    patterns: dict[str, tuple[Ints, Floats]]  # each one's flat indices, and numbers[i, cell]
    references: frozenset[Reference]
    names: tuple[str, ...]


_groups = ArrayMemo[Groups]()


def grouped(cell_formulas: Array) -> Groups:
    if known := _groups.get(cell_formulas):
        return known
    flat = cell_formulas.ravel()
    filled = np.flatnonzero(flat)
    texts = flat[filled].tolist()
    codes = {text: code for code, text in enumerate(dict.fromkeys(texts))}
    kinds: dict[str, list[tuple[float, ...]]] = {}
    patterns: dict[str, int] = {}
    places = []  # for each distinct text, its pattern's number and its row there
    for pattern, numbers in map(expressions.pattern, codes):
        rows = kinds.setdefault(pattern, [])
        places.append((patterns.setdefault(pattern, len(patterns)), len(rows)))
        rows.append(numbers)
    coded = np.fromiter(map(codes.__getitem__, texts), np.int64, len(texts))
    kind, row = np.array(places, dtype=np.int64).reshape(-1, 2)[coded].T
    members = np.split(np.argsort(kind, kind="stable"), np.cumsum(np.bincount(kind))[:-1])
    batches = {
        pattern: (filled[cells], np.array(rows)[row[cells]].T)
        for (pattern, rows), cells in zip(kinds.items(), members, strict=False)
    }
    found = frozenset(each for pattern in batches for each in expressions.references(pattern))
    return _groups.set(cell_formulas, Groups(batches, found, tuple({each.name for each in found})))


class Family(NamedTuple):
    """Cells whose formulas differ only in their numbers and in which parameters they name."""

    text: str  # of one of them
    cells: Ints
    constants: Floats  # [number, cell]
    parameters: dict[int, Floats]  # by the place of the reference, the value in each cell
    largest: int  # cells with one pattern


def families(patterns: Mapping[str, tuple[Ints, Floats]], scope: Scope) -> Iterator[Family]:
    found: dict[object, list[tuple[str, dict[int, float]]]] = {}
    for text in patterns:
        key: object = text
        named = {}
        with suppress(FormulaError):
            expression = expressions.parse(text)
            inputs = enumerate(scope.values(text))
            named = {i: v for i, v in inputs if isinstance(v, float) and v is not UNKNOWN}
            others = [None if i in named else r for i, r in enumerate(expression.references)]
            key = (expression.form, expression.constants, len(patterns[text][1]), *others)
        found.setdefault(key, []).append((text, named))
    for members in found.values():
        text, named = members[0]
        cells, constants = zip(*(patterns[each] for each, _ in members), strict=True)
        counts = list(map(len, cells))
        values = {i: np.repeat([own[i] for _, own in members], counts) for i in named if counts[1:]}
        yield Family(text, np.concatenate(cells), np.hstack(constants), values, max(counts))
