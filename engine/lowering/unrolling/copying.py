"""Copying each phase's nodes for each of its periods."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import repeat

import numpy as np

from engine import expressions
from engine.arrays import Floats
from engine.copies import altered, altered_many
from engine.errors import TooLarge
from engine.expressions import Reference, written
from engine.expressions.calculator import apply
from engine.limits import MAX_NODES
from engine.lowering.unrolling.counters import Counted, with_counters
from engine.lowering.unrolling.memory import with_remembered_counts
from engine.lowering.unrolling.parts import Part
from engine.lowering.unrolling.phases import Phase, Phases
from engine.lowering.unrolling.unrolled import Made, Run, Unrolled, in_period
from engine.model import edits, formulas
from engine.model.builders import chance, quantity
from engine.model.definitions import Table
from engine.model.diagram import Diagram
from engine.model.node import LARGEST_WEIGHT, Node
from engine.model.problem import Problem, Unsolvable, named
from engine.model.time_checks import discount_factors

Column = list[Node | None]  # a copy for each period of a phase
_ONCE = {"repeats": False, "starts": 0, "period_weights": "", "same_policy": False}


def unrolled(diagram: Diagram, priced: bool, last: Unrolled | None) -> Unrolled:
    """Of a recalculated diagram that shows no problems. Raises ``Unsolvable`` or ``TooLarge``.

    If ``priced``, the criteria become the weights of their utilities.
    """
    assert diagram.time is not None
    copies = sum(node.repeats for node in diagram) * (diagram.time.periods + 1)
    if copies > MAX_NODES:
        raise TooLarge(
            f"Over all its periods the diagram has {copies:,} nodes; the limit is {MAX_NODES:,}. "
            "Use fewer periods."
        )
    copier = _Copier(with_counters(diagram), priced, last.made if last else {})
    criteria = () if priced else tuple(replace(each, discount=0.0) for each in diagram.criteria)
    plain = diagram.assembled(copier.nodes, criteria)
    if len(plain.order) < len(copier.nodes):
        message = "A node is named like the copy of another in some period. Rename it."
        raise Unsolvable([Problem(None, message)])
    if copier.has_formulas:
        plain = formulas.recalculate(plain)
    object.__setattr__(plain, "is_calculated", True)
    return Unrolled(diagram, plain, copier.runs, copier.made)


class _Copier:
    def __init__(self, counted: Counted, priced: bool, earlier: Made) -> None:
        diagram = self._diagram = counted.diagram
        self._phases, self._helpers = Phases(diagram, counted.caps), counted.helpers
        self._last, self._priced = self._phases.time.periods, priced
        self._names: dict[str, list[str]] = {}
        self._scales = {n.name: self._scale(n) for n in diagram if diagram.counts_in_total(n.name)}
        self.runs: list[Run] = []
        self._earlier = earlier
        self.made: Made = {}
        before: list[Node] = []
        after: list[Node] = []
        during: list[Node] = []
        for phase, kept in zip(self._phases.all, self._kept(), strict=True):
            columns: list[Column] = []
            for node in (each for each in phase.nodes.values() if each.name in kept):
                made = list(self._columns(phase, node))
                if node.repeats:
                    columns += made
                else:
                    place = after if node.name in self._phases.after else before
                    place += filter(None, (column[0] for column in made))
            during += [
                node for row in zip(*columns, strict=True) for node in row if node is not None
            ]
        self.has_formulas = any(
            formulas.has_formulas(node) and node.name not in phase.parts
            for phase in self._phases.all
            for node in phase.nodes.values()
        )
        self.nodes = [*before, *during, *after]
        if diagram.recall == "perfect" and self._phases.carried:
            counts = {name for each in self._phases.carried for name in self._named(each)}
            self.nodes = with_remembered_counts(self.nodes, counts, set(self._helper_names()))

    def _helper_names(self) -> Iterator[str]:
        return (name for helper in self._helpers for name in self._named(helper))

    @np.errstate(all="ignore")
    def _scale(self, node: Node) -> Floats:
        """What a utility's table is multiplied by in each period."""
        diagram = self._diagram
        scale = discount_factors(diagram, node.name)
        if node.repeats:
            scale = apply("*", (scale, self._phases.weights[node.name]))
        else:
            scale = scale[[-1 if node.name in self._phases.after else 0] * len(scale)]
        if diagram.combination == "product" and not np.isin(scale, (0, 1)).all():
            message = (
                "Multiplied utilities cannot be discounted, or have weights other than 0 and 1."
            )
            raise Unsolvable([Problem(node.name, f"{message} Change those of {named(node)}.")])
        if self._priced:
            scale = apply("*", (scale, diagram.worth_of(node.name)))
        if not (np.abs(scale) <= LARGEST_WEIGHT).all():
            message = f"Discounting makes {named(node)} too large. Bring the rate nearer to 0."
            raise Unsolvable([Problem(node.name, message)])
        return scale

    def _kept(self) -> list[set[str]]:
        """For each phase, all but the calculations that nothing needs as nodes."""
        found, once = [], set[str]()
        for phase in reversed(self._phases.all):
            kept = set(once)
            for node in reversed(phase.nodes.values()):
                needed = node.name in kept or node.finding or node.revealed
                if node.name in phase.folded and not needed:
                    continue
                kept.add(node.name)
                is_written = node.name not in phase.parts
                texts = (*(node.conditions if is_written or node.states else ()), node.revealed)
                used = [name for text in texts for name in expressions.names(text)]
                used += node.parents if is_written else ()
                kept.update(name for name in used if name not in phase.constants)
            once = {n for n in kept if self._diagram.is_drawn(n) and not self._diagram[n].repeats}
            found.append(kept)
        return found[::-1]

    def _named(self, name: str) -> list[str]:
        if name not in self._names:
            self._names[name] = [in_period(name, period) for period in range(self._last + 1)]
        return self._names[name]

    def _copies(self, name: str, periods: range) -> Sequence[str]:
        """What a name stands for in each of these periods. Empty if it does not exist yet."""
        diagram = self._diagram
        if not diagram[name].repeats:
            return [name] * len(periods)
        first = edits.period_of(diagram, name, periods.start)
        return (
            [] if first is None else self._named(diagram.drawn(name))[first : first + len(periods)]
        )

    def _columns(self, phase: Phase, node: Node) -> Iterator[Column]:
        """A node's copies, after any that they need."""
        periods = phase.periods if node.repeats else phase.periods[-1:]
        if node.name not in phase.parts:
            yield from self._written(phase, node, periods)
            return
        for place, part in enumerate(phase.parts[node.name]):
            name = f"{node.name} (term {place + 1})" if place else node.name
            yield from self._tabled(phase, node, name, part, periods)
        if node.name in phase.carried and node.finding is not None:
            own, name = self._named(node.name)[periods[0]], f"{node.name} (observed)"
            seen = quantity(name, written(own), [own], finding=node.finding)
            yield self._noted(node, [seen], periods)

    def _tabled(
        self, phase: Phase, node: Node, name: str, part: Part, periods: range
    ) -> Iterator[Column]:
        sources = [self._copies(parent, periods) for parent in part.parents]
        yield from self._twins(phase, node, part.parents, sources, periods)
        model = altered(node, definition=Table(part.cells), **_ONCE)
        if not node.states:  # its weight and its condition are in its table
            model = altered(model, when="", weight=1.0)
        if carried := phase.carried.get(node.name):
            model = altered(
                model, states=carried.states, state_values=carried.state_values, finding=None
            )
        changes: dict[str, Sequence[object]] = {
            "name": self._named(name)[periods.start : periods.stop]
        }
        if not node.repeats:
            changes["name"] = [name]
        elif node.title:
            changes["title"] = [in_period(node.title, period) for period in periods]
        changes["parents"] = list(zip(*sources, strict=True)) or [()] * len(periods)
        if node.name in self._scales:
            changes["weight"] = self._scales[node.name][periods.start : periods.stop].tolist()
            model = altered(model, criterion="") if self._priced else model
        made = self._copied(model, part, changes)
        if model.has_conditions:
            made = [
                formulas.rewrite_conditions(each, self._reading(phase, node, period))
                for each, period in zip(made, periods, strict=True)
            ]
        yield self._noted(node, made, periods)

    def _copied(self, model: Node, part: Part, changes: dict[str, Sequence[object]]) -> list[Node]:
        """Those of the last unrolling if they would be the same, so that an edit costs less."""
        key, recipe = changes["name"][0], (model, model.state_values, dict(changes))
        known = self._earlier.get(key)
        if known is None or known[0] != recipe:
            if part.by_period:
                tables = [part.cells[row, ...] for row in range(len(part.cells))]
                changes["definition"] = altered_many(model.definition, {"table": tables})
            known = recipe, altered_many(model, changes)
        self.made[key] = known
        return known[1]

    def _written(self, phase: Phase, node: Node, periods: range) -> Iterator[Column]:
        """Its formulas are kept, with the names and numbers of each period."""
        gone = {p for p in node.parents if p in phase.constants or not self._copies(p, periods)}
        model = edits.without_parents(node, gone).updated(**_ONCE)
        for axis, parent in enumerate(model.parents):
            if parent in phase.carried:
                count = len(phase.carried[parent].states)
                model = model.rearranged(lambda cells: cells.repeat(count, axis))  # noqa: B023
        sources = [self._copies(parent, periods) for parent in model.parents]
        if model.definition is not None:
            yield from self._twins(phase, node, model.parents, sources, periods)
        made, used = [], formulas.names_used(model)
        for period, row in zip(
            periods, zip(*sources, strict=True) if sources else repeat(()), strict=False
        ):
            parents = dict(zip(model.parents, row, strict=True))
            copy = formulas.rewrite_references(
                model, used, self._reading(phase, node, period, parents)
            )
            changes: dict[str, object] = {"parents": tuple(dict.fromkeys(row))}
            if copy.seen_when:
                changes["seen_when"] = _sights(copy, parents)
            if node.repeats:
                changes["name"] = self._named(node.name)[period]
                changes["title"] = node.title and in_period(node.title, period)
            if node.name in self._scales:
                scale = self._scales[node.name][period]
                changes["weight"] = float(apply("*", (node.weight, scale)))
            if self._priced:
                changes["criterion"] = ""
            made.append(altered(copy, **changes))
        yield self._noted(node, made, periods)

    def _twins(
        self,
        phase: Phase,
        node: Node,
        parents: Sequence[str],
        sources: list[Sequence[str]],
        periods: range,
    ) -> Iterator[Column]:
        """Where two arcs reach back to one first period, the second comes from a copy of it."""
        for place, (parent, names) in enumerate(zip(parents, sources, strict=True)):
            if any(names[0] == others[0] for others in sources[:place]):
                source = phase.carried.get(parent) or self._diagram[parent]
                name = in_period(f"{parent} for {node.name}", periods[0])
                sources[place] = [name]
                if not any(name in run.names for run in self.runs):
                    yield self._noted(node, [_twin(name, source, names[0])], periods)

    def _reading(
        self, phase: Phase, node: Node, period: int, parents: dict[str, str] | None = None
    ) -> formulas.Change:
        now = range(period, period + 1)

        def read(found: Reference) -> Reference | float:
            name = found.name
            if name in phase.constants and (node.repeats or name in self._diagram):
                return float(phase.constants[name][period - phase.periods.start])
            if parents and name in parents:
                return found._replace(name=parents[name])
            if name in self._diagram and (copies := self._copies(name, now)):
                return found._replace(name=copies[0])
            return found

        return read

    def _noted(self, node: Node, made: list[Node], periods: range) -> Column:
        """Records their origin. A utility is left out of the periods that have no weight."""
        weights = self._phases.weights.get(node.name)
        column: Column = list(made)
        numbers: Sequence[int | None] = periods if node.repeats else [None]
        if weights is not None and not weights[periods.start : periods.stop].all():
            column = [each if weights[t] else None for each, t in zip(made, periods, strict=True)]
            numbers = [period for period in periods if weights[period]]
        names = [each.name for each in column if each is not None]
        self.runs.append(Run(self._helpers.get(node.name, node.name), numbers, names))
        return column


def _sights(decision: Node, copies: dict[str, str]) -> dict[str, str]:
    """Where two arcs reach back to one first period, it is seen if either holds."""
    texts: dict[str, list[str]] = {}
    for parent, copy in copies.items():
        texts.setdefault(copy, []).append(decision.seen_when.get(parent, ""))
    return {
        copy: own[0] if len(own) == 1 else " or ".join(f"({text})" for text in own)
        for copy, own in texts.items()
        if all(own)
    }


def _twin(name: str, source: Node, original: str) -> Node:
    if not source.states:
        return quantity(name, written(original), [original])
    happens = f'{written(original)} <> "n/a"' if source.when else ""
    table = np.eye(len(source.outcomes), len(source.states))
    table[len(source.states) :, 0] = 1
    return chance(
        name, source.states, table, [original], state_values=source.state_values, when=happens
    )
