"""Numba's side of a kernel: compiling it, and a cache that is neither stale nor fatal."""

import hashlib
import importlib
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import CodeType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache

# Numba imports SciPy's linear algebra just to learn whether np.correlate may use it. No kernel
# calls that, and a discrete model would start a fifth of a second later. Another thread, though,
# might be importing it for itself.
if (_BLAS := "scipy.linalg.cython_blas") not in sys.modules and threading.active_count() == 1:
    sys.modules[_BLAS] = None  # type: ignore[assignment]
    try:
        importlib.import_module("numba.np.arraymath")
    finally:
        del sys.modules[_BLAS]


class _Thread(threading.local):
    may_compile = True


_thread = _Thread()


class _Missing(Exception):
    pass


class _Cache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            found = super().load_overload(signature, context)
        except Exception:  # a damaged file can make unpickling raise anything
            found = None
            with suppress(OSError):
                self.flush()
        if found is None and not _thread.may_compile:
            raise _Missing
        return found

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # as on a full disk
            super().save_overload(signature, compiled)


def dispatcher(function: Callable[..., Any], options: dict[str, Any], kernel_type: type) -> Any:
    """Numba notices a change to the function's own file only, so its name says what else counts."""
    parts = (numba.__version__, *_ingredients(function, options, kernel_type))
    digest = hashlib.sha256(repr(parts).encode()).hexdigest()[:12]
    function.__qualname__ = f"{function.__name__}_{digest}"
    made = numba.njit(error_model="numpy", **options)(function)
    if options.get("nogil"):
        with suppress(RuntimeError):  # neither the install nor the user's cache folder is writable
            made._cache = _Cache(function)
    return made


def load(made: Any, arguments: tuple[Any, ...], may_compile: bool) -> bool:
    if not (may_compile or isinstance(made._cache, _Cache)):
        return False
    _thread.may_compile = may_compile
    try:
        made.compile(tuple(map(numba.typeof, arguments)))
    except _Missing:
        return False
    finally:
        _thread.may_compile = True
    return True


def _ingredients(function: Any, options: dict[str, Any], kernel_type: type) -> Iterator[object]:
    """All that is compiled into a function: its code, and the constants and kernels it names."""
    yield options
    names: list[str] = []
    codes = [function.__code__]
    for code in codes:
        codes += [each for each in code.co_consts if isinstance(each, CodeType)]
        names += code.co_names
        yield code.co_code, [each for each in code.co_consts if not isinstance(each, CodeType)]
    found = [(name, function.__globals__.get(name)) for name in names]
    for name, value in found:
        yield name
        if isinstance(value, kernel_type):
            yield from _ingredients(value.function, value.options, kernel_type)  # type: ignore[attr-defined]
        elif isinstance(value, ModuleType) and value.__name__.startswith("engine."):
            found += [(each, vars(value)[each]) for each in names if each in vars(value)]
        elif isinstance(value, int | float | str | tuple | np.generic | np.ndarray):
            yield value.tolist() if isinstance(value, np.ndarray) else value
        else:
            yield getattr(value, "_fields", None)
