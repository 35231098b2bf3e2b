"""A whole strategy in one sentence."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from engine.analysis.amount_laws import TRENDS
from engine.analysis.copies import decisions_of, origin
from engine.analysis.phraser import Phraser, set_off
from engine.analysis.plan_outline import Entry, plan_entries
from engine.analysis.rules import policy_rules
from engine.analysis.situations import may_happen
from engine.lift.solution import Solution
from engine.model.diagram import Diagram
from engine.model.node import Kind
from engine.wording import listed

NOTHING_TO_CHOOSE = "there is no utility, so nothing to choose"
BY_BELIEF = "decide by what is believed"
UNSAID = "a strategy for ", "a policy for "  # the starts of a sentence that only counts
_NONE_REACHED = "no decision comes up"
_THE_REST = "the rest depends on what is seen"

_MOST_DECISIONS = 4  # that one sentence can hold
_LONGEST_SENTENCE, _LONGEST_WITH_NUMBERS = 170, 220


def strategy_sentence(diagram: Diagram, solution: Solution) -> str:
    """As in "test, then drill unless diffuse". A strategy too long for that is only named."""
    count = len(decisions_of(diagram, solution))
    if not count:
        return "there is no decision to take"
    if not diagram.of_kind(Kind.UTILITY):
        return NOTHING_TO_CHOOSE
    word = _from_plan if solution.plan else _from_graph if solution.policy_graph else _from_rules
    has_numbers = solution.approximation or diagram.repeats
    longest = _LONGEST_WITH_NUMBERS if has_numbers else _LONGEST_SENTENCE
    for sentence in word(diagram, solution):
        if len(sentence) <= longest:
            return sentence or _NONE_REACHED
    return "a policy for one decision" if count == 1 else f"a strategy for {count:,} decisions"


def capitalised(diagram: Diagram, sentence: str) -> str:
    """A name such as "x3" is not a word, and keeps its case."""
    labels = filter(sentence.startswith, (diagram[name].label for name in diagram.decisions))
    if sentence.startswith(tuple(f"{label} {word}" for label in labels for word in ("=", *TRENDS))):
        return sentence
    return sentence[:1].upper() + sentence[1:]


def _from_rules(diagram: Diagram, solution: Solution) -> Iterator[str]:
    reached = [
        name for name in decisions_of(diagram, solution) if may_happen(diagram, solution, name)
    ]
    if len(reached) > _MOST_DECISIONS:
        return
    found = (policy_rules(diagram, solution, name, limit=3) for name in reached)
    rule_sets = [rule_set for rule_set in found if rule_set.rules]
    phraser, clauses = Phraser(diagram), [""]
    for rule_set in rule_sets:
        clauses.append(phraser.clause(rule_set, clauses[-1]))
    pause = ";" if any("," in clause for clause in clauses) else ","
    sentence = ""
    for rule_set, (previous, clause) in zip(rule_sets, pairwise(clauses), strict=True):
        if not previous:
            joiner = ""
        elif diagram.recall != "perfect" or clause.startswith("if "):
            joiner = "; "
        elif previous.startswith("if "):  # after which "then" would seem to share the condition
            joiner = "; " if rule_set.sometimes_absent else "; either way, "
        else:
            joiner = f"{pause} then "
        sentence += joiner + clause
    yield sentence


def _from_graph(diagram: Diagram, solution: Solution) -> Iterator[str]:
    """A first decision that is taken once, and blind, is said; the rest goes by the graph."""
    graph, first = solution.policy_graph, next(iter(solution.policies.values()))
    assert graph is not None
    if not diagram.repeats and not any(policy.parents for policy in solution.policies.values()):
        yield from _from_rules(diagram, solution)
    opening = ""
    is_once = diagram.is_drawn(first.decision) and not diagram[first.decision].has_conditions
    if is_once and not first.parents:
        opening = f"{Phraser(diagram).deed(diagram[first.decision], first.actions[0])}, then "
    turns = [turn for turn in graph.turns.values() if len(set(turn.choices.tolist())) > 1]
    believed = {origin(diagram, name)[0]: None for turn in turns for name in turn.beliefs}
    if 0 < len(believed) <= _MOST_DECISIONS:
        labels = listed([set_off(diagram[name].label) for name in believed])
        yield f"{opening}{BY_BELIEF} about {labels}"
    yield (
        f"{opening}{BY_BELIEF}, as the policy graph says"
        if turns
        else f"{opening}follow the policy graph"
    )


def _from_plan(diagram: Diagram, solution: Solution) -> Iterator[str]:
    """The first steps, and then ever fewer of them."""
    phraser, entries = Phraser(diagram), plan_entries(diagram, solution)

    def deeds(steps: Sequence[Entry]) -> list[str]:
        return [
            phraser.deed(diagram[step.decisions[0]], step.option)
            if len(step.decisions) == 1
            else f"decline {listed([set_off(diagram[name].label) for name in step.decisions])}"
            for step in steps
            if step.case is None
        ]

    def joined(first: list[str], *others: str) -> str:
        return "; ".join(filter(None, [", then ".join(first), *others]))

    opening = deeds(entries)
    cases = [(entry.case, deeds(entry.onward), entry.onward) for entry in entries if entry.case]
    if not cases:
        yield joined(opening)
    elif all(next_steps == cases[0][1] for _, next_steps, _ in cases):
        opening += cases[0][1]
    elif all(next_steps or not onward for _, next_steps, onward in cases):
        goes_on = any(len(next_steps) < len(onward) for _, next_steps, onward in cases)
        # Where room is short, tests that are declined go without saying.
        for briefly in (False, True):
            clauses = []
            for case, next_steps, onward in cases:
                done = deeds([step for step in onward if len(step.decisions) == 1])
                if said := done if briefly and done else next_steps:
                    clauses.append(f"if {phraser.case((case,))}, {joined(said)}")
            yield joined(opening, *clauses, _THE_REST if goes_on else "")
    for shown in range(len(opening), 0, -1):
        whole = shown == len(opening)
        yield joined(opening[:shown], _THE_REST if whole else "the plan has the rest")
    if cases and not opening:
        first = set_off(diagram[cases[0][0].node].label)
        yield f"what to do depends on what is seen, starting with {first}"
