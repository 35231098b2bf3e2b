"""A model's plain tables for many draws at once.

The usual lowering runs once while a tape records. Its tables then hold constants and tags, and the
tape gives each tag's value in every draw. An ordinary lowering of one draw must agree with that.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import compress
from typing import NamedTuple

import numpy as np

from engine import expressions
from engine.arrays import Array, Bools, Floats, Ints
from engine.continuous.roles import Roles
from engine.copies import altered
from engine.errors import EngineError
from engine.expressions.calculator import new_tape, recording
from engine.expressions.tape import Tape
from engine.lowering.draws.sampling import Sampler
from engine.lowering.lowered import Lowered
from engine.lowering.numbering import as_solved, certain_states
from engine.lowering.unrolling.unrolled import Unrolled
from engine.model import formulas, graph
from engine.model.calculated import refreshed
from engine.model.continuity import is_continuous
from engine.model.definitions import NoisyMax
from engine.model.diagram import Diagram
from engine.model.node import Node
from engine.model.validation import SUM_TOLERANCE

Lower = Callable[[Diagram], tuple[Unrolled, Lowered]]
_ROUNDING = 1e-12


class Cells(NamedTuple):
    constants: Floats  # 0 where there is a place
    places: Ints  # on the tape, or 0


@dataclass(frozen=True, eq=False)
class Batch:
    """The numbers of some draws."""

    values: Floats  # [place, draw]
    rescaled: bool  # some columns of probabilities sum to only about 1

    def __len__(self) -> int:
        return int(self.values.shape[1])

    def table(self, cells: Cells, is_chance: bool = False) -> Floats:
        """With a last axis for the draw, of length 1 if nothing in it is uncertain."""
        if not (uncertain := cells.places > 0).any():
            table = cells.constants[..., None]
        else:
            table = self.values[cells.places]
            table[~uncertain] = cells.constants[~uncertain][:, None]
        return table / table.sum(-2, keepdims=True) if is_chance and self.rescaled else table


class Batched:
    """Nodes go by their numbers in ``network``, whose own tables are not to be used.

    A chance node's cells have all its states, even if it is observed.
    """

    def __init__(
        self, diagram: Diagram, sampler: Sampler, lower: Lower, keeps_errors: bool = False
    ) -> None:
        self._diagram, self._names, self._lower = _unweighted(diagram), sampler.names, lower
        tape = new_tape([diagram.parameter(name).value for name in sampler.names], keeps_errors)
        with recording(tape), np.errstate(all="ignore"):
            tagged = self._at(tape.inputs)
            self.unrolled, self.lowered = lower(tagged)
            tables, weights = _plain_tables(self.lowered)
            worth = [refreshed(each.weight or 0.0, tagged.assumptions) for each in diagram.criteria]
            for node in list(compress(weights, tape.places(list(weights.values())))):
                tables[node], weights[node] = tape.apply("*", (tables[node], weights[node])), 1.0
            self.network, self.weights = self.lowered.network, weights
            self.cells = _cells(tape, tables)
            noisy = [n.cells for n in self.lowered.diagram if isinstance(n.definition, NoisyMax)]
            chances = [tables[node] for node in tables if node not in weights]
            columns = _uncertain_columns(tape, noisy + chances)
            sums = [reduce(lambda a, b: tape.apply("+", (a, b)), each.T) for each in columns]
        self.catches_errors = tape.catches_errors
        self._tape, self._sums = tape, _places_in(tape, sums)
        self._chances = _places_in(tape, columns)
        self._amounts = _places_in(tape, [tables[node] for node in weights])
        self._prices = _cells(tape, {0: np.array(worth or [1.0])})[0]
        self._signs = np.array(
            [-1.0 if each.minimise else 1.0 for each in diagram.criteria] or [1.0]
        )
        tape.keep_only(
            np.concatenate([self._sums, self._chances, self._amounts, self._prices.places])
        )
        self.findings = {
            n: plain.state_index(plain.finding)
            for n in self.network.observed
            if (plain := self.lowered.plain[self.network.names[n]]).finding is not None
        }
        self.criteria = {node: self._criterion(node) for node in weights}

    @property
    def numbers(self) -> int:
        """That a draw takes."""
        return self._tape.count

    def batch(self, parameters: Floats) -> tuple[Batch, Bools]:
        """From [parameter, draw]; and which of the draws give some number that is not allowed."""
        values = self._tape.replay(parameters)
        chances, off = values[self._chances], np.abs(values[self._sums] - 1).max(0, initial=0)
        sound = (chances.min(0, initial=0) >= -_ROUNDING) & (off <= SUM_TOLERANCE)
        sound &= np.isfinite(values[self._amounts].sum(0))
        batch = Batch(values, bool(off.max() > _ROUNDING) or self._is_rounded)
        if self.network.multiplied:
            for node, weight in self.weights.items():
                table = weight * batch.table(self.cells[node])
                sound &= (table >= 0).reshape(-1, table.shape[-1]).all(0)
        return batch, ~(sound & (batch.table(self._prices) >= 0).all(0))

    def has_gaps(self, parameters: Floats) -> bool:
        """Whether one draw gives no chance to something that others may."""
        return not self._tape.replay(parameters[:, None])[self._chances].all()

    def prices(self, batch: Batch) -> Floats:
        """[criterion, draw]: what a unit of each adds to the total."""
        return np.asarray(self._signs[:, None] * batch.table(self._prices))

    def agrees_at(self, parameters: Floats) -> bool:
        """Whether an ordinary lowering gives the same tables for one draw."""
        lowered = self._lower(self._at(parameters))[1]
        (tables, weights), network = _plain_tables(lowered), lowered.network
        if (network.sizes, network.parents, network.tilt) != (
            self.network.sizes,
            self.network.parents,
            self.network.tilt,
        ):
            return False
        values = self._tape.replay(parameters[:, None])[:, 0]
        own = [
            self.weights.get(n, 1) * (c.constants + values[c.places]) for n, c in self.cells.items()
        ]
        given = [weights.get(node, 1) * table for node, table in tables.items()]
        first, second = (np.concatenate([[], *map(np.ravel, side)]) for side in (own, given))
        return bool(np.allclose(first, second, rtol=1e-11, atol=1e-14))

    @cached_property
    def _is_rounded(self) -> bool:
        distinct = {id(c): c for node, c in self.cells.items() if node not in self.weights}
        return any(
            (np.abs(c.constants.sum(-1) - 1) > _ROUNDING)[~c.places.any(-1)].any()
            for c in distinct.values()
        )

    def _at(self, parameters: Floats) -> Diagram:
        return formulas.set_parameters(
            self._diagram, dict(zip(self._names, parameters.tolist(), strict=True))
        )

    def _criterion(self, node: int) -> int:
        diagram = self._diagram
        origin = self.unrolled.origins[self.lowered.origin(self.network.names[node])].name
        own = diagram.criterion_of(origin)
        return 0 if own is None else diagram.criteria.index(own)


def batched(diagram: Diagram, sampler: Sampler, lower: Lower) -> Batched | None:
    """None if the draws could change more than the tables' numbers, or do so past the tape."""
    if "batched" not in diagram.memo:
        diagram.memo["batched"] = _batched(diagram, sampler, lower)
    found: Batched | None = diagram.memo["batched"]
    return found


