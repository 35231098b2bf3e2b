"""Recording how numbers follow from some inputs, to calculate them again for many inputs at once.

While a tape records, each number that depends on an input is a *tag*: its own value, but for the
last bits, which say where on the tape it is. Code that only moves numbers about thus needs to know
nothing of tapes. Any arithmetic on a tag that does not go through ``apply`` loses it.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.errors import EngineError, TooLarge

Step = Callable[[str, Sequence[Any]], Any]
_PLACES = 2**22  # so a tag is within a part in 500 million of its value
_LEAST = 2.0**-30  # stands for 0, so that a tag which is lost leaves a trace there too
_QUICK = {"+": np.add, "-": np.subtract, "*": np.multiply}
_NEUTRAL = {"+": (0, 0), "-": (None, 0), "*": (1, 1), "/": (None, 1)}  # on the left; on the right


class OffTape(EngineError):
    """A number depends on the inputs in a way that the tape cannot follow."""


class _Entry(NamedTuple):
    """One function, at many places."""

    function: str
    operands: list[Any]  # each is places on the tape, constants or a series
    places: Ints


class Tape:
    """``step`` calculates a function. The inputs take the first places, from 1.

    0 times a tag is just 0, which spares much work, unless the tape ``keeps_errors``.
    """

    def __init__(self, step: Step, inputs: Sequence[float], keeps_errors: bool = False) -> None:
        self.closed = False  # meanwhile, calculating with a tag raises ``OffTape``
        self.catches_errors = False  # some step has been an ``iferror``
        self._step, self._keeps_errors = step, keeps_errors
        self._entries: list[_Entry] = []
        self._known: dict[tuple[object, ...], int] = {}  # the tag of each step, as bits
        self._values, self._tags, self.count = np.zeros(256), np.zeros(256, np.int64), 1
        places = self._add(np.array(inputs, float))
        self.inputs = self._tags[places].view(np.float64)

    def places(self, numbers: Any) -> Ints:
        """0 for a number that is no tag."""
        bits = np.asarray(numbers, np.float64).view(np.int64)
        places = bits & (_PLACES - 1)
        return np.asarray(places * (self._tags.take(places, mode="clip") == bits))

    def apply(self, function: str, operands: Sequence[Any]) -> Any:
        if function == "sum":  # in pairs, so that zeros drop out
            return reduce(lambda first, second: self.apply("+", (first, second)), operands)
        numeric = [i for i, each in enumerate(operands) if not hasattr(each, "keys")]
        self.catches_errors |= function == "iferror"
        whole = np.empty((len(numeric), *np.broadcast(0, *(operands[i] for i in numeric)).shape))
        for row, i in enumerate(numeric):
            whole[row] = operands[i]
        columns = whole.reshape(len(numeric), whole.size // max(len(numeric), 1))
        places = self.places(columns)
        if not np.count_nonzero(places):
            return self._step(function, operands)
        if self.closed:
            raise OffTape

        def given(rows: Sequence[Any]) -> list[Any]:
            own = dict(zip(numeric, rows, strict=True))
            return [own.get(i, each) for i, each in enumerate(operands)]

        is_tag = places > 0
        values = np.where(is_tag, self._values[places], columns)
        result = np.array(self._step(function, given(list(values))), np.float64)
        pending = is_tag.any(0)
        if np.count_nonzero(is_tag) < is_tag.size:
            for settled, outcome in self._shortcuts(function, columns, ~is_tag):
                result, pending = np.where(pending & settled, outcome, result), pending & ~settled
        series = tuple(id(each) for each in operands if hasattr(each, "keys"))
        cells = np.flatnonzero(pending)
        rows = columns.take(cells, 1).view(np.int64).T.tolist()
        keys = [(function, *series, *row) for row in rows]
        fresh: dict[tuple[bool, ...], dict[tuple[object, ...], int]] = {}  # by which are tags
        for key, cell in dict(zip(keys, cells.tolist(), strict=True)).items():
            if key not in self._known:
                fresh.setdefault(tuple(is_tag[:, cell].tolist()), {})[key] = cell
        for kind, found in fresh.items():
            new = np.array(list(found.values()))
            made = self._add(result[new])
            self._known.update(zip(found, self._tags[made].tolist(), strict=True))
            own = [(places if tag else columns)[row, new] for row, tag in enumerate(kind)]
            self._entries.append(_Entry(function, given(own), made))
        result.view(np.int64)[cells] = [self._known[key] for key in keys]
        return result.reshape(whole.shape[1:])

    def keep_only(self, wanted: Ints) -> None:
        """Forget how to calculate all but these places."""
        needed, kept = np.zeros(self.count, bool), []
        needed[wanted] = True
        for function, operands, places in reversed(self._entries):
            if (own := needed[places]).any():
                operands = [
                    each[own] if isinstance(each, np.ndarray) else each for each in operands
                ]
                for each in filter(_are_places, operands):
                    needed[each] = True
                kept.append(_Entry(function, operands, places[own]))
        self._entries = kept[::-1]

    @np.errstate(all="ignore")
    def replay(self, inputs: Floats) -> Floats:
        """[place, draw], from [input, draw]."""
        values = np.empty((self.count, inputs.shape[1]))
        values[0], values[1 : 1 + len(inputs)] = 0, inputs
        for function, operands, places in self._entries:
            given = [
                values[_run_of(each)]
                if _are_places(each)
                else each[:, None]
                if isinstance(each, np.ndarray)
                else each
                for each in operands
            ]
            values[_run_of(places)] = (
                _QUICK[function](*given) if function in _QUICK else self._step(function, given)
            )
        return values

    def _shortcuts(
        self, function: str, operands: Floats, constant: Array
    ) -> list[tuple[Array, Any]]:
        """Where a constant settles the result, and what that then is."""
        if function == "if":
            test, then, otherwise = operands
            return [(constant[0] & ~np.isnan(test), np.where(test != 0, then, otherwise))]
        found: list[tuple[Array, Any]] = [
            (constant[side] & (operands[side] == neutral), operands[1 - side])
            for side, neutral in enumerate(_NEUTRAL.get(function, ()))
            if neutral is not None
        ]
        if function == "*" and not self._keeps_errors:
            found.append(((operands == 0).any(0), 0.0))
        return found

    def _add(self, values: Floats) -> Ints:
        places = np.arange(self.count, self.count + len(values))
        self.count += len(values)
        if self.count > _PLACES:
            raise TooLarge("Too many numbers depend on the uncertain parameters.")
        if self.count > len(self._tags):
            self._values = np.pad(self._values, (0, self.count))
            self._tags = np.pad(self._tags, (0, self.count))
        # Toward 0, so that a probability of 1 stays within its range.
        size = np.where(values == 0, _LEAST, np.abs(values)).view(np.int64) & -_PLACES
        size = np.where((size > 0) & ~np.isnan(values), size - _PLACES, size) | places
        self._values[places] = values
        self._tags[places] = np.copysign(size.view(np.float64), values + 0.0).view(np.int64)
        return places


def _are_places(operand: Any) -> bool:
    return isinstance(operand, np.ndarray) and operand.dtype.kind == "i"


def _run_of(places: Ints) -> Ints | slice:
    """A single place is read without being copied."""
    return slice(places[0], places[0] + 1) if len(places) == 1 else places
