"""Draws of the uncertain parameters.

They are scrambled Sobol points, in independent sets that take turns. Any run of draws is the same
whatever came before it, and the sets' differences give each figure's sampling error.
"""

import graphlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from engine import expressions
from engine.arrays import Floats
from engine.continuous.points import sobol_bits, to_scores
from engine.expressions import DISTRIBUTIONS, Calculator, FormulaError
from engine.expressions.calculator import apply
from engine.expressions.tape import Step
from engine.model import calculated, graph, parameters
from engine.model.diagram import Diagram
from engine.model.parameters import Parameter
from engine.model.problem import Problem, Unsolvable
from engine.wording import quoted_list

SETS = 16
_POWER = 12  # each set is shifted afresh after 2 to this power of draws
_CREDIBLE = 6.0  # score; what lies beyond has a chance under one in a billion


class Sampler:
    """Raises ``Unsolvable`` with the parameter at fault."""

    def __init__(self, diagram: Diagram) -> None:
        self._diagram = diagram
        self._formulas = {p.name: p.distribution or p.formula for p in diagram.parameters}
        self.names = [each.name for each in diagram.parameters if each.distribution]
        self.rows: dict[str, range] = {}  # of the scores, for each of those
        self.dimensions = 0
        for name in self.names:
            count = self._parsed(diagram.parameter(name)).draws
            self.rows[name] = range(self.dimensions, self.dimensions + count)
            self.dimensions += count
        needs = {n: set(expressions.names(f)) - {n} for n, f in self._formulas.items() if f}
        try:
            order = list(graphlib.TopologicalSorter(needs).static_order())
        except graphlib.CycleError as error:
            circle = list(reversed(error.args[1]))
            culprit = next(filter(self.rows.__contains__, circle), circle[0])
            raise _fault(culprit, parameters.circular_reference(circle)) from None
        self.varying: dict[str, None] = {}  # those, and the parameters that follow from them
        for name in order:
            if name in self.rows or not self.varying.keys().isdisjoint(needs.get(name, ())):
                self.varying[name] = None
        needed = {*self.names, *graph.reachable(self.names, {n: needs.get(n, ()) for n in order})}
        self._calculated = [name for name in self.varying if name in needed]
        self._mixed, self._mixing = self._correlating()

    @cached_property
    def probes(self) -> tuple[Floats, Floats]:
        """The scores and values of draws in which each score in turn goes to either extreme.

        An ordinary draw comes last.
        """
        extremes = np.kron(np.eye(self.dimensions), [-_CREDIBLE, _CREDIBLE])
        ordinary = np.random.default_rng(0).uniform(-1, 1, (self.dimensions, 1))
        scores = np.hstack([extremes, ordinary])
        return scores, self.values(scores)

    def scores(self, start: int, count: int, seed: int) -> Floats:
        """[dimension, draw]: independent standard normals."""
        place, turn = np.divmod(np.arange(start, start + count), SETS)
        block, point = np.divmod(place, 2**_POWER)
        shifts = [
            np.random.default_rng([seed, each]).integers(
                2**32, size=(self.dimensions, SETS), dtype=np.uint32
            )
            for each in range(block[0], block[-1] + 1)
        ]
        shift = np.concatenate(shifts, 1).take((block - block[0]) * SETS + turn, 1)
        return to_scores(sobol_bits(self.dimensions, _POWER).take(point, 1) ^ shift)

    @np.errstate(all="ignore")
    def values(self, scores: Floats) -> Floats:
        """[parameter, draw], in the order of ``names``."""
        mixed = np.einsum("ij,jk->ik", self._mixing, scores[self._mixed])
        rows = dict(enumerate(scores)) | dict(zip(self._mixed, mixed, strict=True))
        known, found = self._diagram.assumptions, dict[str, Floats]()
        for name in self._calculated:
            expression = expressions.parse(self._formulas[name])
            # Its own name stands for its value.
            inputs = [
                found[each.name] if each.name in found else calculated.assumption(known, each)
                for each in expression.references
            ]
            draws = [rows[row] for row in self.rows.get(name, ())]
            found[name] = Calculator()(expression, inputs, draws=draws)
            if name in self.rows and np.isnan(found[name]).any():
                Calculator(step=_complaining(name))(expression, inputs, draws=draws)
                raise _fault(name, calculated.no_value(expression))
        values = np.empty((len(self.names), scores.shape[1]))
        for row, name in enumerate(self.names):
            values[row] = found[name]
        return values

    def _parsed(self, parameter: Parameter) -> expressions.Expression:
        known = self._diagram.assumptions
        try:
            expression = expressions.parse(parameter.distribution)
            for reference in expression.references:
                if reference.name not in known:
                    raise FormulaError(
                        calculated.unknown_name(reference.name, {n: n for n in known})
                    )
                calculated.assumption(known, reference)
        except FormulaError as error:
            raise _fault(parameter.name, str(error)) from None
        return expression

    def _correlating(self) -> tuple[list[int], Floats]:
        """The rows of the correlated scores, and what mixes independent ones into them."""
        pairs = self._diagram.correlations
        names = list(dict.fromkeys(name for each in pairs for name in (each.first, each.second)))
        matrix = np.eye(len(names))
        for name in names:
            if len(self.rows.get(name, ())) != 1:
                raise _fault(name, "To be correlated with another, it must have just one.")
        for each in pairs:
            places = [names.index(each.first), names.index(each.second)]
            matrix[places, places[::-1]] = each.value
        sizes, directions = np.linalg.eigh(matrix)
        if len(names) and sizes[0] < -1e-6:
            among = [
                name for name, part in zip(names, directions[:, 0], strict=True) if abs(part) > 1e-6
            ]
            message = f"The correlations of {quoted_list(among, 6)} cannot all hold. Weaken some."
            raise Unsolvable([Problem(None, message, blocks_solving=False, parameter=among[0])])
        mixing = directions * np.sqrt(sizes.clip(0)) @ directions.T
        return [self.rows[name][0] for name in names], mixing


def _complaining(name: str) -> Step:
    def step(function: str, values: Sequence[Any]) -> Any:
        result = apply(function, values)
        if function in DISTRIBUTIONS and (failing := np.isnan(result)).any():
            first = [float(np.broadcast_to(v, failing.shape)[failing][0]) for v in values[:-1]]
            if complaint := DISTRIBUTIONS[function].complaint(*first):
                raise _fault(name, complaint)
        return result

    return step


def _fault(name: str, reason: str) -> Unsolvable:
    message = f"The distribution of the parameter “{name}” fails. {reason}"
    return Unsolvable([Problem(None, message, blocks_solving=False, parameter=name)])
