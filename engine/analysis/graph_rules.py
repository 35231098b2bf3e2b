"""A decision of a policy graph, summed up: the states and beliefs in which it takes each option."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.analysis.cases import Condition, conditions_text, period_name
from engine.analysis.copies import origin, seen_from
from engine.analysis.rule_set import Rule, RuleSet
from engine.analysis.scales import runs
from engine.analysis.situations import Situations
from engine.arrays import Floats
from engine.model.diagram import Diagram
from engine.model.policy_graph import BELIEF, Turn
from engine.wording import listed, percent

_MOST_RUNS = 4  # of states, that a rule lists


@dataclass(frozen=True, eq=False)
class Clue:
    """The one outcome of one node whose chance best tells which option some turns take."""

    nodes: tuple[str, ...]  # as drawn; several, if the model is drawn stage by stage
    outcome: str
    chances: dict[str, Floats]  # in each state, for the turns that have a belief about it

    @classmethod
    def of(cls, diagram: Diagram, turns: Sequence[Turn]) -> "Clue | None":
        found: dict[tuple[str, str], dict[str, tuple[str, Floats]]] = {}
        scores = Counter[tuple[str, str]]()
        for turn in turns:
            weights = turn.probabilities
            for name, beliefs in turn.beliefs.items():
                drawn = seen_from(diagram, name, turn.node)
                for outcome, chances in zip(turn.outcomes_of[name], beliefs.T, strict=True):
                    key = re.sub(r"\d+(?=\D*$)", "", drawn), outcome  # without its stage's number
                    found.setdefault(key, {}).setdefault(turn.node, (drawn, chances))
                    apart = chances - weights @ chances
                    sums = np.bincount(turn.choices, weights * apart)
                    masses = np.bincount(turn.choices, weights)
                    between = (sums[masses > 0] ** 2 / masses[masses > 0]).sum()
                    scores[key] += round(between + 1e-3 * weights @ apart**2, 12)
        if not found:
            return None
        key = max(reversed(found), key=scores.__getitem__)
        nodes = tuple(dict.fromkeys(drawn for drawn, _ in found[key].values()))
        return cls(nodes, key[1], {turn: chances for turn, (_, chances) in found[key].items()})

    def claim(self, diagram: Diagram) -> str:
        """As in "Machine is worn"."""
        first = conditions_text(diagram, [Condition(self.nodes[0], (self.outcome,))])
        if len(self.nodes) == 1:
            return first
        label = diagram[self.nodes[0]].label
        return first.replace(label, f"{label} (and so on to {diagram[self.nodes[-1]].label})", 1)


def graph_rules(diagram: Diagram, situations: Situations, turn: Turn) -> RuleSet:
    """For a policy over the states of its graph, or a table that follows that graph."""
    policy, is_known = situations.policy, situations.policy.probabilities is not None
    choices = policy.choices if BELIEF in policy.observed else turn.choices
    clue = Clue.of(diagram, [turn]) if is_known else None
    count = len(diagram[policy.decision].states)
    options, rules = [o for o in np.unique(choices).tolist() if o < count], []
    for option in options:
        states, rows = np.flatnonzero(choices == option), policy.choices == option
        when = _states_text(states.tolist()) if len(options) > 1 else ""
        if when and clue:
            chances = clue.chances[turn.node][states]
            span = " to ".join(dict.fromkeys(map(percent, (chances.min(), chances.max()))))
            when += f", with a chance of {span} that {clue.claim(diagram)}"
        share = float(situations.weights[rows].sum()) if is_known else None
        rules.append(Rule((), policy.options[option], share, None, when=when))
    is_forced = (turn.chances > 0)[:, :count] & (np.arange(count) != turn.choices[:, None])
    note = "Where that option is not available, the first that is available is taken."
    return RuleSet(
        policy.decision, tuple(rules), (BELIEF,) * (len(options) > 1), 0, 0, True, math.inf,
        sometimes_absent=bool(turn.chances[:, count:].any()), notes=(note,) * bool(is_forced.any()),
    )  # fmt: skip


def as_example(diagram: Diagram, copy: str, rule_set: RuleSet) -> RuleSet:
    """One period's rules, standing for those of a repeated decision."""
    when = f"{period_name(diagram)} {origin(diagram, copy)[1]}"
    note = f"These are the rules of {when}. The policy graph has those of every period."
    rules = tuple(replace(rule, when=rule.when or f"in {when}") for rule in rule_set.rules)
    return replace(rule_set, rules=rules, parents=(BELIEF,), notes=(*rule_set.notes, note))


def _states_text(states: list[int]) -> str:
    spans = runs([state + 1 for state in states])
    if len(spans) > _MOST_RUNS:
        return f"in {len(states)} states"
    parts = (f"{low}" if low == high else f"{low}–{high}" for low, high in spans)
    return f"in state{'s' * (len(states) > 1)} {listed(list(parts))}"
