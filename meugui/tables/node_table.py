"""One node's table, read as ``[situation, state]`` for showing and copying. Free of Qt."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from engine import Diagram, Kind, Node, Parameter
from engine.arrays import Bools, Floats
from engine.expressions.periods import previous
from engine.expressions.tokens import REMAINDER
from engine.factors import Factor
from engine.model import cell_edits, formulas, transitions, uncertain_columns
from engine.model.cell_edits import Block
from engine.model.definitions import NoisyMax, Table
from engine.model.node import NOT_APPLICABLE
from engine.model.possibility import arising
from engine.model.scope import number_in
from engine.model.validation import SUM_TOLERANCE
from meugui.tables import counted, numbers

DOES_NOT_HAPPEN = "does not happen"


class Level(NamedTuple):
    """One line of headers: names that each span a run of situations, repeated to the end."""

    label: str
    names: Sequence[str]
    ends: Sequence[int]  # of each name's first run
    conditional: bool = False  # whether the last name is n/a, for a parent that does not happen

    def name_at(self, situation: int) -> str:
        return self.names[bisect_right(self.ends, situation % self.ends[-1])]

    def is_absent(self, situation: int) -> bool:
        return self.conditional and self.name_at(situation) == NOT_APPLICABLE

    def phrase(self, situation: int) -> str:
        verb = DOES_NOT_HAPPEN if self.is_absent(situation) else f"is {self.name_at(situation)}"
        return f"{self.label} {verb}"

    def run(self, situation: int) -> range:
        within = situation % self.ends[-1]
        place, start = bisect_right(self.ends, within), situation - within
        return range(start + (self.ends[place - 1] if place else 0), start + self.ends[place])


class NodeTable:
    def __init__(self, diagram: Diagram, name: str, mark: str = ".") -> None:
        self.diagram = diagram
        self.node = node = diagram[name]
        self.mark = mark  # the user's decimal mark
        self.width = cell_edits.width(node)
        self.noisy = node.definition if isinstance(node.definition, NoisyMax) else None
        sources = [] if node.table is None else [diagram[parent] for parent in node.parents]
        self.inputs = [each for each in sources if not each.states]  # only formulas see these
        self.causes = [each if self.noisy else each.as_axis() for each in sources if each.states]
        # What tells the situations apart: for a noisy node, a made-up parent with its rows.
        self.parents = diagram.table_axes(node)[:1] if self.noisy else self.causes
        self.axes: list[Node] = [*self.parents, node] if node.states else self.parents
        self.shape = tuple(len(axis.states) for axis in self.axes)
        cells = np.empty(0) if node.table is None else node.table
        self.values: Floats = cell_edits.by_situation(node, cells)
        self.situations = len(self.values)
        self.is_utility = node.kind is Kind.UTILITY
        # Whether each run of situations is a matrix, from the node's previous state to its next.
        self.is_matrix = transitions.has_matrix(node) and self.causes[-1].name == previous(name)
        self.in_period = self.values  # with the cells that vary as in the period on show
        self._counts: dict[int, list[float] | None] = {}

    @property
    def takes_counts(self) -> bool:
        node = self.node
        is_table = node.kind is Kind.CHANCE and type(node.definition) is Table
        return is_table and not node.deterministic and self.situations > 0

    def counts(self, situation: int) -> list[float] | None:
        """Each state's, if the situation's probabilities come from counts."""
        if self.node.cell_formulas is None or not self.takes_counts:
            return None
        if situation not in self._counts:
            behind = self.counts_behind(situation)
            self._counts[situation] = (
                [each.value if each else 0.0 for each in behind]
                if behind
                else uncertain_columns.counts_of(self.diagram, self.node.name, situation)
            )
        return self._counts[situation]

    def counts_behind(self, situation: int) -> list[Parameter | None] | None:
        texts = [self.own_formula(situation, state) for state in range(self.width)]
        if any(
            value and not text for value, text in zip(self.values[situation], texts, strict=True)
        ):
            return None
        return counted.counts_behind(texts, self._parameters)

    @cached_property
    def _parameters(self) -> dict[str, Parameter]:
        return {each.name: each for each in self.diagram.parameters}

    def is_scaled(self, situation: int) -> bool:
        """Whether it has formulas other than its counts' shares."""
        texts = {self.formula(situation, state) for state in range(self.width)} - {"", REMAINDER}
        return bool(texts) and not uncertain_columns.counts_of(
            self.diagram, self.node.name, situation
        )

    @property
    def whole(self) -> Block:
        return Block(range(self.situations), range(self.width))

    @property
    def measure(self) -> str:
        """What a utility's numbers are."""
        diagram, name = self.diagram, self.node.name
        if (criterion := diagram.criterion_of(name)) is None:
            return diagram.units or "Utility"
        return (criterion.units or criterion.name) if diagram.counts_in_total(name) else "Utility"

    @property
    def absent_state(self) -> int:
        """Of a noisy node: the state that a cause with no effect gives."""
        return self.width - 1 if self.noisy and self.noisy.strongest == "first" else 0

    @cached_property
    def levels(self) -> list[Level]:
        if self.noisy:
            states = [*(state for cause in self.causes for state in cause.states), "always"]
            causes = [*(cause.label for cause in self.causes), "Leak"]
            return [
                Level("Cause", causes, list(accumulate((*self.noisy.rows, 1)))),
                Level("When", states, range(1, len(states) + 1)),
            ]
        strides = map(self.stride, range(len(self.parents)))
        return [
            Level(
                parent.label,
                parent.states,
                range(step, step * len(parent.states) + 1, step),
                bool(self.diagram[parent.name].when),
            )
            for parent, step in zip(self.parents, strides, strict=True)
        ]

    @cached_property
    def possible(self) -> Bools:
        """The situations that can arise. The others need no numbers."""
        if not self.situations:
            return np.ones(0, dtype=bool)
        return cell_edits.possible(self.diagram, self.node.name)

    @cached_property
    def reached(self) -> Bools:
        """The situations that can arise, whether or not the node then happens."""
        if not self.node.when or self.possible.all():
            return self.possible
        names = tuple(parent.name for parent in self.parents)
        doubtful = Factor(names, ~self.possible.reshape(self.shape[: len(names)]))
        return self.possible | arising(self.diagram, doubtful).ravel()

    def presume(self, old: "NodeTable | None") -> None:
        """Until what can arise is worked out, go by an earlier version, or rule nothing out."""
        if old and old.node.name == self.node.name and old.shape == self.shape and old.situations:
            self.possible, self.reached = old.possible, old.reached
        else:
            self.possible = self.reached = np.ones(self.situations, dtype=bool)

    def worked_out(self) -> "NodeTable":
        """A twin that presumes nothing. In a deep model this takes a while."""
        twin = NodeTable(self.diagram, self.node.name, self.mark)
        twin.reached  # noqa: B018
        return twin

    @cached_property
    def first_possible(self) -> int:
        return int(self.possible.argmax())

    @cached_property
    def varying(self) -> Bools:
        if not self.situations:
            return np.zeros(self.values.shape, dtype=bool)
        return cell_edits.varying(self.diagram, self.node)

    @cached_property
    def is_picked(self) -> bool:
        """Whether each situation has one chosen state, in place of numbers."""
        if self.noisy or (self.node.kind is Kind.CHANCE and not self.node.deterministic):
            return False
        fractional = ((self.values > 0) & (self.values < 1)).any()
        return not (self.is_utility or fractional or formulas.has_formulas(self.node))

    @cached_property
    def sums(self) -> Floats:
        return np.asarray(np.nan_to_num(self.values) @ np.ones(self.width))

    @cached_property
    def blanks(self) -> Floats:
        """How many cells of each situation are empty."""
        return np.asarray(np.isnan(self.values) @ np.ones(self.width))

    @cached_property
    def bad(self) -> Bools:
        """Full columns that miss 1, and others that already pass it. Zeros mean "cannot arise"."""
        if self.is_utility:
            return np.zeros(self.situations, dtype=bool)
        short = (self.sums < 1 - SUM_TOLERANCE) & (self.blanks == 0)
        if self.parents and not self.noisy:
            short &= self.sums != 0
        return np.asarray(self.possible & (short | (self.sums > 1 + SUM_TOLERANCE)))

    @cached_property
    def longest_bar(self) -> float:
        """The size of the largest number that counts."""
        counts = np.isfinite(self.values) & self.possible[:, None]
        return float(np.abs(self.values).max(initial=0, where=counts))

    def index(self, situation: int, state: int) -> tuple[int, ...]:
        flat = situation * self.width + state
        return tuple(map(int, np.unravel_index(flat, self.node.cells.shape)))

    def stride(self, level: int) -> int:
        """How many situations in a row share a state of this parent."""
        return math.prod(len(parent.states) for parent in self.parents[level + 1 :])

    def state_value(self, state: int) -> float | None:
        return self.node.state_values[state] if self.node.state_values else None

    def own_formula(self, situation: int, state: int) -> str:
        cells = self.node.cell_formulas
        return "" if cells is None else str(cells.flat[situation * self.width + state])

    def formula(self, situation: int, state: int) -> str:
        return self.own_formula(situation, state) or self.node.formula

    def varying_text(self, situation: int, state: int) -> str:
        """The cell's formula, unless it is a long one that stands above the table anyway."""
        short = self.node.formula if len(self.node.formula) <= 24 else "varies"
        return self.own_formula(situation, state) or short

    def failure(self, situation: int, state: int) -> str | None:
        if not (self.possible[situation] and math.isnan(self.values[situation, state])):
            return None
        return formulas.failure(self.diagram, self.node, self.index(situation, state))

    @cached_property
    def first_failure(self) -> tuple[int, int] | None:
        """The first cell whose formula gives no number."""
        if not formulas.has_formulas(self.node):
            return None
        failing = np.flatnonzero(np.isnan(self.values) & ~self.varying & self.possible[:, None])
        if not self.node.formula and self.node.cell_formulas is not None:
            failing = failing[self.node.cell_formulas.ravel()[failing].astype(bool)]
        return divmod(int(failing[0]), self.width) if failing.size else None

    def suggestion(self, situation: int, state: int) -> float | None:
        """What a column's only empty cell must be."""
        if self.is_utility or self.is_picked or self.blanks[situation] != 1 or self.bad[situation]:
            return None
        if not math.isnan(self.values[situation, state]) or self.formula(situation, state):
            return None
        rest = max(0.0, round(1 - float(self.sums[situation]), 14))
        return rest if self.possible[situation] else None

    def has_formulas(self, situation: int) -> bool:
        return any(self.formula(situation, state) for state in range(self.width))

    def editable(self, situation: int, state: int) -> str:
        text = self.own_formula(situation, state)
        if text and math.isnan(number_in(text)):
            return text
        return numbers.editable(self.values[situation, state], self.mark)

    def shown(self, value: float) -> str:
        if self.is_utility:
            return numbers.shown(value, self.mark, 7)
        if self.is_matrix and 0 < value < 0.001:  # so that all its columns fit side by side
            return numbers.shown(value, self.mark, 3)
        # Only certainty may read 1.
        return numbers.shown(value, self.mark, 9 if 0.9999 < value < 1 else 4)

    def describe(self, situation: int, state: int) -> str:
        """Which cell this is, in words: "Result is open when Test is yes, Oil is dry"."""
        own = "" if self.is_utility else f" is {self.node.states[state]}"
        if self.noisy:
            cause, when = (level.name_at(situation) for level in self.levels)
            source = f"{cause} = {when}, on its own,"
            source = "the leak" if situation == self.situations - 1 else source
            verb = "leaves" if state == self.absent_state else "makes"
            return f"The chance that {source} {verb} {self.node.label} “{self.node.states[state]}”"
        given = ", ".join(level.phrase(situation) for level in self.levels)
        if self.is_matrix:
            start = self.levels[-1].name_at(situation)
            given = ", ".join(level.phrase(situation) for level in self.levels[:-1])
            end = self.node.states[state]
            move = f"Staying in {end}" if start == end else f"From {start} to {end}"
            return move + (f" when {given}" if given else "")
        return self.node.label + own + (f" when {given}" if given else "")
