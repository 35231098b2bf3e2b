"""The expectation of a utility, taken as deep inside its formulas as it can be.

The mean of a sum is the sum of the means, and likewise for a product of independent factors. Most
cash flows thus fall apart into integrals over one score each, which a lattice gets almost exactly.
What cannot be taken apart is a *piece*, and pieces that share scores are integrated together.
"""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import NamedTuple

from engine import expressions
from engine.continuous.estimates import REPLICATES
from engine.continuous.integrals import Integral, Setting
from engine.continuous.roles import Consumer, joined
from engine.continuous.world import Noise, World, leaves
from engine.expressions import FormulaError, Reference
from engine.expressions.calculator import recording, without_tags
from engine.expressions.sums import Sum, constant
from engine.expressions.syntax import Call, Draw, Term
from engine.model.continuity import inputs_of
from engine.model.node import Node

Noises = frozenset[Noise]
Mean = Callable[[World], Sum]  # given a world in which the nodes' numbers are their means
_LINEAR = ("+", "-", "negate", "sum", "average")
_LINEAR_BUT_FOR = {"if": slice(1), "npv": slice(1), "annuity": slice(2), "/": slice(1, 2)}


class _Piece(NamedTuple):
    inputs: list[str]
    noises: Noises
    calculate: Callable[[World], Sum]