def _batched(diagram: Diagram, sampler: Sampler, lower: Lower) -> Batched | None:
    trial = sampler.probes[1][:, -1]  # a distribution that fails is the first problem
    if _needs_refining(diagram) or diagram.free_order or _shapes_the_model(diagram, sampler):
        return None
    try:
        found = Batched(diagram, sampler, lower)
        if found.catches_errors:
            found = Batched(diagram, sampler, lower, keeps_errors=True)
        return found if not found.lowered.zero_columns and found.agrees_at(trial) else None
    except EngineError:
        return None


def _needs_refining(diagram: Diagram) -> bool:
    """Quantities that only the utilities need are integrated well enough at once."""
    if not is_continuous(diagram):
        return False
    if diagram.repeats:
        return True
    roles = Roles(diagram)
    return (
        bool(roles.scenarios)
        or any(each.part != "utility" for each in roles.consumers)
        or bool(roles.gridded)
    )


def _shapes_the_model(diagram: Diagram, sampler: Sampler) -> bool:
    """Whether a condition, or a calculation that has states once lowered, depends on the draws."""
    uses = {
        n.name: set(map(diagram.drawn, filter(diagram.__contains__, formulas.names_used(n))))
        for n in diagram
    }
    numbers = {n.name: uses[n.name] if not n.states else set() for n in diagram}
    direct = {n.name for n in diagram if not sampler.varying.keys().isdisjoint(_in_its_number(n))}
    moved = {*sampler.varying, *direct, *graph.reachable(direct, graph.turned(numbers))}
    for node in diagram:
        found = (r for t in (*node.conditions, node.revealed) for r in expressions.references(t))
        named = [each.name for each in found if each.state is None]
        if node.name in diagram.decision_order:
            named += [name for name in node.parents if not diagram[name].states]
        drawn = {diagram.drawn(name) if name in diagram else name for name in named}
        if (node.states or node.revealed) and not moved.isdisjoint(drawn):
            return True
        if node.name in moved and not node.states and (node.finding is not None or node.revealed):
            return True
    return False


