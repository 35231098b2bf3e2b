"""All the analyses of one solved diagram, within one time limit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from engine.analysis.branch import Branch
from engine.analysis.criteria import unpriced_note
from engine.analysis.frontier import Frontier, chosen_pair
from engine.analysis.information import Information
from engine.analysis.inputs import Input
from engine.analysis.one_way import OneWay
from engine.analysis.over_time import OverTime
from engine.analysis.price import BreakEven, break_even
from engine.analysis.risk import Risk
from engine.analysis.sensitivity import Bar
from engine.analysis.variants import NO_TIME, STOPPED, OnProgress
from engine.analysis.what_if import Scenario
from engine.deadline import Deadline
from engine.errors import EngineError
from engine.lift.solution import Solution
from engine.model.diagram import Diagram
from engine.model.total import lacks_price
from engine.narration import advice, registry
from engine.narration import frontier as told
from engine.narration.blocks import Finding, Table, Text
from engine.narration.case import Case
from engine.narration.topic import topic_of
from engine.narration.uncertainty.request import Request
from engine.options import Options
from engine.order import OpenOrder, open_order
from engine.probabilistic.results import Uncertainty
from engine.solvers.monitor import Monitor

_NEED_NO_PRICE = "frontier", "uncertainty"


@dataclass(frozen=True, eq=False, kw_only=True)
class Study(Case):
    """A part is None, or empty, if it does not apply or was not computed; see ``omissions``."""

    original: Diagram  # with its titles as they were
    open_order: OpenOrder | None
    seconds: float
    time_limit: float

    @property
    def frontier(self) -> Frontier | None:
        return self.results.get("frontier")

    @property
    def over_time(self) -> OverTime | None:
        return self.results.get("over_time")

    @property
    def uncertainty(self) -> Uncertainty | None:
        return found.study if (found := self.results.get("uncertainty")) else None

    @property
    def risk(self) -> Risk | None:
        return self.results.get("risk")

    @property
    def break_even(self) -> BreakEven | None:
        return break_even(self.diagram, self.solution, self.risk) if self.risk else None

    @property
    def information(self) -> Information | None:
        return self.results.get("information")

    @property
    def tornado(self) -> Sequence[Bar]:
        return found.bars if (found := self.results.get("sensitivity")) else []

    @property
    def one_way(self) -> OneWay | None:
        return found.sweep if (found := self.results.get("sensitivity")) else None

    @property
    def scenarios(self) -> Sequence[Scenario]:
        return self.results.get("what_if") or []

    @property
    def branches(self) -> Sequence[Branch]:
        """The top of the strategy tree, each followed by those below it."""
        return top.followed if (top := self.results.get("strategy_tree")) else []

    @property
    def recommendation(self) -> str:
        diagram, found = self.diagram, self.frontier
        if lacks_price(diagram):
            return told.lead(diagram, found)
        best = advice.recommendation(diagram, self.solution, self.risk, self.information)
        if not found or told.limits(diagram, found) or any(s.description for s in found.strategies):
            return best  # the frontier then needs its own section to be understood
        return f"{best} {told.verdict(found)}"

    @cached_property
    def findings(self) -> list[Finding]:
        """A section for each analysis that has something to show."""
        found: list[Finding] = []
        for analysis in registry.offered(self.diagram):
            topic, result = topic_of(analysis), self.results.get(analysis.name)
            if result is not None and (own := list(topic.findings(self, result))):
                is_partial = lacks_price(self.diagram) and analysis.name not in _NEED_NO_PRICE
                note = unpriced_note(self.diagram) if is_partial else ""
                found += [Text(topic.TITLE, "section"), Text(note, "note"), *own]
        return [each for each in found if not isinstance(each, Text) or each.text]

    @property
    def findings_in_two(self) -> tuple[list[Finding], list[Finding]]:
        """Those that are the answer itself, as the frontier is without a price, and the rest."""
        found = self.findings
        if not (self.frontier and lacks_price(self.diagram)):
            return [], found
        starts = [i for i, f in enumerate(found) if isinstance(f, Text) and f.style == "section"]
        end = starts[1] if len(starts) > 1 else len(found)
        return found[:end], found[end:]

    @property
    def has_unproved(self) -> bool:
        """Whether anything is marked as not proved."""
        return any(advice.UNPROVED in text for text in _texts(self.findings))

    def as_json(self) -> dict[str, Any]:
        found = self.solution.as_json() | {
            "recommendation": self.recommendation,
            "open_order": self.open_order and self.open_order.as_json(),
        }
        for analysis in registry.offered(self.diagram):
            found |= topic_of(analysis).as_json(self, self.results.get(analysis.name))
        return found | {"omissions": list(self.omissions), "analysis_seconds": self.seconds}


def analyze(
    diagram: Diagram,
    solution: Solution,
    inputs: Sequence[Input] | None = None,
    *,
    cost: str | None = None,
    effect: str | None = None,
    draws: int = Request.draws,
    willingness_to_pay: float | None = None,
    evppi: Sequence[Sequence[str]] = (),
    baseline: tuple[Diagram, Solution] | None = None,
    monitor: Monitor | None = None,
    on_progress: OnProgress | None = None,
    **options: Any,
) -> Study:
    """Every analysis that applies, together in about ``time_limit``. Stop keeps what is done.

    ``cost`` and ``effect`` name the criteria of the frontier. The next three are for the
    probabilistic analysis: ``evppi`` lists groups of parameters to value, beside each one alone.
    ``baseline`` is an earlier version with its solution, to compare the answer with.
    """
    if cost or effect:
        chosen_pair(diagram, cost, effect)  # a wrong name is an error, not an omission
    groups = tuple((each,) if isinstance(each, str) else tuple(each) for each in evppi)
    request = Request(draws, willingness_to_pay, groups)
    request.check(diagram)
    case = Case(advice.told_apart(diagram), solution, inputs, (cost, effect), baseline)
    monitor = monitor or Monitor()
    limit = Options(**options).time_limit
    deadline, analyses = Deadline(limit, monitor), registry.offered(diagram)
    order = open_order(case.diagram, time_limit=min(1, limit / 10), monitor=monitor)

    def report(finished: int, done: float) -> None:
        if on_progress is not None:
            on_progress((finished + done) / len(analyses))

    for finished, analysis in enumerate(analyses):
        topic = topic_of(analysis)
        late = deadline.seconds_left < -limit / 10 and not analysis.even_if_late
        own = options | {"time_limit": analysis.share * max(deadline.seconds_left, limit / 20)}
        own |= {"request": request} if analysis.name == "uncertainty" else {}
        try:
            if deadline.stopped or late:
                raise EngineError(STOPPED if deadline.stopped else NO_TIME)
            case.results[analysis.name] = topic.compute(
                case, monitor=monitor, on_progress=partial(report, finished), **own
            )
        except EngineError as error:
            case.omissions.append(f"{topic.TITLE}: {error}")
    return Study(
        **vars(case), original=diagram, open_order=order, seconds=deadline.seconds, time_limit=limit
    )


def _texts(findings: list[Finding]) -> Iterator[str]:
    for finding in findings:
        if isinstance(finding, Text):
            yield finding.text
        elif isinstance(finding, Table):
            yield from (str(cell) for row in finding.sheet.rows for cell in row)
