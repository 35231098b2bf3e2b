"""Short names that tell several strategies of one diagram apart."""

import re
from collections import Counter
from collections.abc import Sequence

from engine.analysis.rule_sentences import BY_BELIEF, UNSAID, capitalised, strategy_sentence
from engine.analysis.rules import yes_index
from engine.analysis.sketches import Sketch
from engine.lift.solution import Solution
from engine.model.diagram import Diagram
from engine.model.node import Node
from engine.wording import percent

_LONGEST_NAME = 40


def strategy_names(
    diagram: Diagram, solutions: Sequence[Solution | Sketch]
) -> list[tuple[str, str]]:
    """A name and a description for each. A numbered strategy alone has a description."""
    sentences = [
        _sentence(diagram, each) if isinstance(each, Solution) else "" for each in solutions
    ]
    uses = Counter(sentences)
    return [
        (sentence, "")
        if uses[sentence] == 1 and len(sentence) <= _LONGEST_NAME and not is_vague(sentence)
        else (
            f"Strategy {place}",
            sentence if uses[sentence] == 1 and not is_vague(sentence) else _usage(diagram, solved),
        )
        for place, (sentence, solved) in enumerate(zip(sentences, solutions, strict=True), 1)
    ]


def _sentence(diagram: Diagram, solution: Solution) -> str:
    """Options that are words, and belong to one decision only, stand for themselves."""
    sentence = strategy_sentence(diagram, solution)
    uses = Counter(option for name in diagram.decisions for option in diagram[name].states)
    for node in map(diagram.__getitem__, diagram.decisions):
        if _stand_alone(node, uses):
            sentence = re.sub(rf"(^|(?<=[,;] )|(?<=then )){re.escape(node.label)} = ", "", sentence)
    return capitalised(diagram, sentence)


def option_names(diagram: Diagram, decision: Node) -> list[str] | None:
    """Of the strategies of a diagram with just this decision, where they need no solving."""
    if yes_index(decision.states) is not None:
        return None
    before = "" if _stand_alone(decision, Counter(decision.states)) else f"{decision.label} = "
    return [capitalised(diagram, before + option) for option in decision.states]


def _stand_alone(node: Node, uses: Counter[str]) -> bool:
    are_words = all(uses[o] == 1 and o[:1].isalpha() and len(o) > 2 for o in node.states)
    return are_words and yes_index(node.states) is None


def is_vague(sentence: str) -> bool:
    is_unsaid = not sentence or sentence.lower().startswith(UNSAID)
    is_unsaid |= BY_BELIEF[1:] in sentence or "policy graph" in sentence
    return is_unsaid or "depends on what is seen" in sentence or "has the rest" in sentence


def _usage(diagram: Diagram, solution: Solution | Sketch) -> str:
    """How often each option is taken, as in "Test A (100%); Therapy: drug (12%), none (88%)"."""
    parts = []
    for node in (diagram[name] for name in diagram.decisions if name in solution.marginals):
        shares = solution.marginals[node.name]
        if node.repeats and isinstance(solution, Solution) and solution.trace:
            shares = solution.trace.marginals[node.name][node.starts :].mean(0)  # of the periods
        chances = dict(zip(node.states, shares.tolist(), strict=False))
        if (yes := yes_index(node.states)) is None:
            taken = ", ".join(f"{option} ({percent(p)})" for option, p in chances.items() if p)
            parts.append(taken and f"{node.label}: {taken}")
        elif chance := chances[node.states[yes]]:
            parts.append(f"{node.label.rstrip('? ')} ({percent(chance)})")
    return "; ".join(filter(None, parts)) or "No to every decision"
