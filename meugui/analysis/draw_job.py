"""The probabilistic analysis on the worker, handing over its results as they come."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

from engine import Cancelled, Diagram, EngineError, Monitor, Solution
from engine.analysis.frontier import Frontier, frontier
from engine.deadline import Deadline
from engine.narration.uncertainty import sentences
from engine.narration.uncertainty.request import PairNames, Request
from engine.narration.uncertainty.research import researched
from engine.narration.uncertainty.review import Review, is_numbered, numbered_like, reviewed
from engine.narration.uncertainty.views import View, views
from engine.probabilistic.results import Uncertainty
from engine.probabilistic.running import uncertainty

_DRAWING = 0.6  # of the progress bar
_PAUSE, _SHOWING = 0.3, 0.2  # seconds between results, and the most of the time that they take
_NUMBERING = 3.0  # seconds for the frontier; past this the page says that it numbers afresh


class Told(NamedTuple):
    review: Review
    views: list[View]
    lead: str
    cautions: str


@dataclass
class DrawJob:
    diagram: Diagram
    solution: Solution
    pair: PairNames
    request: Request
    options: dict[str, Any]  # the solver's
    seed: int  # of the draws
    review: Review | None = None  # once the drawing has ended; if given, its draws are used again
    latest: Told | None = None  # for the window to poll
    _due: float = 0.0
    _frontiers: list[Frontier | None] = field(default_factory=list)  # the one, once it is sought

    def __call__(self, monitor: Monitor, on_progress: Callable[[float], None]) -> Told:
        request, earlier = self.request, self.review

        def drawn(part: Uncertainty) -> None:
            on_progress(_DRAWING * part.draws / part.wanted)
            self._offer(lambda: _told(self._reviewed(part, monitor)))

        if earlier is None:
            diagram = request.priced(self.diagram, self.pair)
            options = {name: each for name, each in self.options.items() if name != "time_limit"}
            options["seed"] = self.seed
            study = uncertainty(diagram, request.draws, monitor=monitor, on_result=drawn, **options)
        else:
            study = earlier.study
        self._due = 0.0
        first = self._reviewed(study, monitor)
        first = replace(first, research=earlier.research if earlier else [])
        for found in researched(first, request.groups):
            self.review = found
            if monitor.stopped or not found.unvalued:
                break
            on_progress(_DRAWING + (1 - _DRAWING) * found.share_valued)
            self._offer(partial(_told, found))
        return _told(found)

    def _reviewed(self, study: Uncertainty, monitor: Monitor) -> Review:
        """With the strategies numbered as on the frontier's page, as the comparator is."""
        comparator = self.request.comparator
        if not any(map(is_numbered, study.strategies)):
            return reviewed(study, self.pair, comparator)
        review = reviewed(study, self.pair, None)
        if review.pair and not self._frontiers:
            self._frontiers.append(self._frontier(monitor))
        review = numbered_like(review, self._frontiers[0] if review.pair else None)
        if comparator is None:
            return review
        against = reviewed(review.study, self.pair, comparator)
        return replace(against, shares_numbers=review.shares_numbers)

    def _frontier(self, monitor: Monitor) -> Frontier | None:
        """None unless it was finished, for one that is cut short may be numbered otherwise."""
        deadline = Deadline(min(_NUMBERING, self.options["time_limit"]), monitor)
        watched = Monitor(beliefs=False, until=deadline)
        try:
            found = frontier(
                self.diagram, self.solution, *self.pair, monitor=watched, **self.options
            )
        except (Cancelled, EngineError):
            return None
        return None if watched.stopped else found

    def _offer(self, tell: Callable[[], Told]) -> None:
        if (began := time.perf_counter()) >= self._due:
            self.latest = tell()
            self._due = began + max(_PAUSE, (time.perf_counter() - began) / _SHOWING)


def _told(review: Review) -> Told:
    return Told(review, views(review), sentences.lead(review), sentences.cautions(review))
