"""What-ifs and the strategy tree as tables."""

from collections.abc import Iterable, Sequence

from engine.analysis import summary
from engine.analysis.branch import Branch
from engine.analysis.cases import is_state, row_text
from engine.analysis.what_if import Scenario, WhatIf
from engine.model.diagram import Diagram
from engine.model.node import NOT_APPLICABLE, Kind
from engine.model.total import total_of
from engine.narration.sheets import Number, ResultSheet, chance, checked_level, count, written


def scenarios(diagram: Diagram, cases: Sequence[Scenario]) -> ResultSheet:
    def value(answer: WhatIf) -> Number:
        return checked_level(diagram, answer.value, answer)

    rows = [
        (
            row_text(diagram[case.node], case.state) if case.percent is None else case.state,
            chance(case.probability) if case.percent is None else f"{case.percent}th",
            value(case.supposed),
            value(case.known),
            summary.strategy_sentence(diagram, case.known.solution)
            if case.known.changed
            else "the same strategy",
        )
        for case in cases
    ]
    subject = f"{diagram[cases[0].node].label} {'would be' if cases[0].foreseen else 'is'}"
    often = "Chance" if cases[0].percent is None else "Percentile"
    return ResultSheet((subject, often, "Suppose it happens", "We now know it", "Then"), rows)


def step(branch: Branch) -> str:
    """The last step of a branch: "Result is open" or "Drill: yes"."""
    node = branch.node
    if not is_state(node, branch.states[-1]) or (node.when and branch.states[-1] == NOT_APPLICABLE):
        return f"{node.label} does not happen"
    return f"{node.label}{':' if node.kind is Kind.DECISION else ' is'} {branch.states[-1]}"


def tree(diagram: Diagram, branches: Iterable[Branch]) -> ResultSheet:
    rows = [
        (
            count(len(branch.path)),
            step(branch),
            "" if branch.node.has_choice and branch.chance == 1 else chance(branch.chance),
            chance(branch.probability),
            written(
                total_of(diagram).shown(branch.value),
                summary.value_text(branch.diagram, branch.given),
                total_of(diagram).units,
            ),
            "" if branch.exact else "estimated",
        )
        for branch in branches
    ]
    return ResultSheet(
        ("Depth", "Branch", "Chance", "Reached", summary.value_name(diagram), ""), rows
    )
