"""What-ifs as a table."""

from collections.abc import Sequence

from engine.analysis import summary
from engine.analysis.cases import row_text
from engine.analysis.what_if import Scenario, WhatIf
from engine.model.diagram import Diagram
from engine.narration.sheets import Number, ResultSheet, chance, checked_level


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
