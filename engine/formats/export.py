"""A diagram restated, with the same optimum, in the terms that another format has."""

import json
import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from engine.arrays import Floats
from engine.errors import FormatError
from engine.factors import Factor
from engine.formats.decision_arcs import memory_is_drawn
from engine.formats.draft import Draft, Drafts, Extras, distinct
from engine.formats.export_lowering import (
    without_asymmetry,
    without_calculations,
    without_criteria,
    without_noisy_nodes,
)
from engine.formats.joint_tables import combine
from engine.formats.recall_conversion import with_limited_recall, with_perfect_recall
from engine.model import levels, submodel_edits
from engine.model.builders import utility
from engine.model.continuity import is_continuous
from engine.model.definitions import NoisyMax
from engine.model.diagram import Diagram
from engine.model.formulas import recalculate
from engine.model.node import Kind, Node
from engine.model.validation import SUM_TOLERANCE

_NUMBER = re.compile(r"([-−]?)([0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?)")


@dataclass(frozen=True)
class Target:
    name: str
    legal_name: Callable[[str], str]
    legal_state: Callable[[str], str]
    rows_are_weights: bool = False
    perfect_recall: bool = False  # else a decision sees only its drawn parents
    needs_every_row: bool = False
    has_weights: bool = False
    has_text_notes: bool = False
    has_submodels: bool = False
    has_noisy_max: bool = False
    needs_positions: bool = False


def prepared(diagram: Diagram, target: Target) -> Drafts:
    """Legal names and plain tables, in the diagram's order, with notices of what had to change."""
    if not diagram.nodes:
        raise FormatError("The diagram has no nodes.")
    if diagram.risk_tolerance is not None:
        raise FormatError(
            f"{target.name} cannot hold a risk attitude, and the answer would change without it. "
            "Make the diagram risk-neutral, or save it as .meu."
        )
    drafts = Drafts(title=diagram.title, note=diagram.note)
    diagram = recalculate(_with_submodels_to_suit(diagram, drafts, target))
    if any(node.formula or node.cell_formulas is not None for node in diagram.definitions):
        drafts.notice("Formulas were replaced by their numbers.")
    if diagram.parameters:
        drafts.notice("The parameters {} were left out.", *(p.name for p in diagram.parameters))
    if uncertain := [each.name for each in diagram.parameters if each.distribution]:
        lost = "distributions and correlations" if diagram.correlations else "distributions"
        drafts.notice(f"The {lost} of {{}} were left out. Only a .meu file keeps them.", *uncertain)
    if diagram.series:
        drafts.notice("The series {} were left out.", *(each.name for each in diagram.series))
    if diagram.text_notes and not target.has_text_notes:
        drafts.notice("The notes on the canvas were left out.")
    if diagram.repeats:
        from engine.formats.export_periods import without_periods  # it loads Numba

        diagram = without_periods(diagram, drafts, target.name)
    diagram = without_criteria(diagram, drafts)
    if is_continuous(diagram):
        from engine.formats.export_grids import without_continuum  # it loads the solver

        diagram = without_continuum(diagram, drafts, target.name)
    diagram = without_asymmetry(diagram, drafts, target.name)
    diagram = _added_up(without_calculations(diagram, drafts), drafts)
    diagram = without_noisy_nodes(diagram, drafts, target.has_noisy_max)
    places = [*(n.position for n in diagram), *(each.position for each in diagram.submodels)]
    if target.needs_positions and None in places:
        from engine.layout import placed  # slow to import, and most diagrams are already drawn

        diagram = placed(diagram)
    drafts.text_notes, drafts.submodels = list(diagram.text_notes), list(diagram.submodels)
    if target.perfect_recall:
        diagram, limited = with_perfect_recall(diagram, drafts, target.name)
    else:
        diagram = with_limited_recall(diagram, drafts)
        limited = not memory_is_drawn(diagram)
    drafts.extras = _json(Extras(units=diagram.units, limited_recall=limited))
    names = _identifiers([node.name for node in diagram], target.legal_name)
    # Under perfect recall the file's order is the order of events.
    for node in map(diagram.__getitem__, diagram.order) if target.perfect_recall else diagram:
        drafts.add(_draft(node, names, drafts, target))
    return drafts


def _with_submodels_to_suit(diagram: Diagram, drafts: Drafts, target: Target) -> Diagram:
    if diagram.submodels and not target.has_submodels:
        from engine.layout.nesting import opened_out

        drafts.notice("The submodels {} were opened out.", *(s.name for s in diagram.submodels))
        return opened_out(diagram)
    for each in reversed(levels.within(diagram, "").submodels):
        diagram = submodel_edits.set_collapsed(diagram, each.name)
    return diagram