class Expectation:
    """Making one costs little, and tells the ``work`` before any of it is done."""

    def __init__(self, setting: Setting, consumer: Consumer) -> None:
        self._setting, self._consumer, diagram = setting, consumer, setting.diagram
        self._steps = {node.name: node for node in (*consumer.steps, consumer.node)}
        self._inputs = {name: inputs_of(diagram, node) for name, node in self._steps.items()}
        self._noises: dict[str, Noises] = dict.fromkeys(consumer.sources, frozenset())
        for name, node in self._steps.items():
            self._noises[name] = self._behind(self._inputs[name]).union(setting.own_noises(node))
        self._rank = {name: place for place, name in enumerate(self._noises)}
        self._pieces: list[_Piece] = []
        self._found: dict[int, Sum] = {}  # the mean of each piece
        self._wanted = {consumer.node.name}
        self._means = {
            name: self._of_node(node)
            for name, node in reversed(self._steps.items())
            if name in self._wanted
        }
        with without_tags():  # a tape cannot follow an integral
            self._integrals = [(group, self._integral(group)) for group in self._groups()]
        for group, integral in self._integrals:
            self._found |= zip(group, integral.outlined_means(), strict=True)
        self.work = self._assembled()[1] + sum(integral.work for _, integral in self._integrals)

    @property
    def is_exact(self) -> bool:
        return all(integral.is_exact for _, integral in self._integrals)

    def replicates(self) -> list[Sum]:
        """The utility's terms, from each independent set of points."""
        with recording(None):
            means = [
                (group, integral.means(replicated=True)) for group, integral in self._integrals
            ]
        found = []
        for replicate in range(REPLICATES if any(len(sets) > 1 for _, sets in means) else 1):
            for group, sets in means:
                self._found |= zip(group, sets[replicate % len(sets)], strict=True)
            found.append(self._assembled()[0])
        return found

    def _assembled(self) -> tuple[Sum, int]:
        world = self._setting.world(self._consumer.sources, (), {})
        for name, mean in reversed(self._means.items()):
            if self._steps[name].states:
                world.states[name] = world.drawn(self._steps[name])
            else:
                world.numbers[name] = mean(world)
        terms = world.numbers[self._consumer.node.name]
        is_product = world.diagram.combination == "product"
        return [world.total(terms)] if is_product else terms, world.work

    def _behind(self, names: list[str]) -> Noises:
        return frozenset().union(*(self._noises[name] for name in names))

    def _of_node(self, node: Node) -> Mean:
        inputs, tested = (
            self._inputs[node.name],
            list(self._setting.diagram.tested.get(node.name, ())),
        )
        needs_only_means = not self._behind(tested) and self._has_linear_cells(node)
        if not self._noises[node.name] or needs_only_means:
            self._wanted.update(inputs)
            return lambda world: world.number(node)
        if self._behind(tested) or not node.formula or node.cell_formulas is not None:
            return self._piece(inputs, self._noises[node.name], lambda world: world.number(node))
        self._wanted.update(tested)
        defined = self._of_term(node, expressions.parse(node.formula).tree)
        return lambda world: world.number(node, defined(world))

    def _has_linear_cells(self, node: Node) -> bool:
        """Whether it is a table of utilities with cells such as ``-Cost`` or ``Sales / 2``."""
        if node.states or node.cell_formulas is None:
            return False
        if any(self._noises[name] and self._steps[name].states for name in self._inputs[node.name]):
            return False
        texts = filter(None, {node.formula, *node.cell_formulas.flat})
        try:
            return all(self._is_linear(node, expressions.parse(text).tree) for text in texts)
        except FormulaError:  # in a cell that cannot arise
            return False

    def _is_linear(self, node: Node, term: Term) -> bool:
        if isinstance(term, Reference) or not self._used_by(node, term)[1]:
            return True
        return (
            isinstance(term, Call)
            and self._is_linear_call(node, term)
            and all(self._is_linear(node, each) for each in term.arguments)
        )

    def _is_linear_call(self, node: Node, call: Call) -> bool:
        """In those of its arguments that are random."""
        random = [bool(self._used_by(node, each)[1]) for each in call.arguments]
        if call.function == "*":
            return sum(random) <= 1
        if call.function in _LINEAR_BUT_FOR:
            return not any(random[_LINEAR_BUT_FOR[call.function]])
        return call.function in _LINEAR

    def _of_term(self, node: Node, term: Term) -> Mean:
        inputs, noises = self._used_by(node, term)
        whole = partial(World.part, node=node, term=term)
        if not noises or (isinstance(term, Reference) and not self._steps[term.name].states):
            self._wanted.update(inputs)
            return whole
        if isinstance(term, Call) and term.function in ("*", "/"):
            groups = self._independent(node, list(_factors(term)))
            if len(groups) > 1:
                return _calling("*", [self._of_term(node, group) for group in groups])
        if isinstance(term, Call) and self._is_linear_call(node, term):
            return _calling(term.function, [self._of_term(node, each) for each in term.arguments])
        if isinstance(term, Call) and term.function == "normal":
            mean, deviation, draw = term.arguments
            if self._used_by(node, draw)[1] and not self._used_by(node, deviation)[1]:
                # At a score of 0 it is its mean, and still fails if the deviation is negative.
                given = self._of_term(node, mean), self._of_term(node, deviation)
                return _calling("normal", [*given, lambda _: [constant(0)]])
        return self._piece(inputs, noises, whole)

    def _independent(self, node: Node, factors: list[Term]) -> list[Term]:
        """Products of these factors, no two of which share a score."""
        noises = [self._used_by(node, factor)[1] for factor in factors]
        products = [[factor] for factor, own in zip(factors, noises, strict=True) if not own]
        products += [
            [
                factor
                for factor, own in zip(factors, noises, strict=True)
                if not own.isdisjoint(group)
            ]
            for group in joined([sorted(own) for own in noises])
        ]
        return [reduce(lambda a, b: Call("*", (a, b)), each) for each in products]

    def _used_by(self, node: Node, term: Term) -> tuple[list[str], Noises]:
        used = list(leaves(term))
        inputs = [t.name for t in used if isinstance(t, Reference) and t.name in node.parents]
        draws = (Noise(node.name, t.number) for t in used if isinstance(t, Draw))
        return inputs, self._behind(inputs).union(n for n in draws if n not in self._setting.scores)

    def _piece(self, inputs: list[str], noises: Noises, calculate: Callable[[World], Sum]) -> Mean:
        number = len(self._pieces)
        self._pieces.append(_Piece(inputs, noises, calculate))
        return lambda _: self._found[number]

    def _groups(self) -> Iterator[list[int]]:
        """Pieces of one score keep apart from those of several, so as to have a lattice."""
        for several in (False, True):
            own = {
                n: p.noises for n, p in enumerate(self._pieces) if (len(p.noises) > 1) == several
            }
            for group in joined([sorted(noises) for noises in own.values()]):
                yield [number for number, noises in own.items() if not noises.isdisjoint(group)]

    def _integral(self, group: list[int]) -> Integral:
        pieces, needed = [self._pieces[number] for number in group], set[str]()
        waiting = [name for piece in pieces for name in piece.inputs]
        while waiting:
            if (name := waiting.pop()) not in needed:
                needed.add(name)
                waiting += self._inputs.get(name, ())
        order = self._rank.__getitem__
        names = sorted(needed, key=order)
        noises = sorted(
            frozenset().union(*(p.noises for p in pieces)), key=lambda n: (order(n.node), n)
        )
        return Integral(
            self._setting,
            [name for name in names if name not in self._steps],
            [self._steps[name] for name in names if name in self._steps],
            noises,
            lambda world: [piece.calculate(world) for piece in pieces],
        )


def _calling(function: str, means: list[Mean]) -> Mean:
    def mean(world: World) -> Sum:
        summer, values = world.summer(), [each(world) for each in means]
        return (
            reduce(partial(summer.call, "*"), values)
            if function == "*"
            else summer.call(function, *values)
        )

    return mean


def _factors(term: Term) -> Iterator[Term]:
    if isinstance(term, Call) and term.function in ("*", "/"):
        first, second = term.arguments
        yield from _factors(first)
        yield from _factors(second) if term.function == "*" else [Call("reciprocal", (second,))]
    else:
        yield term
