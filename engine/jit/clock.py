"""Time without the delays of starting up, so that these never count against a time limit."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class _Delays:
    def __init__(self) -> None:
        self._lock, self._open = threading.Lock(), 0
        self._state: tuple[float, float | None] = 0.0, None  # their total, and when time stopped

    def now(self) -> float:
        total, stopped = self._state
        return time.perf_counter() - total if stopped is None else stopped

    @contextmanager
    def counted(self) -> Iterator[None]:
        """Time stands still, on every thread."""
        with self._lock:
            self._open, self._state = self._open + 1, (self._state[0], self.now())
        try:
            yield
        finally:
            with self._lock:
                self._open -= 1
                if not self._open:
                    self._state = time.perf_counter() - self.now(), None


delays = _Delays()
now = delays.now