def _in_its_number(node: Node) -> set[str]:
    """The names that the number which a node gives a formula depends on."""
    if node.states:
        return formulas.names_in_numbers(*node.state_values or ())
    return formulas.names_used(node)


def _unweighted(diagram: Diagram) -> Diagram:
    """Each utility then stays in its own units."""
    even = tuple(replace(each, weight=1.0, minimise=False) for each in diagram.criteria)
    return altered(diagram, criteria=even, memo={})


def _plain_tables(lowered: Lowered) -> tuple[dict[int, Floats], dict[int, float]]:
    """As in the network, but with no arithmetic done on them; and the utilities' weights."""
    nodes = [as_solved(lowered.plain[name], None) for name in lowered.network.names]
    certain, tables = certain_states(nodes), {}
    for number, node in enumerate(nodes):
        if (table := node.table) is not None:
            index = tuple(certain.get(name, slice(None)) for name in node.parents)
            tables[number] = (
                table if certain.keys().isdisjoint(node.parents) else table[(*index, ...)]
            )
    return tables, {number: float(n.weight) for number, n in enumerate(nodes) if not n.states}


def _cells(tape: Tape, tables: dict[int, Floats]) -> dict[int, Cells]:
    """Equal tables share theirs."""
    known: dict[object, Cells] = {}
    found = {}
    for node, table in tables.items():
        if (key := (table.shape, table.tobytes())) not in known:
            places = tape.places(table)
            known[key] = Cells(np.where(places > 0, 0.0, table), places)
        found[node] = known[key]
    return found


def _uncertain_columns(tape: Tape, tables: Sequence[Floats]) -> list[Floats]:
    """[column, state], for each number of states."""
    by_width: dict[int, dict[int, Floats]] = {}
    for table in tables:
        by_width.setdefault(table.shape[-1], {})[id(table)] = table.reshape(-1, table.shape[-1])
    stacks = (np.concatenate(list(each.values())) for each in by_width.values())
    return [columns[tape.places(columns).any(1)] for columns in stacks]


def _places_in(tape: Tape, tables: Sequence[Array]) -> Ints:
    places = tape.places(np.concatenate([np.zeros(0), *map(np.ravel, tables)]))
    return np.unique(places[places > 0])
