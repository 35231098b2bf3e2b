"""What the What If panel lets the user try: rows, each with a menu of choices."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from engine import Diagram, Kind, Node, Policy, Solution
from engine.analysis.cases import row_text
from engine.analysis.risk import open_decisions
from engine.analysis.situations import as_seen, possible_rows
from engine.analysis.strategies import is_gradual
from engine.analysis.what_if import available_options, edited
from engine.model.time import first_period
from engine.narration.sheets import Cell, ResultSheet, chance
from engine.wording import amount, earned

_FREE = "as is best"
_AMOUNTS = 11
_PERCENTS = (1, 10, 25, 50, 75, 90, 99)


class EvidenceTrial:
    """States for chance nodes, and options for decisions already taken. Edits ``findings``."""

    def __init__(self, diagram: Diagram, findings: dict[str, str], solution: Solution) -> None:
        self._solution = solution
        nodes = [*diagram.of_kind(Kind.CHANCE), *diagram.of_kind(Kind.DECISION)]
        self._nodes = [node for node in nodes if len(settable(node, solution)) > 1]
        self._findings = findings

    def sheet(self) -> ResultSheet:
        return ResultSheet(("Node", "State"), _Rows(len(self._nodes), self._row))

    def choices(self, row: int) -> list[str]:
        node = self._nodes[row]
        return [self._untouched(row), *(_text(node, s) for s in settable(node, self._solution))]

    def choose(self, row: int, choice: int) -> None:
        node = self._nodes[row]
        _set(self._findings, node, settable(node, self._solution), choice)

    def _row(self, row: int) -> list[Cell]:
        node = self._nodes[row]
        state = self._findings.get(node.name)
        text = f"● {_text(node, state)}" if state else self._untouched(row)
        at_first = node.repeats and node.kind is Kind.CHANCE
        return [first_period(node.label) if at_first else node.label, f"{text}  ▾"]

    def _untouched(self, row: int) -> str:
        node = self._nodes[row]
        if node.finding is not None:
            return f"{node.finding}, as in the model"
        return "unknown" if node.kind is Kind.CHANCE else "not yet taken"


class PolicyTrial:
    """An option for each situation in which one decision is taken. Edits ``policies``."""

    def __init__(self, diagram: Diagram, best: Policy, policies: dict[str, Policy]) -> None:
        self._diagram, self._best, self._policies = diagram, best, policies
        self._observed = [as_seen(diagram, best, name) for name in best.observed]
        self._own = policies.get(best.decision, best)
        self._available = available_options(diagram, best)
        self._shown: Sequence[int] = range(best.choices.size)
        if diagram.has_conditions:
            arise = possible_rows(diagram, best) & self._available.any(-1)
            self._shown = np.flatnonzero(arise).tolist()

    def sheet(self) -> ResultSheet:
        known = ["Arises"] * (self._best.probabilities is not None)
        headers = (*(node.label for node in self._observed), *known, "Option")
        return ResultSheet(headers, _Rows(len(self._shown), self._row))

    def choices(self, row: int) -> list[str]:
        return [self._best.options[option] for option in self._options(row)]

    def choose(self, row: int, choice: int) -> None:
        option = self._options(row)[choice]
        self._policies[self._best.decision] = edited(self._own, self._situation(row), option)

    def fix(self, option: int) -> None:
        """Wherever it is available; the other rows stay as in the best strategy."""
        self._policies[self._best.decision] = edited(
            self._best, self._available[..., option], option
        )

    def _options(self, row: int) -> list[int]:
        return np.flatnonzero(self._available[self._situation(row)]).tolist()

    def _situation(self, row: int) -> tuple[int, ...]:
        return tuple(map(int, np.unravel_index(self._shown[row], self._best.choices.shape)))

    def _row(self, row: int) -> list[Cell]:
        index, best = self._situation(row), self._best
        cells: list[Cell] = [
            row_text(self._diagram[node.name], node.states[state])
            for node, state in zip(self._observed, index, strict=True)
        ]
        if best.probabilities is not None:
            cells.append(chance(float(best.probabilities[index])))
        own, usual = (best.options[policy.choices[index]] for policy in (self._own, best))
        return [*cells, f"{own}  ▾" if own == usual else f"● {own}  ▾   (was {usual})"]


class OptionTrial:
    """Each decision held to one option or amount, as it must be in a plan. Edits ``policies``."""

    def __init__(self, diagram: Diagram, policies: dict[str, Any], solution: Solution) -> None:
        self._solution = solution
        self._nodes = [diagram[name] for name in open_decisions(diagram)]
        self._policies = policies

    def sheet(self) -> ResultSheet:
        return ResultSheet(("Decision", "Option"), _Rows(len(self._nodes), self._row))

    def choices(self, row: int) -> list[str]:
        return [
            _FREE,
            *(f"always {option}" for option in settable(self._nodes[row], self._solution)),
        ]

    def choose(self, row: int, choice: int) -> None:
        node = self._nodes[row]
        _set(self._policies, node, settable(node, self._solution), choice)

    def _row(self, row: int) -> list[Cell]:
        option = self._policies.get(self._nodes[row].name)
        text = f"● always {option}" if isinstance(option, str) else "● my policy"
        return [self._nodes[row].label, f"{text if option else _FREE}  ▾"]


def _set(chosen: dict[str, str], node: Node, offered: Sequence[str], choice: int) -> None:
    """A menu's first entry leaves the node alone, and the rest are its outcomes."""
    chosen.pop(node.name, None)
    if choice:
        chosen[node.name] = offered[choice - 1]


def _text(node: Node, state: str) -> str:
    return row_text(node, state) if node.states else state


def has_rows(diagram: Diagram, solution: Solution, decision: str) -> bool:
    """Whether its policy is a table that can be edited row by row, and not a curve or a plan."""
    policy = solution.policies.get(decision)
    if policy is None or solution.plan or is_gradual(policy):
        return False
    return not (diagram[decision].has_conditions and (diagram.repeats or solution.approximation))


def settable(node: Node, solution: Solution) -> tuple[str, ...]:
    """Evidence may be that a node does not happen, but a decision is fixed to an option.

    An amount is offered across its range, and a quantity at some of its percentiles.
    """
    spreads = solution.approximation.spreads if solution.approximation else {}
    if node.between:
        return tuple(amount(each) for each in np.linspace(*node.between, _AMOUNTS).tolist())
    if node.is_quantity and node.name in spreads and not node.repeats:
        spread = spreads[node.name]
        values = (earned(spread.percentile(each), spread.deviation / 30) for each in _PERCENTS)
        return tuple(dict.fromkeys(amount(value, digits=12) for value in values))
    return node.outcomes if node.kind is Kind.CHANCE else node.states


class _Rows(Sequence[Sequence[Cell]]):
    """Rows made on demand, since a policy may have millions."""

    def __init__(self, count: int, make: Callable[[int], list[Cell]]) -> None:
        self._indices, self._make = range(count), make

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: int | slice) -> Any:
        rows = self._indices[index]
        return self._make(rows) if isinstance(rows, int) else [self._make(row) for row in rows]
