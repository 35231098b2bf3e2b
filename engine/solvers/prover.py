"""Running the bounds on a second thread, beside the search for strategies."""

import math
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from types import TracebackType

from engine.bounds.gap import OptimalityGap
from engine.bounds.tighten import best_cases, tighten
from engine.compiler.network import Network, Strategy
from engine.deadline import Stop
from engine.solvers.run import Run

_SMALL_DIAGRAM = 300  # nodes
_LEAD = 0.01  # seconds


class Prover:
    """The thread that lowers the bound, for as long as the ``with`` block lasts."""

    def __init__(self, run: Run, full: Network) -> None:
        self._run, self._full = run, full
        self.gap = OptimalityGap(full)
        self._deadline = run.clock.share(1)
        self._deadline.stop = Stop(until=run.clock)  # its own, for when the search has ended
        self.gap.offer_bound(best_cases(full))
        self._own: Strategy = {}
        self._thread = ThreadPoolExecutor(1, "meugui-bounds")
        self._work = Future[None]()
        limit = run.options.memory_limit
        # Room can buy a small diagram its exact solution, but barely moves a large one's bound.
        share = limit // (2 if len(full.names) <= _SMALL_DIAGRAM else 3)
        self.megabytes = max(1, min(share, limit - math.ceil(2 * run.plan.megabytes)))

    def __enter__(self) -> "Prover":
        self.follow(self._run)
        if self._deadline.expired:  # it would only hold up the first strategy
            self._work.set_result(None)
        else:
            limits = self._deadline, self.megabytes
            self._work = self._thread.submit(tighten, self._full, self.gap, *limits)
        return self

    def __exit__(self, kind: type | None, error: object, trace: TracebackType | None) -> None:
        self._run.on_report = None
        self._deadline.stop.stop()
        self._thread.shutdown()
        if kind is None:
            with suppress(MemoryError):  # the bound so far still holds
                self._work.result()

    def follow(self, run: Run) -> None:
        """From now on, this is the search that runs beside the bounds."""
        self._run.on_report = None
        self._run, run.on_report = run, self.exchange
        run.show_graph()

    def exchange(self) -> None:
        run = self._run
        if run.plan.is_tree and run.best is not None:
            self.offer(run.best_value)
        run.upper_bound = self.gap.upper_bound

    def offer(self, exact_value: float) -> None:
        self.gap.offer_strategy(self._own, exact_value)

    def proves(self, exact_value: float) -> bool:
        return self.gap.upper_bound <= exact_value + self.gap.tolerance

    def rival(self, value: float, standard_error: float) -> Strategy | None:
        """The strategy that an exact method found, if it beats one of this value."""
        gap = self.gap
        if standard_error:
            better = gap.closed or gap.value > value
        else:
            better = gap.value > value and not self.proves(value)
        return gap.strategy if better and gap.strategy is not self._own else None

    def lead(self) -> None:
        """Let the prover work alone for a moment: on a textbook diagram it needs no more."""
        wait([self._work], timeout=min(_LEAD, max(0, self._deadline.seconds_left / 10)))

    def wait(self) -> None:
        run = self._run
        while wait([self._work], timeout=0.03).not_done:
            run.report(run.best_value)
        if not self.gap.closed and self._deadline.expired:
            run.note_interruption()
