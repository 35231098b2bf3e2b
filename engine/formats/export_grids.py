"""A continuous model as a discrete one that other programs can open."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from engine.continuous.discretise import discretised
from engine.continuous.discretised import Discretised
from engine.continuous.grids import CELLS
from engine.errors import EngineError, FormatError, TooLarge
from engine.formats.draft import Drafts
from engine.formats.export_lowering import as_drawn, finished
from engine.lowering import lower
from engine.model.continuity import continuous_nodes, is_random
from engine.model.diagram import Diagram
from engine.model.node import Kind, Node
from engine.options import Options
from engine.solvers.run import Clock
from engine.solvers.solver import NetworkSolver
from engine.wording import amount

_FINE, _COARSE = (4.0, 2.0), (0.5, 0.25)  # multiples of the fineness of a solve's first grid
_MODERATE_ENTRIES, _MOST_ENTRIES = 300_000, 5_000_000  # in all tables together
_MODERATE_STATES = 1_000
_MOST_AXES = 18  # of one table, if each has two states or more
_AGREEMENT = 0.005  # of the value
_TRIAL = Options(time_limit=2)


def without_continuum(diagram: Diagram, drafts: Drafts, target: str) -> Diagram:
    """The nodes kept are those of all quantities, of the random ones, or of those seen or set."""
    finished(diagram, f"{target} files are written with no continuous nodes")
    sparing, continuous = _sparing(diagram), continuous_nodes(diagram)
    quantities = [node for node in diagram if node.name in continuous and node.is_quantity]
    grid = (
        _keeping(diagram, quantities, sparing.diagram)
        or _keeping(diagram, list(filter(is_random, quantities)), sparing.diagram)
        or sparing
    )
    if not grid.diagram.nodes:
        raise FormatError("The quantities are too many to grid, and lead to nothing else to write.")
    drafts.notice("The model was discretised, so the file gives only an approximate answer.")
    drafts.origins.update({name: name for name in grid.levels} | dict(grid.origins))
    for node in map(diagram.__getitem__, diagram.order):
        if node.name in grid.levels:
            drafts.notice("The states of {} are points of a grid, named by value.", node.name)
        elif node.name not in grid.diagram:
            drafts.notice(
                "{} were averaged into any tables that use them, and left out.", node.name
            )
    for name in (name for name in grid.origins if grid.diagram[name].states):
        drafts.notice("The nodes {} were added to hold the discretised model together.", name)
    plain = as_drawn(grid.diagram, diagram)
    named = (_briefly_named(plain[n], grid.levels[n].tolist(), diagram[n]) for n in grid.levels)
    return plain.with_nodes(*named)


def _sparing(diagram: Diagram) -> Discretised:
    grid = discretised(diagram)
    if _entries(grid.diagram) > _MOST_ENTRIES:
        for fineness in _COARSE:
            if _entries((grid := discretised(diagram, fineness=fineness)).diagram) <= _MOST_ENTRIES:
                break
        return grid
    for fineness in _FINE:
        if _is_moderate(grid.diagram, fineness):
            with suppress(TooLarge):
                finer = discretised(diagram, fineness=fineness)
                if _entries(finer.diagram) <= _MOST_ENTRIES:
                    return finer
    return grid


def _is_moderate(diagram: Diagram, finer: float) -> bool:
    """Whether it would still be so, were each of its long axes that many times as long."""

    def grown(size: int) -> float:
        return size * finer if size >= CELLS / 2 else size

    tables = (node.table.shape for node in diagram if node.table is not None)
    entries = sum(math.prod(map(grown, shape)) for shape in tables)
    widest = max(grown(len(node.states)) for node in diagram) if diagram.nodes else 0
    return entries <= _MODERATE_ENTRIES and widest <= _MODERATE_STATES


def _keeping(diagram: Diagram, quantities: Sequence[Node], sparing: Diagram) -> Discretised | None:
    """With a grid for each of these too, unless that is large or gives another value.

    A grid can miss a rare loss or a narrow range that averaging does not.
    """
    gridded = {node.name for node in quantities} | {n.name for n in sparing if n.states}
    axes: dict[str, set[str]] = {}  # of a table that has the node for a parent
    tables = []
    for node in map(diagram.__getitem__, diagram.order):
        behind = set[str]().union(*(axes[parent] for parent in node.parents))
        axes[node.name] = {node.name} if node.name in gridded else behind
        tables.append(behind | axes[node.name])
        if len(behind) > _MOST_AXES:
            return None

    def entries(fineness: float) -> float:
        sizes = {node.name: len(node.states) or CELLS * fineness + 1 for node in diagram}
        return sum(math.prod(map(sizes.__getitem__, table)) for table in tables)

    has_value = bool(diagram.of_kind(Kind.UTILITY))
    fitting = [each for each in _FINE if entries(each) <= _MODERATE_ENTRIES]
    if not has_value:  # the quantities are then all that the file is for
        fitting += [each for each in (1, *_COARSE) if entries(each) <= _MOST_ENTRIES]
    if not fitting:
        return None
    # What is revealed gets a grid.
    seen = diagram.with_nodes(*(node.updated(revealed=True) for node in quantities))
    with suppress(EngineError):
        grid = discretised(seen, fineness=fitting[0])
        hidden = (grid.diagram[node.name].updated(revealed=node.revealed) for node in quantities)
        grid = replace(grid, diagram=grid.diagram.with_nodes(*hidden))
        if _entries(grid.diagram) <= _MOST_ENTRIES and (
            not has_value or math.isclose(_value(grid.diagram), _value(sparing), rel_tol=_AGREEMENT)
        ):
            return grid
    return None


def _value(diagram: Diagram) -> float:
    network = lower(diagram).network
    outcome = NetworkSolver().solve(network, _TRIAL, Clock(_TRIAL.time_limit, None), None)
    return network.in_user_units(outcome.valuation.value)


def _entries(diagram: Diagram) -> int:
    return sum(node.table.size for node in diagram if node.table is not None)


def _briefly_named(node: Node, levels: Sequence[float], original: Node) -> Node:
    """With a digit more than it takes to tell the states apart, and its formula in its note."""
    enough = (n for n in range(2, 17) if len({amount(x, digits=n) for x in levels}) == len(levels))
    digits = next(enough, 16) + 1
    states = tuple(amount(x, digits=digits).replace(",", "").replace("−", "-") for x in levels)
    finding = node.finding and states[node.state_index(node.finding)]
    note = f"{node.note}\n\n{original.formula}".strip()
    return node.updated(states=states, finding=finding, note=note)
