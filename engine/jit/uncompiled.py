"""Running a kernel as plain Python, with the arithmetic that it has when compiled."""

import math
import time
from collections.abc import Callable
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np

# The usual module raises where compiled code gives an infinity or NaN.
_MATH = SimpleNamespace(
    **vars(math) | {name: getattr(np, name) for name in ("exp", "expm1", "log", "log1p", "sqrt")}
)


def twin(function: Callable[..., Any], kernel_type: type[Any]) -> Callable[..., Any]:
    """The function, calling the plain versions of the kernels that it names."""
    names = dict(function.__globals__, math=_MATH)
    for name in function.__code__.co_names:
        if isinstance(names.get(name), kernel_type):
            names[name] = names[name].plain
    return FunctionType(function.__code__, names, function.__name__, function.__defaults__)


def size(value: Any) -> float:
    if isinstance(value, np.void):  # a bare record comes only with a share of a large message
        return math.inf
    return sum(map(size, value)) if isinstance(value, tuple) else getattr(value, "size", 1)


def timed(function: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[Any, float]:
    started = time.thread_time()
    with np.errstate(all="ignore"):
        result = function(*map(_with_fields, arguments))
    return _as_python(result), time.thread_time() - started


def _as_python(result: Any) -> Any:
    """Compiled code returns Python's numbers and truths, not NumPy's."""
    if isinstance(result, tuple):
        return tuple(map(_as_python, result))
    return result.item() if isinstance(result, np.generic) else result


def _with_fields(value: Any) -> Any:
    """Compiled code reads a record's fields as attributes, which ``ctypes`` does quickly."""
    dtype = getattr(value, "dtype", None)
    if dtype is None or not dtype.names:
        return value
    structure = np.ctypeslib.as_ctypes_type(dtype)
    return (structure * value.size).from_buffer(value)
