"""What-ifs as a table."""

from collections.abc import Sequence

from engine.analysis import input_units, summary
from engine.analysis.cases import row_text
from engine.analysis.rule_sentences import UNSAID
from engine.analysis.what_if import Scenario, WhatIf
from engine.model.continuity import finding_range
from engine.model.diagram import Diagram
from engine.narration.advice import labels
from engine.narration.sheets import Number, ResultSheet, chance, checked_level, number


def scenarios(diagram: Diagram, cases: Sequence[Scenario]) -> ResultSheet:
    def value(answer: WhatIf) -> Number:
        return checked_level(diagram, answer.value, answer)

    def setting(case: Scenario) -> Number:
        amount = finding_range(case.state)[0]
        return number(amount, input_units.of_quantity(diagram[case.node]))

    def then(answer: WhatIf) -> str:
        if not answer.changed:
            return "the same strategy"
        sentence = summary.strategy_sentence(diagram, answer.solution)
        is_unsaid = sentence.startswith(UNSAID)
        return f"change the rule for {labels(diagram, answer.changed)}" if is_unsaid else sentence

    rows = [
        (
            row_text(diagram[case.node], case.state) if case.percent is None else setting(case),
            chance(case.probability) if case.percent is None else f"{case.percent}th",
            value(case.supposed),
            value(case.known),
            then(case.known),
        )
        for case in cases
    ]
    subject = f"{diagram[cases[0].node].label} {'would be' if cases[0].foreseen else 'is'}"
    often = "Chance" if cases[0].percent is None else "Percentile"
    return ResultSheet((subject, often, "Suppose it happens", "We now know it", "Then"), rows)
