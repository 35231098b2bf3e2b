"""Time limits and Stop, for a solve and for anything made of several.

    deadline = Deadline(10, monitor)         # ten seconds, or until the monitor is stopped
    stage = deadline.share(0.25)             # a quarter of what is left, with the same Stop
    solve(diagram, time_limit=stage.time_limit, monitor=Monitor(until=deadline))

Work polls ``expired`` or ``seconds_left``. A solve may overrun its own time limit to finish a first
strategy, but never its Stop, so ``until`` makes a deadline a hard one.
"""

import copy
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from engine.errors import Cancelled
from engine.jit.clock import now


class Stop:
    """A request to end early, made from any thread, or by the deadline ``until`` expiring."""

    def __init__(self, until: "Deadline | None" = None) -> None:
        self._stopped, self._until = False, until

    @property
    def stopped(self) -> bool:
        return self._stopped or (self._until is not None and self._until.expired)

    def stop(self) -> None:
        self._stopped = True

    def raise_if_stopped(self) -> None:
        if self.stopped:
            raise Cancelled


class Deadline:
    """A time limit in seconds, counted from now, that ``stop`` can bring forward."""

    def __init__(self, time_limit: float = math.inf, stop: Stop | None = None) -> None:
        self.time_limit = time_limit
        self.stop = stop or Stop()
        self._outer: Deadline | None = None
        self._started = now()
        self._held_at: float | None = None

    @property
    def seconds(self) -> float:
        """The time used so far."""
        held_at = self._held_at
        return self._now() - self._started if held_at is None else held_at

    @property
    def seconds_left(self) -> float:
        """Negative once overdue, and 0 after Stop."""
        return 0.0 if self.stopped else self.time_limit - self.seconds

    @property
    def stopped(self) -> bool:
        return self.stop.stopped

    @property
    def expired(self) -> bool:
        """Whether the time is up, or Stop was asked for."""
        return self.seconds_left <= 0

    @contextmanager
    def held(self) -> Iterator[None]:
        """Time stands still for the whole family of deadlines: while paused, or importing."""
        if self._outer is not None:
            with self._outer.held():
                yield
            return
        before, seconds = self._held_at, self.seconds
        self._held_at = seconds
        try:
            yield
        finally:
            self._started, self._held_at = self._now() - seconds, before

    def share(self, fraction: float, at_least: float = 0.0) -> Self:
        """A deadline for a stage: this fraction of the time left, or ``at_least`` seconds."""
        return self.nested(max(fraction * self.seconds_left, at_least))

    def nested(self, time_limit: float) -> Self:
        """A deadline this many seconds from now, which stops and is held with this one."""
        inner = copy.copy(self)
        inner.time_limit, inner._outer = time_limit, self
        inner._started, inner._held_at = self.seconds, None
        return inner

    def earlier(self, seconds: float) -> Self:
        """The same deadline brought forward, with the same time used so far."""
        inner = self.nested(self.time_limit - seconds)
        inner._started = 0.0
        return inner

    def _now(self) -> float:
        return now() if self._outer is None else self._outer.seconds
