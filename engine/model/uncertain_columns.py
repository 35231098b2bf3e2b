"""Columns of probabilities that are Dirichlet, from counts.

Each count is a parameter with a gamma distribution, and each cell divides one by their total.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from engine import expressions
from engine.errors import ModelError
from engine.expressions import written
from engine.limits import MAX_FORMULA_LENGTH
from engine.model import cell_edits, formulas, parameter_edits, scenarios
from engine.model.definitions import Table
from engine.model.diagram import Diagram
from engine.model.fresh_names import FreshNames, names_in
from engine.model.node import Kind
from engine.model.parameters import Parameter

_COUNT = re.compile(r"gamma\(\s*(\d+\.?\d*(?:e[-+]?\d+)?)\s*,\s*1\s*\)")


class Dirichlet(NamedTuple):
    parameters: list[Parameter]  # the counts, then the sums of them
    cells: dict[str, str]  # a formula for each state that has a count


def set_counts(diagram: Diagram, name: str, counts: Mapping[int, Sequence[float]]) -> Diagram:
    """Make columns Dirichlet, from a count for each state in each of these situations.

    Situations are numbered as in ``cell_edits``, and ``name`` may be that of a first period.
    A count of 0 gives a plain 0. Former counts that nothing else uses hand on their names.
    """
    node = diagram[name]
    if node.kind is not Kind.CHANCE or type(node.definition) is not Table or node.deterministic:
        raise ModelError(f"“{node.label}” has no table of probabilities to take counts.")
    if not counts:
        return diagram
    width, axes = len(node.states), [diagram[parent] for parent in node.parents]
    for situation, column in counts.items():
        if not 0 <= situation < node.cells.size // width:
            raise ModelError(f"The table of “{node.label}” has no column {situation}.")
        if len(column) != width:
            raise ModelError(f"“{node.label}” needs {width} counts, one for each state.")
        if not (0 < sum(column) < math.inf and min(column) >= 0):
            raise ModelError("Counts must be numbers of 0 or more, and not all 0.")
    former = {situation: _column(diagram, name, situation) for situation in counts}
    cells = np.array(list(counts))[:, None] * width + np.arange(width)
    shares = np.array([np.divide(column, sum(column)) for column in counts.values()])
    diagram = cell_edits.set_cells(diagram, name, cells, shares)
    before = diagram.parameters
    diagram = _without_unused(diagram, [each for each in former.values() if each])
    names, groups = FreshNames(names_in(diagram)), FreshNames(p.group for p in diagram.parameters)
    added, texts = list[Parameter](), np.full(cells.shape, "", object)
    for row, (situation, column) in enumerate(counts.items()):
        positive = {state: n for state, n in zip(node.states, column, strict=True) if n}
        if len(positive) > 1:
            case = np.unravel_index(situation, node.cells.shape[:-1]) if axes else ()
            states = [a.outcomes[i] for a, i in zip(axes, case, strict=True) if a.states]
            old = former[situation] or Dirichlet([], {})
            named = zip(old.cells, old.parameters, strict=False)
            kept = {s: p.name for s, p in named if s in positive and p.name not in names.taken}
            title = marked(groups, column_title(name, states))
            new = dirichlet(title, positive, names, own_names=kept)
            added += new.parameters
            texts[row] = [new.cells.get(state, "") for state in node.states]
    diagram = _with_scenarios_mended(diagram.with_parameters([*diagram.parameters, *added]), before)
    return cell_edits.set_cells(diagram, name, cells, shares, texts)


def counts_of(diagram: Diagram, name: str, situation: int) -> list[float] | None:
    """Each state's count, or None if the column is not Dirichlet."""
    if (column := _column(diagram, name, situation)) is None:
        return None
    found = (_COUNT.fullmatch(each.distribution) for each in column.parameters)
    counts = {s: float(count[1]) for s, count in zip(column.cells, found, strict=False) if count}
    return [counts.get(state, 0.0) for state in diagram[name].states]


def column_title(node: str, case: Sequence[str]) -> str:
    """Such as “Health (drug, well)”."""
    return f"{node} ({', '.join(filter(None, case))})" if any(case) else node


def marked(names: FreshNames, name: str) -> str:
    """A second “Stage 1” is “Stage 1 no. 2”, since “Stage 2” would mean something else."""
    if name in names.taken:
        names.taken.add(name := f"{name} no.")
    return names.fresh(name)


