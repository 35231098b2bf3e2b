"""The one way in which the engine's kernels are compiled."""

import importlib
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba imports SciPy's linear algebra just to learn whether np.correlate may use it. No kernel
# calls that, and a discrete model would start a fifth of a second later.
if (_BLAS := "scipy.linalg.cython_blas") not in sys.modules:
    sys.modules[_BLAS] = None  # type: ignore[assignment]
    try:
        importlib.import_module("numba.np.arraymath")
    finally:
        del sys.modules[_BLAS]


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and run without the GIL."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # neither the install nor the user's cache folder is writable
        compiled.enable_caching()
    return cast(Function, compiled)


def inner(function: Function, **options: Any) -> Function:
    """A function that only kernels call. It compiles sooner, having no wrapper for Python."""
    options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
    return cast(Function, numba.njit(**options)(function))


def summing(function: Function) -> Function:
    """An inner function whose sums may be taken in any order, and so in vector instructions."""
    return inner(function, fastmath={"reassoc"})
