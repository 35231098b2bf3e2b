"""Which decisions could see which nodes, and what the optimum gains in a diagram where they do."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from engine import expressions
from engine.analysis import reach
from engine.analysis.foresight import Unforeseeable, with_twin
from engine.analysis.variants import Checked, VariantSolver, is_proved, margin_of
from engine.compiler import relevance
from engine.errors import EngineError, ModelError, TooLarge
from engine.lift.solution import Solution
from engine.limits import MAX_INFORMATION_PAIRS
from engine.lowering import lower
from engine.model.continuity import finding_range, is_continuous
from engine.model.diagram import Diagram
from engine.model.edits import add_arc
from engine.model.node import NOT_APPLICABLE, Kind, Node
from engine.solvers.monitor import Monitor


@dataclass(frozen=True, slots=True)
class Worth(Checked):
    """What the optimum gains. Under a risk attitude it is a difference of certain equivalents."""

    value: float | None  # None when it was not computed
    proved: bool  # else it is the gain of the best strategy found over the base strategy
    reason: str = ""  # why there is no value, or why it is 0 without a solve
    foreseen: bool = False  # what is known is how the node would turn out, should it happen
    error: float | None = None  # in a continuous model; a gain within it is given as 0


_SEEN = Worth(None, True, "The decision sees it already.")
_SEEN_WHEN_SETTLED = Worth(None, True, "It is seen already, as soon as it is settled.")
_CAUSED = Worth(None, True, "It depends on this decision, so it cannot be seen first.")
_LATER = Worth(None, True, "It depends on a later decision, so it cannot be seen yet.")
_IN_PERIODS = Worth(None, True, "It belongs to periods that have yet to pass.")
_CERTAIN = Worth(0.0, True, "Its state is certain.")
_NO_CHOICE = Worth(0.0, True, "No choice is left that could use it.")


def lone_solver(
    diagram: Diagram, solution: Solution, monitor: Monitor | None, options: Mapping[str, Any]
) -> VariantSolver:
    """For one variant, which has all the time and, even if it is solved exactly, no more."""
    solver = VariantSolver(diagram, solution, 2, monitor, None, options, values_only=True)
    solver.expect(1)
    return solver


def worth_of(solver: VariantSolver, inform: Callable[[Diagram], Diagram], foreseen: bool) -> Worth:
    """Of the variant that ``inform`` makes, as one of the solver's steps."""
    diagram = solver.diagram
    try:
        if solver.halted:
            return Worth(None, False, solver.halted)
        solved = solver.solve(inform(diagram))
        gain, proved = solver.gain(solved), is_proved(solved, solver.base)
        if (margin := margin_of(solved, solver.base)) is not None and gain <= margin:
            gain = 0.0
        if gain < 0 and proved and diagram.has_conditions:
            return Worth(0.0, True, "Seeing it would only bring about a decision that does harm.")
        return Worth(max(0.0, gain), proved, "", foreseen, margin)
    except Unforeseeable as error:
        return Worth(None, True, str(error))
    except EngineError as error:
        return Worth(None, False, str(error))
    finally:
        solver.advance()


class Question(NamedTuple):
    """What if this decision saw this node?"""

    node: str
    decision: str | None  # None with a free order: every decision, as soon as the node is settled
    # Only for a node that has yet to happen: what is still to come by then, and what is known.
    later: frozenset[str] = frozenset()
    known: frozenset[str] = frozenset()
    tells: bool = True  # else it is worth nothing alone, though it may be with other nodes

    def asked(self, diagram: Diagram) -> Diagram:
        return self.showing(*self.settled(diagram))

    def settled(self, diagram: Diagram) -> tuple[Diagram, str]:
        """A diagram in which the outcome is settled in time, and the node that holds it."""
        if self.later:
            return with_twin(diagram, self.node, self.later, self.known)
        return diagram, self.node

    def showing(self, diagram: Diagram, name: str) -> Diagram:
        if self.decision is None:
            return diagram.with_nodes(diagram[name].updated(revealed=True))
        watcher = diagram[self.decision]
        if name not in watcher.parents:
            return add_arc(diagram, name, self.decision)
        return diagram.with_nodes(watcher.updated(seen_when={**watcher.seen_when, name: ""}))


Screened = tuple[str, str, Worth | Question]  # a node, a decision, and what the graph says of them


def screened(diagram: Diagram, monitor: Monitor) -> list[Screened]:
    """Each pair, with the answer that the graph gives or else the question to solve."""
    count = len(diagram.of_kind(Kind.CHANCE)) * len(diagram.decisions)
    if count > MAX_INFORMATION_PAIRS:
        raise TooLarge(
            f"The value of information would have {count:,} pairs of a chance node and a "
            f"decision; the limit is {MAX_INFORMATION_PAIRS:,}."
        )
    if diagram.free_order:
        return list(_screened_in_free_order(diagram))[::-1]
    return list(_screened_in_order(diagram, monitor))[::-1]


def is_seen(answer: Worth | Question) -> bool:
    return answer in (_SEEN, _SEEN_WHEN_SETTLED)


