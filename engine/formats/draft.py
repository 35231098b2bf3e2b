"""Nodes as a file gives them, between a reader or writer and the diagram."""

import graphlib
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import msgspec
import numpy as np

from engine import expressions
from engine.arrays import Floats, Ints
from engine.errors import FormatError, TooLarge
from engine.expressions import Reference
from engine.factors import Factor
from engine.formats.intervals import Interval
from engine.formats.text import BadWord
from engine.limits import MAX_FILE_ENTRIES, MAX_NODES, MAX_STATES
from engine.model.diagram import Recall, TextNote
from engine.model.node import Kind
from engine.model.parameters import Parameter
from engine.model.shapes import check_table_size
from engine.model.submodels import Submodel
from engine.wording import quoted_list

EXTRAS = "meugui"  # the name of the user property that holds them
_FARTHEST = 1e7  # a coordinate beyond this is not a place on a canvas


class Extras(msgspec.Struct, omit_defaults=True, gc=False):
    """What our exports keep in a user property, because the format has no place for it.

    Names are listed by identifier, so one that another program has since changed stays changed.
    """

    names: dict[str, str] = {}
    states: dict[str, str] = {}
    finding: str | None = None
    likelihood: dict[str, float] = {}
    units: str = ""
    limited_recall: bool = False  # where the file alone would leave it in doubt, or deny it


@dataclass(slots=True)
class Draft:
    """A node as its file gives it. Its table is in shape, or flat with its own state fastest."""

    name: str
    kind: Kind
    states: Sequence[str] = ()
    parents: Sequence[str] = ()
    table: Floats | None = None
    finding: str | None = None
    likelihood: Sequence[float] | None = None
    weight: float = 1.0
    deterministic: bool = False
    state_values: tuple[float, ...] | None = None
    intervals: Sequence[Interval] = ()  # one for each state, if the node is a discretised number
    has_unread_numbers: bool = False  # its states stand for numbers that the reader left out
    true_state: int | None = None  # if the node is a Boolean
    formula: str = ""  # which gave a utility its table
    combines: bool = False  # a utility of utilities or quantities, and so a formula and no table
    is_quantity: bool = False  # its formula gives its value; any states are intervals of that
    known_range: tuple[float, float] | None = None  # the evidence on a quantity
    between: tuple[float, float] | None = None  # the ends of a decision on an amount
    state_formulas: Sequence[str] = ()  # the chance of each state, in place of a table
    steps: Mapping[str, str] = field(default_factory=dict)  # named parts of its formulas
    strongest: Literal["first", "last"] | None = None  # if its table is the rows of a noisy-MAX
    may_have_gaps: bool = False  # cells that ``gaps.settle_gaps`` must look at
    marks_impossible: bool = False  # its worst cells are ruled out, not just bad
    repeats: bool = False  # so its table may hold for only some of the periods
    title: str = ""
    note: str = ""
    position: tuple[float, float] | None = None
    submodel: str = ""
    extras: str = ""

    @property
    def is_continuous(self) -> bool:
        return self.is_quantity or self.between is not None

    @property
    def keeps_formulas(self) -> bool:
        """Whether it has formulas in place of a table."""
        return self.is_quantity or self.combines or bool(self.state_formulas)

    def references(self) -> set[Reference]:
        texts = (self.formula, *self.state_formulas, *self.steps.values())
        return set().union(*map(expressions.references, texts))

    def rewrite(self, change: Callable[[Reference], Reference | float]) -> None:
        """Pass each reference in its formulas through ``change``."""
        self.formula = expressions.rewritten(self.formula, change)
        self.state_formulas = [expressions.rewritten(text, change) for text in self.state_formulas]
        self.steps = {key: expressions.rewritten(text, change) for key, text in self.steps.items()}


