"""A diagram without the constructs that another format lacks, and with the same optimum."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from engine.errors import FormatError
from engine.formats.draft import Drafts
from engine.model import noisy, noisy_edits
from engine.model.definitions import NoisyMax, Table
from engine.model.diagram import Diagram
from engine.model.node import Kind, Node
from engine.model.problem import Unsolvable
from engine.model.total import criteria_in_use, total_of
from engine.model.validation import SUM_TOLERANCE
from engine.wording import amount, quoted_list

if TYPE_CHECKING:
    from engine.lowering import Lowered

_LARGEST_FULL_TABLE = 2**14  # entries; a noisy node that would need more becomes a chain
_WRITTEN_OUT = "The values of {} were written into the tables that use them."


def finished(diagram: Diagram, reason: str) -> None:
    """Refuse a diagram that cannot be lowered."""
    from engine.lowering import problems

    if blocking := [problem for problem in problems(diagram) if problem.blocks_solving]:
        raise FormatError(
            f"{reason}, and only a finished diagram can be restated so. {blocking[0].message} "
            "Or save the diagram as .meu."
        )


def without_criteria(diagram: Diagram, drafts: Drafts) -> Diagram:
    if not diagram.criteria:
        return diagram
    from engine.lowering import Lowered  # it loads Numba, which most exports can spare
    from engine.lowering.criteria import lower_criteria

    total = total_of(diagram)
    for each in criteria_in_use(diagram):
        if each.weight is None:
            drafts.notice("The criteria {} have no weight, and count for nothing.", each.name)
        else:
            drafts.notice(
                "The criteria became weights on their utilities, and the file has only their "
                "total: {}.",
                f"{each.name} × {amount(each.signed_weight)}",
            )
    if total.minimised:
        drafts.notice("Other programs maximise, so they will show the cost as a negative value.")
    return replace(lower_criteria(Lowered(diagram, diagram)).plain, units=total.units)


def without_asymmetry(diagram: Diagram, drafts: Drafts, target: str) -> Diagram:
    if not (diagram.has_conditions or diagram.free_order):
        return diagram
    from engine.lowering import lower  # it loads Numba, which most exports can spare

    try:
        lowered = lower(diagram)
    except Unsolvable as error:
        raise FormatError(
            f"{target} has no conditions or free order, and only a finished diagram can be "
            f"restated without them. {error.problems[0].message} Or save the diagram as .meu."
        ) from error
    if lowered.precedence:
        rivals = (
            name
            for name, earlier in lowered.precedence.items()
            for other, its_earlier in lowered.precedence.items()
            if name != other and name not in its_earlier and other not in earlier
        )
        raise FormatError(
            f"{target} cannot hold a free order, and the order of "
            f"{quoted_list(dict.fromkeys(rivals))} may change the answer. Draw arcs to fix their "
            "order, or save the diagram as .meu."
        )
    _remark_on_asymmetry(lowered, drafts)
    drafts.origins.update(lowered.origins)
    plain = as_drawn(lowered.plain, diagram)
    # The 0 that n/a counts as is not the user's, so its loss needs no notice.
    unnumbered = (node for node in diagram if node.when and node.states and not node.state_values)
    return plain.with_nodes(*(plain[node.name].updated(state_values=None) for node in unnumbered))


def _remark_on_asymmetry(lowered: "Lowered", drafts: Drafts) -> None:
    diagram = lowered.diagram
    if diagram.free_order and len(diagram.decisions) > 1:
        order = map(lowered.origin, lowered.plain.decisions)
        drafts.notice("The free order was fixed, at no loss, as {}.", *order)
    for node in diagram:
        if node.when and node.states:
            drafts.notice("The state “n/a” was added to {}, for not happening.", node.name)
        elif node.when:
            drafts.notice("The conditions of {} were written into tables.", node.name)
        if node.revealed:
            drafts.notice("Arcs into decisions now say when they see {}.", node.name)
        if isinstance(node.definition, NoisyMax):
            drafts.notice("The noisy definitions of {} became plain tables.", node.name)
        if node.likelihood is not None:
            drafts.notice("The likelihoods of {} became findings on new nodes.", node.name)
        if not node.states and diagram.children[node.name]:
            drafts.notice(_WRITTEN_OUT, node.name)
    for name in lowered.choosers:
        drafts.notice(
            "A new decision now chooses for {}. The old node shows what is done, which is the "
            "first available option if the chosen one is not available.",
            name,
        )
    for mask in lowered.masks.values():
        drafts.notice("Decisions see {} through a copy that may be “not seen”.", mask.source)


def as_drawn(plain: Diagram, diagram: Diagram) -> Diagram:
    drawn = (node for node in diagram if node.name in plain)
    return plain.with_nodes(
        *(
            plain[node.name].updated(position=node.position, note=node.note, submodel=node.submodel)
            for node in drawn
        )
    )


def without_calculations(diagram: Diagram, drafts: Drafts) -> Diagram:
    inner = [
        node.name
        for node in diagram
        if node.is_quantity or (node.kind is Kind.UTILITY and diagram.children[node.name])
    ]
    if not inner:
        return diagram
    from engine.lowering import Lowered  # it loads Numba, which most exports can spare
    from engine.lowering.calculations import lower_calculations

    drafts.notice(_WRITTEN_OUT, *inner)
    return as_drawn(lower_calculations(Lowered(diagram, diagram)).plain, diagram)


def without_noisy_nodes(diagram: Diagram, drafts: Drafts, keep_genies: bool) -> Diagram:
    """``keep_genies`` spares those that GeNIe can hold as they are."""
    nodes = [node for node in diagram if isinstance(node.definition, NoisyMax)]
    kept = [node for node in nodes if keep_genies and _suits_genie(node)]
    if len(kept) == len(nodes):
        return diagram
    tables = []
    for node in (node for node in nodes if node not in kept):
        if not (np.abs(node.cells.sum(-1) - 1) <= SUM_TOLERANCE).all():
            raise FormatError(
                f"Some rows of “{node.name}” are blank or do not sum to 1. "
                "Correct them, or save the diagram as .meu."
            )
        if math.prod(noisy.definition_of(node).rows) * len(node.states) <= _LARGEST_FULL_TABLE:
            drafts.notice("The noisy definitions of {} became full tables.", node.name)
            scaled = node.updated(table=node.cells / node.cells.sum(-1, keepdims=True))
            tables.append(node.updated(definition=Table(noisy_edits.full_table(diagram, scaled))))
        else:
            drafts.notice("The noisy definitions of {} became chains of nodes.", node.name)
    aside = (node.updated(parents=(), definition=Table()) for node in kept)
    in_order = replace(diagram, decision_order=diagram.decisions)
    return as_chains(in_order.with_nodes(*tables, *aside)).with_nodes(*kept)


def as_chains(diagram: Diagram) -> Diagram:
    from engine.lowering import Lowered
    from engine.lowering.noisy_chains import lower_noisy_nodes

    return lower_noisy_nodes(Lowered(diagram, diagram)).plain


def _suits_genie(node: Node) -> bool:
    """GeNIe has the strongest state first, and a state of each cause that has no effect."""
    definition, inert = noisy.definition_of(node), (node.cells == noisy.absent(node)).all(-1)
    causes = [np.any(inert[definition.rows_of(place)]) for place in range(len(node.parents))]
    return definition.strongest == "first" and bool(causes) and all(causes)