def check_pair(diagram: Diagram, node: str | None, decision: str | None) -> None:
    if node is not None and (diagram[node].kind is not Kind.CHANCE or not diagram.is_drawn(node)):
        raise ModelError(f"“{diagram[node].label}” is not a chance node, so it cannot be learnt.")
    if decision is not None and decision not in diagram.decisions:
        raise ModelError(f"“{diagram[decision].label}” is not a decision.")


def _screened_in_order(diagram: Diagram, monitor: Monitor) -> Iterator[Screened]:
    perfect, sight = diagram.recall == "perfect", _sight(diagram)
    uncertain = reach.left_to_chance(diagram) if is_continuous(diagram) or diagram.repeats else None
    chance_nodes = diagram.of_kind(Kind.CHANCE)[::-1]
    calculated = [diagram[name] for name in diagram.order if not diagram[name].states]
    # To see one of these may change what can be done or seen, whatever it tells.
    texts = [text for name in diagram.decisions for text in diagram[name].conditions]
    texts += [node.revealed for node in chance_nodes if node.revealed]
    tested = {name for text in texts for name in expressions.names(text)}
    # What this decision or a later one leads to: an arc from there would reorder the decisions.
    later: set[str] = set()
    telling: set[str] = set()  # what would tell this decision, or a later one, something new
    user = None  # the first free decision that would see the node
    for decision in reversed(diagram.decisions):
        monitor.raise_if_stopped()
        (known, told), caused = sight(decision), diagram.descendants(decision)
        unsettled = reach.unsettled_before(diagram, decision) if diagram.repeats else set()
        if not perfect:
            later, telling, user = set(), set(), None
        later |= {decision, *caused}
        if diagram[decision].has_choice:
            user = decision
            telling.update(told())
            # A calculation may tell something only if one of its inputs may.
            for each in calculated:
                if not telling.isdisjoint(diagram.predecessors[each.name]):
                    telling.add(each.name)
        pending = frozenset(later if diagram.has_conditions else ())
        for node in chance_nodes:
            answer: Worth | Question
            if node.name in known:
                answer = _SEEN
            elif node.name in unsettled:
                answer = _IN_PERIODS
            elif node.name in later and (node.repeats or not node.when):
                answer = _CAUSED if node.name in caused else _LATER
            elif _is_certain(node) or (uncertain is not None and node.name not in uncertain):
                answer = _CERTAIN
            elif user is None:
                answer = _NO_CHOICE
            elif node.name in later:
                answer = Question(node.name, decision, pending, known)
            else:
                tells = node.name in telling or node.name in tested
                answer = Question(node.name, user, tells=tells)
            yield node.name, decision, answer


_Sight = tuple[frozenset[str], Callable[[], Iterable[str]]]


def _sight(diagram: Diagram) -> Callable[[str], _Sight]:
    """For a decision: what it always knows, and a search for what could tell it more."""
    if is_continuous(diagram) or diagram.repeats:

        def as_drawn(decision: str) -> _Sight:
            known = reach.always_known(diagram, decision)
            return known, partial(reach.telling, diagram, diagram.known_at(decision))

        return as_drawn
    lowered = lower(diagram)
    network = relevance.reduced(lowered.network) if diagram.recall == "perfect" else lowered.network
    index = {name: position for position, name in enumerate(network.names)}

    def as_lowered(decision: str) -> _Sight:
        chooser = lowered.choosers.get(decision, decision)
        known = frozenset(lowered.plain.known_at(chooser))

        def told() -> Iterable[str]:
            found = relevance.telling(network, index[chooser], map(index.__getitem__, known))
            return (network.names[node] for node in found)

        return known, told

    return as_lowered


def _screened_in_free_order(diagram: Diagram) -> Iterator[Screened]:
    """Any decision can wait for a node, so all share one answer, except those that lead to it."""
    later = frozenset(diagram.descendants(*diagram.decisions)).union(diagram.decisions)
    seen = {name for name, (_, only_if) in lower(diagram).final_sights.items() if only_if is None}
    chooses = any(diagram[name].has_choice for name in diagram.decisions)
    for node in diagram.of_kind(Kind.CHANCE)[::-1]:
        answer: Worth | Question = Question(node.name, None)
        causes = diagram.ancestors(node.name)
        if node.when and node.name in later:
            answer, causes = Question(node.name, None, later, frozenset(seen - later)), set()
        elif node.name in seen:
            answer = _SEEN_WHEN_SETTLED
        if isinstance(answer, Question) and (_is_certain(node) or not chooses):
            answer = _CERTAIN if chooses else _NO_CHOICE
        for decision in reversed(diagram.decisions):
            yield node.name, decision, _CAUSED if decision in causes else answer


def _is_certain(node: Node) -> bool:
    if node.is_quantity and node.finding is not None:
        return not node.repeats and len(set(finding_range(node.finding))) == 1
    return (node.finding not in (None, NOT_APPLICABLE) and not node.repeats) or len(
        node.outcomes
    ) == 1
