"""Where the value comes from: the parts that add up to the total."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from engine import expressions
from engine.errors import EngineError
from engine.expressions import Calculator, Reference
from engine.expressions.syntax import Call, Term
from engine.lift.solution import Solution
from engine.means import quantity_means
from engine.model.criteria import Criterion
from engine.model.diagram import Diagram
from engine.model.node import Kind, Node


class Part(NamedTuple):
    name: str
    weight: float  # its own, times those of the sums that it goes through
    value: float  # its expectation, with that weight
    share: float | None  # of the total or, where there are criteria, of its own criterion
    criterion: Criterion | None = None  # in whose units the value is


def utility_shares(diagram: Diagram, solution: Solution) -> dict[str, tuple[float, float | None]]:
    """Each utility node's weighted expectation and its share of the total, largest first.

    There is no share in a product, or in a total of 0. A cost has a negative share of a gain.
    """
    return {part.name: (part.value, part.share) for part in parts(diagram, solution)}


def parts(diagram: Diagram, solution: Solution, **options: Any) -> list[Part]:
    """Largest first within each criterion. A weighted sum of utilities gives way to those."""
    found = []
    for criterion in diagram.criteria or (None,):
        names = (name for name in solution.utilities if diagram.criterion_of(name) is criterion)
        own = _parts(diagram, solution, dict.fromkeys(names, 1.0), options)
        found += [part._replace(criterion=criterion) for part in own]
    return found


def _parts(
    diagram: Diagram, solution: Solution, factors: dict[str, float], options: Mapping[str, Any]
) -> list[Part]:
    means = solution.utilities
    if diagram.combination == "sum" and (opened := _opened(diagram, factors)) != factors:
        with suppress(EngineError):  # if stopped, or out of time, the sums stay whole
            inner = quantity_means(diagram, solution, **options)
            if inner.exact and solution.marginals_exact:  # estimates would not add up
                factors, means = opened, {**inner.values, **means}
    values = {name: factor * means[name] + 0.0 for name, factor in factors.items()}
    total, size = math.fsum(values.values()), math.fsum(map(abs, values.values()))
    shared = diagram.combination == "sum" and abs(total) > 1e-12 * size
    return [
        Part(name, factors[name] * diagram[name].weight, v, v / total + 0.0 if shared else None)
        for name, v in sorted(values.items(), key=lambda item: -abs(item[1]))
    ]


def _opened(diagram: Diagram, counted: Mapping[str, float]) -> dict[str, float]:
    """The factor by which each part counts, once every sum is replaced by its terms."""
    factors = dict(counted)
    for name in reversed(diagram.order):
        if name in factors and (terms := _terms(diagram, diagram[name])):
            factor = factors.pop(name) * diagram[name].weight
            for term, weight in terms.items():
                factors[term] = factors.get(term, 0.0) + factor * weight
    return factors


def _terms(diagram: Diagram, node: Node) -> dict[str, float] | None:
    """The weights, if its formula is nothing but a weighted sum with a utility behind it."""
    numbers = [name for name in node.parents if not diagram[name].states]
    if not (node.formula and numbers) or node.cell_formulas is not None or node.when:
        return None
    if all(diagram[name].kind is not Kind.UTILITY for name in diagram.ancestors(node.name)):
        return None
    expression = expressions.parse(node.formula)
    parameters = {each.name: float(each.value) for each in diagram.parameters}
    used = [each.name for each in expression.references]
    if not set(used) <= {*numbers, *parameters} or not _is_sum(expression.tree, numbers):
        return None

    def weight(term: str) -> float:
        inputs = [float(name == term) if name in numbers else parameters[name] for name in used]
        return float(Calculator()(expression, inputs))

    return {name: weight(name) for name in numbers if name in used}


def _is_sum(term: Term, names: list[str]) -> bool:
    """Whether it only adds up multiples of these names."""
    if not isinstance(term, Call):
        return isinstance(term, Reference) and term.name in names
    varying = [each for each in term.arguments if _uses(each, names)]
    if term.function in ("+", "-", "negate", "sum", "average"):
        return all(_is_sum(each, names) for each in term.arguments)
    scaled = term.function == "*" or (term.function == "/" and varying == [term.arguments[0]])
    return scaled and len(varying) == 1 and _is_sum(varying[0], names)


def _uses(term: Term, names: list[str]) -> bool:
    if isinstance(term, Call):
        return any(_uses(each, names) for each in term.arguments)
    return isinstance(term, Reference) and term.name in names
