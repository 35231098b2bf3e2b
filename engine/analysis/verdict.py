"""How far an answer can be trusted, in words."""

import math
from dataclasses import dataclass
from typing import Literal

from engine.analysis.cases import is_state
from engine.analysis.copies import policy_label
from engine.analysis.criteria import unpriced_note
from engine.analysis.gap import has_useful_bound
from engine.lift.solution import Approximation, Solution
from engine.model.diagram import Diagram
from engine.model.node import Kind
from engine.model.total import lacks_price, total_of
from engine.wording import listed, rounded_up, spoken


@dataclass(frozen=True, slots=True)
class Verdict:
    """How far an answer can be trusted."""

    level: Literal["proved", "bounded", "open"]
    text: str  # "Proved optimal"
    detail: str  # what that means, in a sentence or two


def guarantee(diagram: Diagram, solution: Solution) -> Verdict:
    held = _held(diagram)
    free = any(diagram[name].has_choice for name in diagram.decisions)
    if free and not diagram.of_kind(Kind.UTILITY):
        return Verdict("open", "Nothing to choose", "There is no utility, so no option is better.")
    if solution.approximation:
        return _on_a_grid(diagram, solution, solution.approximation, free)
    if not free:
        if solution.marginals_exact and not solution.standard_error:
            return Verdict("proved", "Exact", f"There is nothing to choose{held}.")
        detail = f"The numbers are estimates. There is nothing to choose{held}."
        return Verdict("open", "Approximate", detail)
    total = total_of(diagram)
    if solution.guarantee == "optimal" and total.minimised and lacks_price(diagram):
        return Verdict("proved", "Proved cheapest", f"No strategy{held} costs less.")
    if solution.guarantee == "optimal":
        return Verdict("proved", "Proved optimal", f"No strategy{held} does better.")
    local = "No one policy can be improved alone"
    if _holds_a_policy(diagram):
        local = "No change to one row of a policy does better"
    if solution.upper_bound is not None and has_useful_bound(diagram, solution):
        gap = spoken(rounded_up(solution.gap or 0, 3), total.units, 3)
        about = "about " if solution.standard_error else ""
        bound = total.text(rounded_up(solution.upper_bound, 7), 7)
        beats, side = ("costs less", "above") if total.minimised else ("is worth more", "below")
        detail = f"No strategy{held} {beats} than {bound}."
        if solution.guarantee == "local":
            detail += f" {local}."
        return Verdict("bounded", f"Best found: at most {about}{gap} {side} the optimum", detail)
    if solution.guarantee == "local":
        detail = f"{local}{held}, but changing several might help. No useful bound was proved."
        return Verdict("open", "Locally optimal", detail)
    detail = f"No useful bound was proved, and a better strategy may exist{held}."
    return Verdict("open", "Best found: no guarantee", detail)


def _on_a_grid(diagram: Diagram, solution: Solution, grid: Approximation, free: bool) -> Verdict:
    held = _held(diagram)
    if not free:
        detail = (
            f"The numbers are estimates for the continuous model. There is nothing to choose{held}."
        )
        return Verdict("bounded", "Approximate", detail)
    if grid.guarantee != "optimal" or _holds_a_policy(diagram):
        detail = f"The ± covers only the value of this strategy. A better one may exist{held}."
        return Verdict("open", "Best found: not proved best, even on the grid", detail)
    # Never less than the last digit of the value.
    error = max(solution.grid_error + 2 * solution.standard_error, own_error(solution))
    reach = spoken(rounded_up(error, 1), total_of(diagram).units)
    detail = f"The optimum{held} is estimated to lie within {reach} of this value."
    text = "Best on the finest grid" if grid.points else "Optimal, to numerical accuracy"
    return Verdict("bounded", text, detail)


def own_error(solution: Solution) -> float:
    """Of the value of a continuous model's strategy. Six digits are all that is shown."""
    grid = solution.approximation.value_error if solution.approximation else 0.0
    last = 10.0 ** (math.floor(math.log10(abs(solution.value))) - 5) if solution.value else 0.0
    return max(grid + 2 * solution.standard_error, last)


def _holds_a_policy(diagram: Diagram) -> bool:
    return any(node.same_policy and node.is_free for node in diagram.of_kind(Kind.DECISION))


def caveats(diagram: Diagram, solution: Solution) -> list[str]:
    """All else that a reader of the answer should know, a sentence each."""
    found = [note] if (note := unpriced_note(diagram)) else []
    if solution.certain_equivalent is not None:
        total = total_of(diagram)
        mean = (
            f"{'costs' if total.minimised else 'is worth'} {total.text(solution.expected_utility)}"
        )
        found.append(f"Without the risk attitude, this strategy {mean} on average.")
    if solution.approximation:
        if solution.ending == "stopped":
            found.append("Stopped early: this is the answer on the finest grid so far.")
        elif solution.ending == "time limit":
            found.append("A longer time limit may give a smaller error.")
        if solution.policies and solution.approximation.points:
            found.append("Thresholds, amounts, probabilities and margins are estimates too.")
    elif solution.guarantee != "optimal":
        if solution.ending == "stopped":
            found.append("Stopped early: this is the best strategy so far.")
        elif solution.ending == "time limit":
            found.append("The time limit ended the search.")
        elif not solution.converged:
            found.append("The method did not converge: this is the best strategy that it saw.")
    if solution.standard_error and not solution.approximation:
        found.append("The value is sampled; ± is one standard error.")
    if not solution.marginals_exact and not solution.approximation:
        found.append("Beliefs, probabilities and margins are approximate.")
    found += solution.notices
    if order := next((policy.order for policy in solution.policies.values() if policy.order), ()):
        found.append(
            f"The order is {listed([policy_label(diagram, name) for name in order], 'and then')}."
        )
    return found


def premise(diagram: Diagram) -> str:
    """What is taken as settled, as in "Solved given that Oil is wet, with Test fixed to no."."""
    findings = [
        f"{node.label} is {node.finding}"
        if is_state(node, node.finding)
        else f"{node.label} does not happen"
        for node in diagram.of_kind(Kind.CHANCE)
        if node.finding is not None
    ]
    findings += [
        f"there is uncertain evidence on {node.label}"
        for node in diagram
        if node.likelihood is not None and node.finding is None
    ]
    held = _held(diagram)
    if findings:
        return f"Solved given that {listed(findings, most=5)}{held and ','}{held}."
    return held and f"Solved{held}."


def _held(diagram: Diagram) -> str:
    """The decisions that the solver may not choose, to append: " with Test fixed to no"."""
    held = [
        f"the policy of {node.label} imposed"
        if node.finding is None
        else f"{node.label} fixed to {node.finding}{' where available' * node.has_choice}"
        for node in diagram.of_kind(Kind.DECISION)
        if not node.is_free
    ]
    held += [
        f"one policy for {node.label} in every period"
        for node in diagram.of_kind(Kind.DECISION)
        if node.same_policy and node.is_free
    ]
    return f" with {listed(held, most=3)}" if held else ""