def identifier(name: str) -> str:
    """ASCII letters, digits and underscores, with a letter first."""
    if number := _NUMBER.fullmatch(name):  # whose signs must not be lost, nor 1,234 pass for 1.234
        name = "minus " * bool(number[1]) + number[2].replace(",", "").replace("e-", "e minus ")
    if not name.isascii():
        name = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    name = re.sub(r"\W+", " ", name).strip().replace(" ", "_")
    return name if name[:1].isalpha() else f"x{name}"


def _identifiers(names: Sequence[str], legal: Callable[[str], str]) -> dict[str, str]:
    wanted = {name: legal(name) for name in names}
    if all(name == new for name, new in wanted.items()):
        return wanted
    order = sorted(names, key=lambda name: wanted[name] != name)  # legal names keep themselves
    return dict(zip(order, distinct(map(wanted.__getitem__, order)), strict=True))


def _draft(node: Node, names: dict[str, str], drafts: Drafts, target: Target) -> Draft:
    name, states = names[node.name], _identifiers(node.states, target.legal_state)
    extras = Extras(
        names={name: node.name} if name != node.name else {},
        states={new: old for old, new in states.items() if new != old},
        finding=None if node.finding is None else states[node.finding],
        likelihood=dict(zip([states[s] for s in node.states], node.likelihood or (), strict=False)),
    )
    if extras.names or extras.states:
        drafts.notice(f"Names in {{}} were changed to suit {target.name}.", node.name)
    if node.is_observed:
        drafts.notice(
            f"{target.name} files hold no evidence. Only meugui will restore that on {{}}; "
            "enter it again in other programs.",
            node.name,
        )
    if node.state_values is not None and node.name not in drafts.origins:
        drafts.notice("The numbers that the states of {} carry were left out.", node.name)
    return Draft(
        name,
        node.kind,
        [states[state] for state in node.states],
        [names[parent] for parent in node.parents],
        None if node.table is None else _table(node, drafts, target),
        weight=float(node.weight),
        strongest="first" if isinstance(node.definition, NoisyMax) else None,
        deterministic=node.deterministic,
        title=node.own_label if extras.names and node.name.isprintable() else node.title,
        note=node.note,
        position=node.position,
        submodel=node.submodel,
        extras=_json(extras),
    )


def _table(node: Node, drafts: Drafts, target: Target) -> Floats | None:
    table = node.cells
    if node.kind is Kind.UTILITY and node.weight != 1 and not target.has_weights:
        with np.errstate(over="ignore"):
            table = np.asarray(table * node.weight)
        drafts.notice("The weights of {} were multiplied into their tables.", node.name)
    if not np.isfinite(table).all():
        if target.needs_every_row or not np.isnan(table).all():
            raise FormatError(
                f"The table of “{node.name}” is unfinished, which {target.name} cannot hold. "
                "Fill it in, or save the diagram as .meu."
            )
        drafts.notice("There is no table for {}; other programs may assume one.", node.name)
        return None
    if node.kind is Kind.UTILITY:
        return table
    with np.errstate(over="ignore"):
        sums = table.sum(-1, keepdims=True)
    error = np.abs(sums - 1)
    if error.max() <= 1e-12:
        return table
    zeros = ~table.any(-1, keepdims=True)
    if ((error > SUM_TOLERANCE) & ~zeros).any() and (
        target.rows_are_weights or target.needs_every_row
    ):
        raise FormatError(
            f"Some probabilities of “{node.name}” do not sum to 1, and {target.name} would not "
            "keep them as they are. Correct them, or save the diagram as .meu."
        )
    if target.needs_every_row and zeros.any():
        drafts.notice("Rows of zeros in {} were made uniform.", node.name)
        table = np.where(zeros, 1 / len(node.states), table)
    return np.asarray(table / np.where(error <= SUM_TOLERANCE, sums, 1))  # as the solver does


def _json(extras: Extras) -> str:
    members = msgspec.to_builtins(extras)
    return json.dumps(members, ensure_ascii=False) if members else ""


def _added_up(diagram: Diagram, drafts: Drafts) -> Diagram:
    """Multiplied utilities as one table."""
    factors = diagram.of_kind(Kind.UTILITY)
    if diagram.combination == "sum" or len(factors) < 2:
        return replace(diagram, combination="sum") if diagram.combination != "sum" else diagram
    weight = math.prod(node.weight for node in factors)
    parents, table = combine(
        "the product of the utilities",
        [Factor(node.parents, node.cells) for node in factors],
        lambda tables: math.prod(tables, start=weight),
    )
    drafts.notice("The product of {} became one table.", *(node.name for node in factors))
    others = [node for node in diagram if node.kind is not Kind.UTILITY]
    *_, name = distinct([*(node.name for node in others), "Product"])
    product = utility(
        name, table, parents, position=factors[0].position, submodel=factors[0].submodel
    )
    return replace(diagram, nodes=(*others, product), combination="sum")
