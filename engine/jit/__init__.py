"""The one way in which the engine's kernels are compiled, cached, or run just as they are written.

Numba takes a second to load, and a quarter of a minute to compile for the first time. A program
that calls ``start_uncompiled`` has small problems solved before then, by the same functions.
"""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, update_wrapper
from typing import Any, Literal, TypeVar, cast

from engine.jit import uncompiled
from engine.jit.clock import delays

Function = TypeVar("Function", bound=Callable[..., Any])
Loading = Literal["if needed", "from the cache", "now"]

# Of running uncompiled: a share of what loading the cache takes, and of what compiling does.
_BRIEF_SECONDS, _LONGEST_SECONDS = 0.15, 4.0
_spent = math.inf  # seconds, so far


class _Thread(threading.local):
    loading: Loading = "if needed"


_thread = _Thread()


class NotCached(Exception):
    """A kernel would have to be compiled."""


def start_uncompiled() -> None:
    """From now on, small calls of kernels that are not yet loaded run as plain Python."""
    global _spent
    _spent = 0.0


@contextmanager
def loading(how: Loading) -> Iterator[None]:
    """Meanwhile this thread runs nothing uncompiled. From the cache, it may raise ``NotCached``."""
    before, _thread.loading = _thread.loading, how
    try:
        yield
    finally:
        _thread.loading = before


class Kernel:
    def __init__(self, function: Callable[..., Any], small: int = 0, **options: Any) -> None:
        update_wrapper(self, function)
        self.function, self.options, self._small = function, options, small
        self.is_loaded = self._is_uncached = False

    def __call__(self, *arguments: Any) -> Any:
        if not self.is_loaded:
            with delays.counted():
                if self._can_wait(arguments):
                    return self._run_uncompiled(arguments)
                self._load(arguments, _thread.loading != "from the cache")
        return self._dispatcher(*arguments)

    @cached_property
    def plain(self) -> Callable[..., Any]:
        return uncompiled.twin(self.function, Kernel)

    @property
    def _numba_type_(self) -> Any:
        """By which another kernel can call this one."""
        return self._dispatcher._numba_type_

    @cached_property
    def _dispatcher(self) -> Any:
        from engine.jit import compiled

        return compiled.dispatcher(self.function, self.options, Kernel)

    def _can_wait(self, arguments: tuple[Any, ...]) -> bool:
        is_allowed = _thread.loading == "if needed" and _spent < _LONGEST_SECONDS
        if not is_allowed or uncompiled.size(arguments) > self._small:
            return False
        if _spent >= _BRIEF_SECONDS and not self._is_uncached:
            try:
                self._load(arguments, may_compile=False)
            except NotCached:
                self._is_uncached = True
        return not self.is_loaded

    def _run_uncompiled(self, arguments: tuple[Any, ...]) -> Any:
        global _spent
        result, seconds = uncompiled.timed(self.plain, arguments)
        _spent += seconds
        return result

    def _load(self, arguments: tuple[Any, ...], may_compile: bool) -> None:
        from engine.jit import compiled

        if not compiled.load(self._dispatcher, arguments, may_compile):
            raise NotCached
        self.is_loaded = True


def is_loaded(function: object) -> bool:
    """Whether a kernel now runs at full speed."""
    return not isinstance(function, Kernel) or function.is_loaded


def kernel(function: Function, small: int = 3_000) -> Function:
    """Compiled on first use, cached on disk, and run without the GIL.

    It is ``small`` enough to run uncompiled while its arguments hold at most that many numbers.
    """
    return cast(Function, Kernel(function, small, nogil=True))


def linear_kernel(function: Function) -> Function:
    """One whose work grows no faster than its arguments do, or that returns now and then."""
    return kernel(function, 400_000)


def inner(function: Function, **options: Any) -> Function:
    """A function that only kernels call. It compiles sooner, having no wrapper for Python."""
    options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, Kernel(function, **options))


def summing(function: Function) -> Function:
    """An inner function whose sums may be taken in any order, and so in vector instructions."""
    return inner(function, fastmath={"reassoc"})
