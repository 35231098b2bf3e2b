"""What is written on each branch of a decision tree."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from engine.analysis.branch import Branch, Grown, Path
from engine.analysis.cases import is_state
from engine.analysis.rounding import noise
from engine.analysis.variants import error_of
from engine.model.node import NOT_APPLICABLE, Kind
from engine.model.total import total_of
from engine.wording import compared, earned, percent, spoken

NOT_VALUED = "not valued"

_DIGITS = 4


@dataclass(frozen=True, eq=False)
class Twig:
    """A branch, with the node at its end."""

    branch: Branch
    label: str  # the state or the option
    remark: str  # its chance, or what limits its value
    shape: Kind | None  # of the node; a utility at an end, and None where the tree cannot go on
    name: str  # of the node
    value: str
    chosen: bool = False  # it is the one option that is taken

    @property
    def path(self) -> Path:
        return self.branch.path


Twigs = Mapping[Path, Sequence[Twig]]  # by their parent's path


def trunk(root: Branch) -> Twig:
    return _twig(root, "", _value(root))


def twigs(grown: Grown) -> dict[Path, list[Twig]]:
    return {path: _fan(children) for path, children in grown.items() if children}


def is_choice(children: Sequence[Branch]) -> bool:
    """Whether one option is taken, where a rule that is not drawn might take several."""
    taken = sum(not child.rejected for child in children)
    return children[0].node.kind is Kind.DECISION and taken == 1


def does_not_happen(branch: Branch) -> bool:
    node, state = branch.node, branch.states[-1]
    return not is_state(node, state) or bool(node.when and state == NOT_APPLICABLE)


def shown_value(branch: Branch) -> float:
    """As a cost if that is all it holds, and without rounding error."""
    is_noise = abs(branch.value) <= noise(branch.diagram, branch.given)
    return total_of(branch.diagram).shown(0.0 if is_noise else branch.value)


def is_estimate(branch: Branch) -> bool:
    return not branch.exact or branch.given.approximation is not None


def _fan(children: Sequence[Branch]) -> list[Twig]:
    values = list(map(_value, children))
    if not is_choice(children):
        return [_twig(c, percent(c.chance), v) for c, v in zip(children, values, strict=True)]
    if len(set(values)) < len(values) and not any(c.unvalued or is_estimate(c) for c in children):
        units = total_of(children[0].diagram).units
        values = compared(list(map(shown_value, children)), units)  # or the choice looks like a tie
    taken = next(child for child in children if not child.rejected)
    return [
        _twig(child, _remark(child, taken), value, not child.rejected)
        for child, value in zip(children, values, strict=True)
    ]


def _remark(option: Branch, taken: Branch) -> str:
    if option is taken:
        return ""
    if option.partly_available:
        return "where available"
    if math.isclose(shown_value(option), shown_value(taken), rel_tol=1e-12):
        return "tie"
    return "" if option.sound else "best found"


def _value(branch: Branch) -> str:
    if branch.unvalued:
        return NOT_VALUED
    value, units = shown_value(branch), total_of(branch.diagram).units
    error = error_of(branch.given)
    return "≈ " * bool(error) + spoken(earned(value, error), units, _DIGITS)


def _twig(branch: Branch, remark: str, value: str, chosen: bool = False) -> Twig:
    label = ""
    if branch.path:
        label = "does not happen" if does_not_happen(branch) else branch.states[-1]
    if branch.next_node is None:
        shape = None if branch.unvalued or branch.partly_available else Kind.UTILITY
        return Twig(branch, label, remark, shape, "", value, chosen)
    node = branch.diagram[branch.next_node]
    return Twig(branch, label, remark, node.kind, node.label, value, chosen)
