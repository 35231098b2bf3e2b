"""The inputs of a model: its settings, parameters and series, and each node's definition."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, zip_longest

from engine import Diagram, Kind, Node, Series
from engine.analysis.rescaling import names_in
from engine.model.calculated import formula_of
from engine.model.continuity import is_random
from engine.model.definitions import NoisyMax
from engine.model.node import ALWAYS
from engine.model.ticks import in_words
from engine.model.total import total_of
from engine.narration.blocks import Table, Text
from engine.narration.chart import titled
from engine.narration.sheets import Cell, Number, ResultSheet
from engine.wording import amount, counted
from meugui.report.blocks import Block, Definition
from meugui.report.condensing import Entry, condensed
from meugui.report.lengths import Length
from meugui.report.node_tables import typed, typed_table

_MOST_LISTED = 6  # states
_LINE = 100  # letters
_POINTS_ACROSS = 4  # of a series
_LONGEST_NOTE = 2000  # letters
_RECALL = {
    "perfect": "A decision remembers the earlier ones, and all that they saw.",
    "limited": "A decision knows only what it is said to see.",
}
_WEIGHTS = {
    "start": "Every period counts but the last.",
    "end": "Every period counts but period 0.",
    "half-cycle": "The first and the last period count half (a half-cycle correction).",
    "all": "Every period counts in full.",
}


def appendix(diagram: Diagram, length: Length) -> Iterator[Block]:
    """What was typed, and not what formulas make of it. Whatever has no room is named."""
    yield Text(settings(diagram), "intro")
    yield from _parameters(diagram, length.input_rows // 2)
    left = length.input_rows - min(len(diagram.parameters), length.input_rows // 2)
    yield Text("Series and nodes" if diagram.series else "Nodes", "heading")
    nodes = [diagram[name] for name in diagram.order]
    entries = [_entry(_series(each, length.rows)) for each in diagram.series[:left]]
    entries += condensed(_entry(_node(diagram, node, length.rows)) for node in nodes[: 2 * left])
    unread = len(diagram.series[left:]) + len(nodes[2 * left :])
    yield from _within(entries, left, unread)


def _entry(blocks: Iterator[Block]) -> Entry:
    head, *rest = blocks
    assert isinstance(head, Definition)
    return head, rest


def _within(entries: list[Entry], room: int, unread: int) -> Iterator[Block]:
    """The longest tables give way first, so that every node is at least named."""
    blocks = [block for head, rest in entries for block in (head, *rest)]
    tables = sorted((each for each in blocks if isinstance(each, Table)), key=_rows)
    others = sum(_rows(each) for each in blocks if not isinstance(each, Table))
    kept = {id(each) for each in tables}
    if others <= room:  # else it can only be a sample, and bare names would tell nothing
        totals = accumulate(map(_rows, tables))
        kept = {id(each) for each, n in zip(tables, totals, strict=True) if others + n <= room}
    for done, (head, rest) in enumerate(entries):
        if room < 0:
            unread += sum(each.count for each, _ in entries[done:])
            break
        for block in (head, *rest):
            if isinstance(block, Table) and id(block) not in kept:
                yield Text("Its table is left out.", "note")
                continue
            room -= _rows(block)
            yield block
    if unread:
        yield Text(f"Left out: {counted(unread, 'more definition')}.", "note")


def _rows(block: Block) -> int:
    if isinstance(block, Definition):
        return 1 + len(block.name * block.is_wide + block.text) // _LINE + bool(block.formula)
    return len(block.sheet.rows) + 2 if isinstance(block, Table) else 1


def _parameters(diagram: Diagram, most: int) -> Iterator[Block]:
    rows: list[tuple[Cell, ...]] = [
        (
            p.name,
            Number(p.value, amount(p.value)) if p.formula else typed(p.value),
            *("" if end is None else typed(end) for end in (p.low, p.high)),
            "; ".join(filter(None, (p.formula, p.distribution))),
            p.note[:_LONGEST_NOTE],
        )
        for p in diagram.parameters[:most]
    ]
    if rows:
        kinds = ["formula"] * any(p.formula for p in diagram.parameters)
        kinds += ["distribution"] * any(p.distribution for p in diagram.parameters)
        headers = "Parameter", "Value", "Low", "High", " or ".join(kinds).capitalize(), "Note"
        yield Text("Parameters", "heading")
        yield Table(ResultSheet(headers, rows).without_blank_columns())
    if more := len(diagram.parameters) - len(rows):
        yield Text(f"Left out: {counted(more, 'more parameter')}.", "note")
    pairs = [(each.first, each.second, typed(each.value)) for each in diagram.correlations[:most]]
    if pairs:
        yield Table(ResultSheet(("Parameter", "With", "Correlation"), pairs))
    if more := len(diagram.correlations) - len(pairs):
        yield Text(f"Left out: {counted(more, 'more correlation')}.", "note")


def _series(series: Series, most: int) -> Iterator[Block]:
    count, span = len(series.keys), f"{typed(series.keys[0])} to {typed(series.keys[-1])}"
    text = f"{counted(count, 'row')}, with keys from {span}. {series.note[:_LONGEST_NOTE]}"
    yield Definition(series.name, "Series", text.strip())
    height = max(-(-count // _POINTS_ACROSS), min(count, 4))
    if height > most:
        yield Text("Its rows are left out.", "note")
        return
    columns: list[list[Cell]] = [
        list(map(typed, own[start : start + height]))
        for start in range(0, count, height)
        for own in (series.keys, series.values)
    ]
    rows: list[tuple[Cell, ...]] = list(zip_longest(*columns, fillvalue=""))
    yield Table(ResultSheet(("Key", "Value") * (len(columns) // 2), rows))


def _node(diagram: Diagram, node: Node, most: int) -> Iterator[Block]:
    for each in node.definitions:
        head = Definition(node.label, kind_of(node), description(diagram, node), node.formula)
        if each is not node:
            head = Definition("", "", "In its first period:", each.formula)
        match list(typed_table(diagram, each, most)):
            case [Table(sheet)] if line := _as_a_line(each, sheet):
                yield replace(head, text=f"{head.text}\n{line}".strip())
            case blocks:
                yield from (head, *blocks)


def _as_a_line(node: Node, sheet: ResultSheet) -> str:
    """A table of one row, a short column or a copy, which are better as text; else empty."""
    headers, rows = sheet.headers, sheet.rows
    if len(rows) == 1 and len(headers) <= _MOST_LISTED and all(map(_is_number, rows[0])):
        return "; ".join(f"{name}: {cell}" for name, cell in zip(headers, rows[0], strict=True))
    if len(node.parents) != 1 or len(rows) > _MOST_LISTED:
        return ""
    if not node.states and len(headers) == 2:
        cases = "; ".join(f"{state}: {cell}" for state, cell in rows)
        return f"{headers[1]}, by {headers[0]}. {cases}"
    ones = [(own, *("1" if own == s else "0" for s in node.states)) for own in node.states]
    is_copy = [tuple(map(str, row)) for row in rows] == ones
    return f"Always the same as {headers[0]}." * is_copy


def _is_number(cell: Cell) -> bool:
    return isinstance(cell, Number)


def kind_of(node: Node) -> str:
    if node.is_quantity:
        return "Distribution" if is_random(node) else "Calculation"
    return node.kind.capitalize()


def settings(diagram: Diagram) -> str:
    parts = ["Utilities add." if diagram.combination == "sum" else "Utilities multiply."]
    parts *= bool(diagram.of_kind(Kind.UTILITY))
    for each in diagram.criteria:
        weight = "no price" if each.weight is None else f"weight {typed(each.weight)}"
        aim = "minimised" if each.minimise else "maximised"
        if diagram.repeats:
            weight += f" and {_discount(diagram, each.discount)}"
        parts.append(f"{titled(each.name, each.units)} is {aim}, with {weight}.")
    if diagram.units and not diagram.criteria:
        parts.append(f"They are in {diagram.units}.")
    if diagram.risk_tolerance is not None:
        parts.append(
            f"The risk tolerance is {typed(diagram.risk_tolerance, total_of(diagram).units)}."
        )
    if diagram.repeats and (time := diagram.time):
        length = f"{typed(time.length)} {time.unit}{'s' * (time.length != 1)}"
        parts.append(f"The periods are 0 to {time.periods:,}, of {length} each.")
        parts.append(_weights(time.weights))
        if not diagram.criteria:
            parts.append(f"There is {_discount(diagram, time.discount)}.")
    if diagram.decisions:
        parts.append(_RECALL[diagram.recall] * (len(diagram.decisions) > 1 or diagram.repeats))
    if diagram.free_order:
        parts.append("The order of the decisions is free.")
    if any(node.when and node.states for node in diagram):
        parts.append(
            "A node that does not happen is n/a, and cases that cannot arise are left out."
        )
    return " ".join(filter(None, parts))


def _discount(diagram: Diagram, rate: float) -> str:
    assert diagram.time is not None
    formula = f"{formula_of(rate)} = " * bool(names_in(formula_of(rate)))
    if not rate and not formula:
        return "no discounting"
    return f"a discount rate of {formula}{amount(100 * rate)}% per {diagram.time.unit}"


def _weights(weights: str) -> str:
    return _WEIGHTS.get(weights, f"Each period has the weight {weights}.")


def _timing(node: Node) -> Iterator[str]:
    if node.repeats:
        yield f"Repeats from period {node.starts:,}." if node.starts else "Repeats."
    if node.same_policy:
        yield "Follows one policy in every period."
    if node.period_weights:
        yield _weights(node.period_weights)


def description(diagram: Diagram, node: Node) -> str:
    if node.kind is Kind.DECISION:
        seen = ", ".join(diagram[parent].label for parent in node.parents)
        options = f"Options: {', '.join(node.states)}"
        if node.between:
            options = f"An amount from {' to '.join(str(typed(end)) for end in node.between)}"
        parts = [f"{options}.", seen and f"Sees: {seen}."]
        parts.append("" if node.finding is None else f"Fixed to {node.finding}.")
        parts.append("" if node.table is None else "Follows this imposed policy.")
    elif node.kind is Kind.CHANCE:
        parts = [_chances(node), "" if node.finding is None else f"Known to be {node.finding}."]
        if node.likelihood is not None:
            given = zip(node.states, map(amount, node.likelihood), strict=True)
            parts.append(f"Likelihood of the evidence: {', '.join(map(' '.join, given))}.")
    else:
        plain = node.weight == 1 and not formula_of(node.weight)
        parts = ["" if plain else f"It has the weight {typed(node.weight)}."]
        if not diagram.counts_in_total(node.name):
            parts.append("It counts only through the utilities that are calculated from it.")
        elif criterion := diagram.criterion_of(node.name):
            parts.append(f"It counts toward {criterion.name}.")
    parts[1:1] = _conditions(diagram, node)
    parts[:0] = _timing(node)
    values = zip(node.states, node.state_values or (), strict=False)
    if meanings := [f"{state} = {typed(value)}" for state, value in values if value is not None]:
        parts.append(f"In formulas, {', '.join(meanings)}.")
    return " ".join(filter(None, [*parts, node.note[:_LONGEST_NOTE]]))


def _conditions(diagram: Diagram, node: Node) -> Iterator[str]:
    if node.when:
        verb = "Counts" if node.kind is Kind.UTILITY else "Happens"
        yield f"{verb} only if {in_words(diagram, node.when)}."
    for option, text in node.available.items():
        yield f"“{option}” is available only if {in_words(diagram, text)}."
    for parent, text in node.seen_when.items():
        yield f"{diagram[parent].label} is seen only if {in_words(diagram, text)}."
    if node.revealed:
        only = "" if node.revealed == ALWAYS else f", if {in_words(diagram, node.revealed)}"
        yield f"Seen as soon as it is settled{only}."


def _chances(node: Node) -> str:
    if isinstance(node.definition, NoisyMax):
        strongest = node.states[0 if node.definition.strongest == "first" else -1]
        return (
            "Independent causes: each row is what one alone would give. The strongest state wins, "
            f"and the strongest of all is {strongest}."
        )
    return ""
