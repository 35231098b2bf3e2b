"""A decision tree in sentences, and as a table."""

from collections.abc import Iterator, Sequence

from engine.analysis import summary
from engine.analysis.branch import Branch
from engine.analysis.recall import forgets_nothing
from engine.analysis.strategy_tree import StrategyTree
from engine.analysis.variants import error_of, is_sound
from engine.model.node import Kind
from engine.model.total import lacks_price, total_of
from engine.narration import sheets
from engine.narration.sheets import Cell, ResultSheet
from engine.narration.tree.twigs import NOT_VALUED, does_not_happen, is_estimate, shown_value
from engine.wording import in_full, percent, spoken


def note(tree: StrategyTree, branches: Sequence[Branch]) -> str:
    """What the numbers mean in this model."""
    return " ".join(filter(None, _sentences(tree, branches)))


def _sentences(tree: StrategyTree, branches: Sequence[Branch]) -> Iterator[str]:
    diagram, solution = tree.diagram, tree.solution
    name = summary.value_name(diagram)
    name = f"{name[0].lower()}{name[1:]}"
    average = "" if diagram.risk_tolerance is None else ", so it is not the mean of its branches"
    yield f"Each node shows the {name} of the whole path, past and future{average}."
    if any(branch.rejected for branch in branches):
        yield from _about_rejected(tree)
    if solution.plan is not None:
        yield "The order is the plan’s; other orders are not drawn."
    yield summary.premise(diagram)
    if solution.approximation:
        yield "Figures come from simulated paths, and an end averages over what is not drawn."
    elif any(map(is_estimate, branches)):
        yield "Figures are estimates, and a rare branch may be missing."
    if solution.policies and not is_sound(solution):
        yield "The strategy is not proved best."


def _about_rejected(tree: StrategyTree) -> Iterator[str]:
    diagram = tree.diagram
    alone = sum(1 + node.repeats for node in diagram if node.has_choice) == 1
    fate = "not taken while a price is missing" if lacks_price(diagram) else "rejected"
    if alone and tree.rolls_back:
        yield f"Grey options are {fate}."
    elif tree.rolls_back:
        yield f"Grey options are {fate}, and are valued with the best choices after them."
    else:
        yield "Grey options are not taken, and are valued with every other rule unchanged."
        if any(node.same_policy and node.is_free for node in diagram):
            yield "One may look better here, since the same rule must serve in every period."
        elif not forgets_nothing(diagram):
            yield "One may look better here, since a decision does not see all that is to its left."


def step(branch: Branch) -> str:
    """The last step of a branch: "Result is open" or "Drill: yes"."""
    node = branch.node
    if does_not_happen(branch):
        return f"{node.label} does not happen"
    return f"{node.label}{':' if node.kind is Kind.DECISION else ' is'} {branch.states[-1]}"


def description(branch: Branch) -> str:
    """All that is known of one branch, for a hover or a screen reader."""
    diagram = branch.diagram
    lines = [f"{step(branch)}{' (rejected)' * branch.rejected}"] if branch.path else []
    if branch.unvalued:
        return "\n".join([*lines, f"Not valued. {branch.unvalued}"])
    if branch.path and not _is_option(branch):
        lines.append(f"Chance: {percent(branch.chance)}")
    value = _with_its_error(branch) or in_full(shown_value(branch), total_of(diagram).units)
    where = ", taking it wherever it is available" * branch.partly_available
    lines.append(f"{summary.value_name(diagram)}{where}: {value}")
    if branch.probability < 1:
        supposing = "" if branch.followed else ", if these options were taken"
        lines.append(f"Reached {percent(branch.probability)} of the time{supposing}")
    if branch.next_node is not None:
        lines.append(f"Next: {diagram[branch.next_node].label}")
    return "\n".join(lines)


def sheet(tree: StrategyTree, branches: Sequence[Branch], indented: bool = False) -> ResultSheet:
    """A row for each branch. Its depth is shown by an indent, or else in a column."""
    parents, units = {branch.path[:-1] for branch in branches}, total_of(tree.diagram).units
    rows: list[Sequence[Cell]] = []
    for branch in branches:
        start: list[Cell] = [sheets.count(len(branch.path)), step(branch)]
        if indented:
            goes_on = branch.next_node is not None and branch.path not in parents
            start = [f"{sheets.indent(len(branch.path) - 1)}{step(branch)}{' …' * goes_on}"]
        value = sheets.written(None, NOT_VALUED, units)
        if not branch.unvalued:
            text = _with_its_error(branch) or spoken(shown_value(branch), units)
            value = sheets.written(shown_value(branch), text, units)
        chance = "" if _is_option(branch) else sheets.chance(branch.chance)
        reached = sheets.chance(branch.probability) if branch.followed else ""
        rows.append((*start, chance, reached, value, _remarks(branch)))
    headers = ("Depth", "Branch", "Chance", "Reached", summary.value_name(tree.diagram), "Note")
    return ResultSheet(headers[indented:], rows)


def _with_its_error(branch: Branch) -> str:
    """Empty if its value has none."""
    return summary.value_text(branch.diagram, branch.given) if error_of(branch.given) else ""


def _is_option(branch: Branch) -> bool:
    return branch.node.kind is Kind.DECISION and branch.chance == 1


def _remarks(branch: Branch) -> str:
    remarks = {
        "rejected": branch.rejected,
        "where available": branch.partly_available,
        "best found": not branch.sound,
        "estimated": not (branch.exact or branch.unvalued),
    }
    return ", ".join(remark for remark, applies in remarks.items() if applies)
