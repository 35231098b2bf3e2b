"""The one path from the nodes that a reader has parsed to a checked diagram."""

import msgspec
import numpy as np

from engine.arrays import Floats, Ints
from engine.errors import FormatError
from engine.expressions import Reference
from engine.formats.decision_arcs import decisions_are_ordered, memory_is_drawn
from engine.formats.draft import EXTRAS, Draft, Drafts, Extras, on_canvas
from engine.formats.gaps import remark_on_penalties, settle_gaps
from engine.formats.imported import Imported
from engine.formats.impossible_cells import with_unavailable_options
from engine.formats.quantities import separate_quantities
from engine.formats.text import BadWord
from engine.model.batches import batches, column_sums
from engine.model.definitions import Definition, Formula, NoisyMax, Table
from engine.model.diagram import Diagram
from engine.model.formulas import recalculate
from engine.model.node import Kind, Node

_ROUNDING = 0.00499  # what two decimals can lose of each probability
_MOST_ROUNDING = 0.025


def finish(drafts: Drafts) -> Imported:
    if not drafts.nodes:
        raise FormatError("The file holds no nodes.")
    separate_quantities(drafts)
    settle_gaps(drafts)
    _fold_tables(drafts)
    _normalise_tables(drafts)
    extras = _extras(drafts.extras)
    if extras.limited_recall and drafts.recall == "perfect":
        drafts.recall = "limited"
        drafts.notice("The diagram was saved with limited recall, which was restored.")
    names = _original_names(drafts)
    states = {name: _restore_states(drafts, draft) for name, draft in drafts.nodes.items()}
    diagram = Diagram(
        tuple([_node(drafts, draft, names, states) for draft in drafts.nodes.values()]),
        recall=drafts.recall or "limited",
        free_order=drafts.free_order,
        decision_order=tuple(drafts.decision_order),
        parameters=tuple(drafts.parameters),
        title=_one_line(drafts.title),
        note=drafts.note.strip(),
        units=drafts.units or extras.units,
        submodels=tuple(drafts.submodels),
        text_notes=tuple(
            note for note in drafts.text_notes if note.text.strip() and on_canvas(note.position)
        ),
    )
    diagram = recalculate(with_unavailable_options(diagram, drafts))
    for draft, node in zip(drafts.nodes.values(), diagram, strict=True):
        remark_on_penalties(drafts, draft, node)
    ambiguous = _remark_on_recall(drafts, diagram, extras.limited_recall)
    return Imported(diagram, drafts.notices(), ambiguous)


def _fold_tables(drafts: Drafts) -> None:
    for draft in drafts.nodes.values():
        if draft.table is not None and draft.table.ndim < 2:
            draft.table = drafts.folded(draft)
        elif draft.table is None and draft.kind is not Kind.DECISION and not draft.keeps_formulas:
            drafts.shape(draft)
            drafts.notice("The file has no table for {}.", draft.name)


