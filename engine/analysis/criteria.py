"""A solution's criteria, each in its own units."""

from engine.lift.solution import Solution
from engine.model.diagram import Diagram
from engine.model.total import criteria_in_use, total_of
from engine.wording import about, listed, named, spoken

_ESTIMATE_DIGITS = 3  # an error is known only for the total


def weighted_utilities(diagram: Diagram, solution: Solution) -> dict[str, float]:
    """What each utility adds to the total."""
    if not diagram.criteria:
        return dict(solution.utilities)
    return {name: value * diagram.worth_of(name) for name, value in solution.utilities.items()}


def criterion_texts(diagram: Diagram, solution: Solution) -> list[tuple[str, str]]:
    """Each one's name and expectation; nothing if the total is the only one, and says the same."""
    used = criteria_in_use(diagram)
    if len(used) == 1 and used[0].weight == 1 and diagram.risk_tolerance is None:
        return []
    is_exact = solution.marginals_exact and not solution.approximation
    write = spoken if is_exact else _estimate
    return [
        (each.name, write(solution.criteria[each.name], each.units))
        for each in used
        if each.name in solution.criteria
    ]


def _estimate(value: float, units: str) -> str:
    return about(value, units, 0, _ESTIMATE_DIGITS)


def criteria_text(diagram: Diagram, solution: Solution) -> str:
    """As in "Cost £50,600, Effect 8.937 life years". A name that its units repeat is left out."""
    return ", ".join(named(name, text, " ") for name, text in criterion_texts(diagram, solution))


def unpriced_note(diagram: Diagram) -> str:
    names = [each.name for each in criteria_in_use(diagram) if each.weight is None]
    if not names:
        return ""
    it = "it counts" if len(names) == 1 else "they count"
    total = total_of(diagram).name.lower()
    return f"There is no price on {listed(names, most=4)}, so {it} for nothing in the {total}."