@dataclass
class Drafts:
    """Everything that a reader has found. ``finishing.finish`` turns it into a diagram."""

    recall: Recall | None = None  # None if the format does not say
    free_order: bool = False
    rows_are_weights: bool = False
    title: str = ""
    note: str = ""
    units: str = ""
    extras: str = ""
    decision_order: Sequence[str] = ()  # if the file states one
    nodes: dict[str, Draft] = field(default_factory=dict)
    text_notes: list[TextNote] = field(default_factory=list)
    submodels: list[Submodel] = field(default_factory=list)
    parameters: Sequence[Parameter] = ()
    origins: dict[str, str] = field(default_factory=dict)  # of the nodes that an export made
    _notices: dict[str, dict[str, None]] = field(default_factory=dict)
    _reserved: dict[object, int] = field(default_factory=dict)
    _entries: int = 0

    def __getitem__(self, name: str) -> Draft:
        try:
            return self.nodes[name]
        except KeyError:
            raise BadWord(f"The node “{name[:80]}” is used but not defined.", name) from None

    def add(self, draft: Draft) -> Draft:
        if draft.name in self.nodes:
            raise FormatError(f"The node “{draft.name}” is defined twice.")
        if len(self.nodes) >= MAX_NODES:
            raise TooLarge(f"The file has more nodes than the limit of {MAX_NODES:,}.")
        self.nodes[draft.name] = draft
        return draft

    def parents_first(self, names: Collection[str]) -> list[Draft]:
        arcs = {name: [each for each in self[name].parents if each in names] for name in names}
        return list(map(self.__getitem__, inputs_first(arcs)))

    def notice(self, sentence: str, *names: str) -> None:
        """Say something once. The names from all calls take the place of ``{}``."""
        self._notices.setdefault(sentence, {}).update(dict.fromkeys(names))

    def notices(self) -> tuple[str, ...]:
        return tuple(
            sentence.replace("{}", quoted_list(names)) if names else sentence
            for sentence, names in self._notices.items()
        )

    def shape(self, draft: Draft) -> tuple[int, ...]:
        """The shape of a node's table, once it is known to be within the limits."""
        parents = map(self.__getitem__, draft.parents)
        shape = tuple([len(each.states) or int(each.is_continuous) for each in parents])
        if draft.kind is not Kind.UTILITY:
            shape = (*shape, len(draft.states))
        if 0 in shape:
            empty = self[[*draft.parents, draft.name][shape.index(0)]]
            if empty.kind is Kind.UTILITY:
                raise FormatError(f"The utility “{empty.name}” is a parent of “{draft.name}”.")
            raise FormatError(f"“{empty.name}” has no states.")
        if draft.strongest:
            shape = sum(shape[:-1]) + 1, shape[-1]
        self.reserve(draft.name, shape)
        return shape

    def reserve(self, name: str, shape: tuple[int, ...], part: object = None) -> None:
        """Count a node's table, or a part of it, as a few bytes can ask for huge ones."""
        check_table_size(name, shape)
        key = name if part is None else part
        size = math.prod(shape)
        if (more := size - self._reserved.get(key, 0)) > 0:
            self._reserved[key] = size
            self._entries += more
            if self._entries > MAX_FILE_ENTRIES:
                raise TooLarge(
                    f"With “{name}”, the tables pass the limit of {MAX_FILE_ENTRIES:,} entries."
                )

    def folded(self, draft: Draft) -> Floats:
        """The node's table in shape, blank if the file has none."""
        shape = self.shape(draft)
        if draft.table is None:
            return np.broadcast_to(np.nan, shape)
        check_count(draft.name, draft.table.size, math.prod(shape))
        return draft.table.reshape(shape)

    def fold_as_pyagrum_writes(self) -> None:
        """In .xdsl and .uai files it has the first parent fastest, against both formats' rules."""
        for draft in self.nodes.values():
            if draft.kind is Kind.CHANCE and draft.table is not None and len(draft.parents) > 1:
                *sizes, width = self.folded(draft).shape
                backwards = draft.table.reshape(*reversed(sizes), width)
                draft.table = np.ascontiguousarray(np.moveaxis(backwards.T, 0, -1))
                self.notice(
                    "pyAgrum wrote this file, so its tables were read in pyAgrum's order, with "
                    "the first parent varying fastest."
                )

    def axes(self, draft: Draft) -> tuple[str, ...]:
        if len({draft.name, *draft.parents}) <= len(draft.parents):
            raise FormatError(f"“{draft.name}” has a parent twice, or is its own parent.")
        return (*draft.parents, draft.name)[: -1 if draft.kind is Kind.UTILITY else None]

    def factor(self, draft: Draft) -> Factor[str]:
        return Factor(self.axes(draft), self.folded(draft))

    def name_states(self, draft: Draft) -> None:
        """Give each state a name of its own."""
        states = draft.states
        if len(set(states)) < len(states) or not all(map(str.strip, states)):
            self.notice("Blank or repeated state names of {} were numbered.", draft.name)
            draft.states = list(distinct(s if s.strip() else f"s{i}" for i, s in enumerate(states)))

    def determine(self, draft: Draft, outcomes: Ints) -> None:
        """Give a node one certain state a row: its index, -1 if impossible or -2 if blank."""
        *sizes, width = self.shape(draft)
        check_count(draft.name, len(outcomes), math.prod(sizes))
        draft.table = (outcomes[:, None] == np.arange(width)).astype(np.float64)
        draft.table[outcomes == -2] = np.nan
        draft.table = draft.table.reshape(*sizes, width)
        draft.deterministic = True


def inputs_first(inputs: Mapping[str, Sequence[str]]) -> list[str]:
    try:
        return list(graphlib.TopologicalSorter(inputs).static_order())
    except graphlib.CycleError as error:
        raise FormatError(f"The arcs form a cycle: {' → '.join(error.args[1])}.") from None


def check_count(name: str, given: int, needed: int) -> None:
    if given != needed:
        raise FormatError(f"The table of “{name}” needs {needed:,} entries, but has {given:,}.")


def check_state_count(name: str, count: int) -> None:
    """For states that the file only counts, where a few bytes could ask for millions of names."""
    if count > MAX_STATES:
        raise TooLarge(f"“{name}” has {count:,} states; the limit is {MAX_STATES:,}.")


def state_indices(draft: Draft, words: Iterable[str], indices: dict[str, int]) -> Ints:
    try:
        return np.fromiter(map(indices.__getitem__, words), np.int64)
    except KeyError as error:
        raise unknown_state(draft, *error.args) from None


def unknown_state(draft: Draft, word: str) -> BadWord:
    return BadWord(f"“{draft.name}” has no state “{word[:40]}”.", word)


def numbered(states: Iterable[str]) -> dict[str, int]:
    return {state: index for index, state in enumerate(states)}


def distinct(names: Iterable[str]) -> Iterator[str]:
    """The names, with a number added to each repeat."""
    uses: dict[str, int] = {}
    for name in names:
        unique = name
        while unique in uses:
            uses[name] += 1
            unique = f"{name}_{uses[name]}"
        uses[unique] = 1
        yield unique


def unsupported(name: str, construct: str) -> FormatError:
    return FormatError(f"“{name}” is {construct}, which meugui cannot read.")


def on_canvas(coordinates: Sequence[float] | None) -> bool:
    return coordinates is not None and sum(map(abs, coordinates)) < _FARTHEST
