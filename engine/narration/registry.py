"""The analyses on offer. The window, the command line and the report all read this list.

To add one, write a module in ``topics`` that follows ``Topic``, and give it a line in ``ANALYSES``.
The modules are only named here, so that the window can list its questions without loading them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter

from engine.analysis.recall import forgets_nothing
from engine.model.diagram import Diagram
from engine.model.node import Kind
from engine.model.total import has_trade_off


@dataclass(frozen=True)
class Analysis:
    name: str
    question: str  # that it answers, in the user's words
    module: str
    share: float = 0.5  # of the time that the analyses before it have left
    applies: Callable[[Diagram], bool] = lambda _: True  # else it is not offered
    even_if_late: bool = False  # it has something to show without any time
    needs: tuple[Kind, ...] = ()  # without a node of each kind, it has nothing to tell

    def is_asked_of(self, diagram: Diagram) -> bool:
        """Whether the window lists its question."""
        return self.applies(diagram) and all(diagram.of_kind(kind) for kind in self.needs)


def is_uncertain(diagram: Diagram) -> bool:
    """Whether there is something to draw, and a total for it to change."""
    return any(p.distribution for p in diagram.parameters) and bool(diagram.of_kind(Kind.UTILITY))


def is_team(diagram: Diagram) -> bool:
    """Whether some decision does not know all that an earlier one did."""
    return not forgets_nothing(diagram) and any(node.has_choice for node in diagram)


_TOPICS = "engine.narration.topics"
_VALUED = (Kind.UTILITY,)
_DECIDED = (*_VALUED, Kind.DECISION)

# fmt: off
ANALYSES = [
    Analysis("frontier", "Is it worth the cost?", f"{_TOPICS}.frontier", 0.8, has_trade_off),
    Analysis("over_time", "What happens over time?", f"{_TOPICS}.over_time", 0.3,
             attrgetter("repeats"), even_if_late=True),
    Analysis("uncertainty", "How sure are we?", f"{_TOPICS}.uncertainty", 0.6, is_uncertain),
    Analysis("risk", "How risky is it?", f"{_TOPICS}.risk", 0.3, even_if_late=True, needs=_VALUED),
    Analysis("team", "What is sharing worth?", f"{_TOPICS}.team", 0.4, is_team, needs=_VALUED),
    Analysis("scenarios", "How do scenarios compare?", f"{_TOPICS}.scenarios", 0.5,
             lambda diagram: bool(diagram.parameters or diagram.scenarios), needs=_VALUED),
    Analysis("information", "What is worth finding out?", f"{_TOPICS}.information", 0.75,
             even_if_late=True, needs=(*_DECIDED, Kind.CHANCE)),
    Analysis("sensitivity", "What matters most?", f"{_TOPICS}.sensitivity", 0.8, needs=_VALUED),
    Analysis("what_if", "What if?", f"{_TOPICS}.what_if", needs=_VALUED),
    Analysis("comparison", "What did my edit change?", f"{_TOPICS}.comparison", 0.5,
             even_if_late=True, needs=_VALUED),
    Analysis("strategy_tree", "How does it play out?", f"{_TOPICS}.strategy_tree", 1,
             needs=_DECIDED),
]
# fmt: on


def analysis_called(name: str) -> Analysis:
    return next(analysis for analysis in ANALYSES if analysis.name == name)


def offered(diagram: Diagram) -> list[Analysis]:
    return [analysis for analysis in ANALYSES if analysis.applies(diagram)]
