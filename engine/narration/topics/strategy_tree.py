"""The top of the decision tree."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from engine.analysis.branch import Branch, Grown, walk
from engine.analysis.strategy_tree import StrategyTree
from engine.analysis.variants import OnProgress
from engine.deadline import Deadline
from engine.narration.blocks import Finding, Tree, paragraph
from engine.narration.case import Case
from engine.narration.tree import telling
from engine.narration.tree.twigs import trunk, twigs
from engine.options import Options
from engine.solvers.monitor import Monitor

TITLE = "Decision tree"

_FOLLOWED = 30  # branches of the strategy
_IN_ALL = 40  # up to which more is opened, once the rejected options are there


class Top(NamedTuple):
    tree: StrategyTree
    grown: Grown

    @property
    def followed(self) -> list[Branch]:
        return [branch for branch in walk(self.grown) if branch.followed]


def compute(case: Case, monitor: Monitor, on_progress: OnProgress, **options: Any) -> Top | None:
    if not (case.solution.policies and case.solution.utilities):
        return None
    tree = StrategyTree(case.diagram, case.solution, **options)
    deadline = Deadline(limit := Options(**options).time_limit)
    grown = tree.grow(size=_FOLLOWED, monitor=monitor, on_progress=on_progress)
    if not grown:
        return None
    seconds = max(deadline.seconds_left, limit / 4)
    return Top(tree, tree.with_rejected(grown, _IN_ALL, time_limit=seconds, monitor=monitor))


def findings(case: Case, top: Top) -> Iterator[Finding]:
    branches = list(walk(top.grown))
    yield paragraph(telling.note(top.tree, branches))
    sheet = telling.sheet(top.tree, branches, indented=True).without_blank_columns()
    yield Tree(sheet, whole=True, trunk=trunk(top.tree.root), twigs=twigs(top.grown))


def as_json(case: Case, top: Top | None) -> dict[str, Any]:
    def record(each: Branch) -> dict[str, Any]:
        return {"path": list(map(list, each.steps.items())), "probability": each.probability} | {
            "value": None if each.unvalued else each.value,
            "exact": each.exact and not each.unvalued,
        }

    others = [
        record(each) | {"rejected": each.rejected, "partly_available": each.partly_available}
        for each in walk(top.grown if top else {})
        if not each.followed
    ]
    return {
        "strategy_tree": list(map(record, top.followed if top else ())),
        "rejected_branches": others,
        "rejected_rolled_back": top and top.tree.rolls_back,
    }
