"""Calculating a formula over whole arrays. NaN marks the entries at which it fails."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.expressions.functions import FUNCTIONS, OPERATORS, Keyed
from engine.expressions.syntax import Call, Constant, Draw, Expression, Term
from engine.expressions.tape import Step, Tape
from engine.expressions.tokens import REMAINDER, REMAINDER_ALONE, FormulaError

NO_DRAWS_HERE = "A distribution belongs in the formula of a quantity. Add one, and name it here."
_APPLY = OPERATORS | {name: function.apply for name, function in FUNCTIONS.items()}
_tape: ContextVar[Tape | None] = ContextVar("tape", default=None)


def apply(function: str, values: Sequence[Any], overflow: bool = False) -> Any:
    """One step of a calculation. The caller silences NumPy's warnings."""
    if (tape := _tape.get()) is not None:
        return tape.apply(function, values)
    return _step(function, values, overflow)


@contextmanager
def recording(tape: Tape | None) -> Iterator[None]:
    """Meanwhile, each step that this thread calculates from the tape's inputs goes on the tape."""
    token = _tape.set(tape)
    try:
        yield
    finally:
        _tape.reset(token)


@contextmanager
def without_tags() -> Iterator[None]:
    """For steps whose results go where a tape cannot follow. Raises ``OffTape`` if it needs to."""
    tape = _tape.get() or new_tape(())
    tape.closed = True
    try:
        yield
    finally:
        tape.closed = False


def new_tape(inputs: Sequence[float], keeps_errors: bool = False) -> Tape:
    return Tape(_step, inputs, keeps_errors)


def is_recording() -> bool:
    return _tape.get() is not None


def _step(function: str, values: Sequence[Any], overflow: bool = False) -> Any:
    if function == REMAINDER:
        raise FormulaError(REMAINDER_ALONE)
    result = _APPLY[function](*values)
    if overflow or (isinstance(result, float) and not math.isinf(result)):
        return result
    infinite = np.isinf(result)
    return np.where(infinite, np.nan, result) if infinite.any() else result


class Calculator:
    """An overflow is an error, as in a spreadsheet, unless ``overflow`` lets it be infinite."""

    def __init__(self, overflow: bool = False, step: Step | None = None) -> None:
        self._step = step or partial(apply, overflow=overflow)

    def __call__(
        self,
        expression: Expression,
        inputs: Sequence[Floats | float | Keyed],
        constants: Floats | None = None,
        draws: Sequence[Floats] = (),
    ) -> Floats:
        """``inputs`` give the references in order; ``constants[i]`` replaces the i-th number.

        ``draws`` give the normal scores of its distributions.
        """
        numbers = constants if constants is not None and len(constants) else expression.constants
        known = dict(zip(expression.references, inputs, strict=True))

        def value(term: Term) -> Any:
            if isinstance(term, Call):
                return self._step(term.function, list(map(value, term.arguments)))
            if isinstance(term, Draw):
                if not draws:
                    raise FormulaError(NO_DRAWS_HERE)
                return draws[term.number]
            return numbers[term.place] if isinstance(term, Constant) else known[term]

        with np.errstate(all="ignore"):
            return np.asarray(value(expression.tree), dtype=np.float64)