def _normalise_tables(drafts: Drafts) -> None:
    with_states = (draft for draft in drafts.nodes.values() if draft.kind is not Kind.UTILITY)
    for group, columns in batches(with_states):
        rows = columns.copy()
        far = normalise_rows(drafts, rows)
        rows.flags.writeable = False
        ends = [0]
        for draft in group:
            assert draft.table is not None
            ends.append(ends[-1] + draft.table.size // rows.shape[1])
            draft.table = rows[ends[-2] : ends[-1]].reshape(draft.table.shape)
        for index in np.unique(np.searchsorted(ends[1:], far, side="right")):
            drafts.notice(
                "The rows of {} are weights, and were scaled to sum to 1."
                if drafts.rows_are_weights
                else "Some probabilities of {} do not sum to 1.",
                group[index].name,
            )


def normalise_rows(drafts: Drafts, rows: Floats) -> Ints:
    """Rescale the rows that the format allows; return those that rounding cannot explain."""
    with np.errstate(all="ignore"):
        sums = column_sums(rows)
        error = np.abs(sums - 1)
        far = (error > min(_ROUNDING * rows.shape[1], _MOST_ROUNDING)) & (sums > 0)
        scaled = (error > 1e-12) & (sums > 0) & (drafts.rows_are_weights | ~far)
        np.divide(rows, sums[:, None], out=rows, where=scaled[:, None])
    return np.flatnonzero(far)


def _original_names(drafts: Drafts) -> dict[str, str]:
    names = {name: name for name in drafts.nodes}
    for name, draft in drafts.nodes.items():
        if draft.extras:
            names[name] = _extras(draft.extras).names.get(name, name)
    return names if len(set(names.values())) == len(names) else {name: name for name in names}


def _restore_states(drafts: Drafts, draft: Draft) -> dict[str, str]:
    """Return the original name of each state."""
    drafts.name_states(draft)
    if not draft.extras:
        return {}
    extras, written = _extras(draft.extras), draft.states
    draft.states = [extras.states.get(state, state) for state in written]
    drafts.name_states(draft)
    originals = dict(zip(written, draft.states, strict=True))
    draft.finding = originals.get(extras.finding or "") or originals.get(draft.finding or "")
    if extras.likelihood and extras.likelihood.keys() == set(written):
        draft.likelihood = [extras.likelihood[state] for state in written]
    return originals


def _node(
    drafts: Drafts, draft: Draft, names: dict[str, str], states: dict[str, dict[str, str]]
) -> Node:
    def original(old: Reference) -> Reference:
        state = old.state and states[old.name].get(old.state, old.state)
        return old._replace(name=names.get(old.name, old.name), state=state)

    name, title = names[draft.name], _one_line(draft.title)
    if draft.formula or draft.state_formulas:
        draft.rewrite(original)
    definition: Definition = Table(draft.table, draft.formula, deterministic=draft.deterministic)
    if draft.is_quantity:
        definition = Formula(draft.formula)
    elif draft.state_formulas:
        texts = np.array(draft.state_formulas, object)
        definition = Table(cell_formulas=np.broadcast_to(texts, drafts.shape(draft)).copy())
    elif draft.strongest:
        rows = tuple(len(drafts[parent].states) for parent in draft.parents)
        definition = NoisyMax(draft.table, rows=rows, strongest=draft.strongest)
    return Node(
        name,
        draft.kind,
        tuple(draft.states),
        tuple([names[drafts[parent].name] for parent in draft.parents]),
        definition=definition,
        finding=draft.finding or _amount(draft.known_range),
        between=draft.between,
        weight=draft.weight,
        likelihood=draft.likelihood,
        state_values=draft.state_values,
        title="" if title in (draft.name, _one_line(name)) else title,
        note=draft.note.strip(),
        position=draft.position if on_canvas(draft.position) else None,
        submodel=draft.submodel,
    )


def _amount(ends: tuple[float, float] | None) -> str | None:
    if ends is None:
        return None
    low, high = (repr(end).removesuffix(".0") for end in ends)
    if low == "-inf" or high == "inf":
        return f"at most {high}" if low == "-inf" else f"at least {low}"
    return low if low == high else f"{low} to {high}"


def _remark_on_recall(drafts: Drafts, diagram: Diagram, stated: bool) -> bool:
    """Say what was assumed about memory and order; return whether recall is in doubt."""
    if len(diagram.decisions) < 2 or drafts.decision_order or drafts.recall == "limited":
        return False
    if not decisions_are_ordered(diagram):
        if drafts.recall == "perfect" and not drafts.free_order:
            drafts.notice(
                "The arcs leave the order of the decisions open. They are taken as {}.",
                *diagram.decisions,
            )
        return False
    if drafts.recall or stated or memory_is_drawn(diagram):
        return False
    drafts.notice(
        "The file does not say whether decisions remember earlier ones, so each sees only "
        "its drawn parents. Choose perfect recall if they should."
    )
    return True


def _extras(text: str) -> Extras:
    try:
        return msgspec.json.decode(text or "{}", type=Extras)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise BadWord(f"A property called “{EXTRAS}” is damaged. Delete it.", EXTRAS) from error


def _one_line(text: str) -> str:
    return " ".join(text.split())