def dirichlet(
    title: str,
    counts: Mapping[str, float],
    names: FreshNames,
    shares: Sequence[float] | None = None,
    own_names: Mapping[str, str] | None = None,
) -> Dirichlet:
    """From positive counts by state. Solve sees the ``shares``, if it is not to see the counts'."""
    values, whole = list(counts.values()), sum(counts.values())
    if shares and any(abs(v / whole - s) > 1e-15 for v, s in zip(values, shares, strict=True)):
        values = [share * whole for share in shares]
    wanted = {state: f"{title}: {state}" for state in counts} | dict(own_names or {})
    parameters = [
        Parameter(marked(names, name), value, distribution=f"gamma({count:.15g}, 1)", group=title)
        for name, count, value in zip(wanted.values(), counts.values(), values, strict=True)
    ]
    terms = [written(each.name) for each in parameters]
    parameters += _total(title, terms, names)
    cells = [f"{term} / {written(parameters[-1].name)}" for term in terms]
    return Dirichlet(parameters, dict(zip(counts, cells, strict=True)))


def _total(
    title: str, terms: list[str], names: FreshNames, label: str = "total"
) -> list[Parameter]:
    """It comes last, after any subtotals that keep its formula short enough."""
    subtotals = []
    if len(" + ".join(terms)) > MAX_FORMULA_LENGTH and len(terms) > 2:
        half = len(terms) // 2
        halves = [_total(title, part, names, "subtotal") for part in (terms[:half], terms[half:])]
        subtotals, terms = halves[0] + halves[1], [written(part[-1].name) for part in halves]
    return [*subtotals, Parameter(marked(names, f"{title}: {label}"), " + ".join(terms))]


def _column(diagram: Diagram, name: str, situation: int) -> Dirichlet | None:
    node = diagram[name]
    if not node.states or node.cell_formulas is None:
        return None
    texts = cell_edits.by_situation(node, node.cell_formulas)[situation]
    numbers = cell_edits.by_situation(node, node.cells)[situation]
    cells = {state: text for state, text in zip(node.states, texts, strict=True) if text}
    named = [expressions.names(text) for text in cells.values()]
    known = {each.name: each for each in diagram.parameters}
    are_pairs = all(len(pair) == 2 and set(pair) <= known.keys() for pair in named)
    if not (named and are_pairs) or numbers[texts == ""].any():
        return None
    counts, total = [pair[0] for pair in named], named[0][1]
    sums = [
        known.get(n) for n in sorted(formulas.assumptions_used(diagram, (), [total]) - {*counts})
    ]
    added = {each.name: expressions.names(each.formula) for each in sums if each and _adds(each)}
    is_dirichlet = (
        list(cells.values()) == [f"{written(count)} / {written(total)}" for count in counts]
        and len(added) == len(sums)
        and sorted(chain([total], *added.values())) == sorted([*counts, *added])
        and all(_COUNT.fullmatch(known[count].distribution) for count in counts)
    )
    return Dirichlet([known[n] for n in (*counts, *added)], cells) if is_dirichlet else None


def _adds(parameter: Parameter) -> bool:
    plain_sum = " + ".join(map(written, expressions.names(parameter.formula)))
    return bool(plain_sum) and parameter.formula == plain_sum and not parameter.distribution


def _without_unused(diagram: Diagram, columns: Sequence[Dirichlet]) -> Diagram:
    users, unused = parameter_edits.users(diagram), set[str]()
    for column in columns:
        own = {each.name for each in column.parameters}
        if all(own.issuperset(users.get(name, ())) for name in own):
            unused |= own
    return without_parameters(diagram, unused)


def _with_scenarios_mended(diagram: Diagram, before: Sequence[Parameter]) -> Diagram:
    """They forget the counts that are gone, as they would any parameter that is removed."""
    gone = {each.name: float(each.value) for each in before if each.name not in diagram.assumptions}
    if not (gone and diagram.scenarios):
        return diagram
    mended = scenarios.rewritten(diagram.scenarios, lambda found: gone.get(found.name, found))
    return replace(diagram, scenarios=mended)


def without_parameters(diagram: Diagram, unused: set[str]) -> Diagram:
    """And without their correlations. No formula may name them."""
    if not unused:
        return diagram
    pairs = tuple(c for c in diagram.correlations if unused.isdisjoint((c.first, c.second)))
    kept = tuple(each for each in diagram.parameters if each.name not in unused)
    return formulas.recalculate(replace(diagram, parameters=kept, correlations=pairs))
