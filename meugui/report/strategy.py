"""The part of a report that gives the rules, the plan or the beliefs."""

from collections.abc import Generator, Iterator

from engine import Diagram, Kind, Solution
from engine.analysis import summary
from engine.analysis.cases import row_text
from engine.analysis.copies import decisions_of
from engine.analysis.graph_outline import GraphOutline, own_graph
from engine.analysis.plan_outline import outline
from engine.analysis.policy_slices import Slices, has_chart
from engine.analysis.rules import RuleSet, policy_rules
from engine.model.total import lacks_price
from engine.narration import advice, sheets
from engine.narration.blocks import Finding, Table, Text, paragraph
from engine.narration.graph_views import graph_findings
from engine.narration.policy_charts import policy_drawing
from engine.narration.sheets import ResultSheet
from engine.narration.study import Study
from engine.wording import counted, listed
from meugui.report.lengths import Length


def strategy(study: Study, length: Length) -> Iterator[Finding]:
    diagram, solution = study.diagram, study.solution
    most = length.rules
    if not solution.policies:
        yield from beliefs(diagram, solution, most)
        return
    if not solution.utilities:
        return
    if lacks_price(diagram):
        yield Text(summary.unpriced_title(diagram, solution), "heading")
        verdict = summary.guarantee(diagram, solution)
        said = advice.recommendation(diagram, solution, study.risk)
        yield paragraph(said, f"{verdict.text}.", verdict.detail)
    if solution.plan is not None:
        yield from _plan(study, most)
        return
    listed_ones = yield from _rules(diagram, solution, most)
    if graph := own_graph(solution):
        yield from graph_findings(GraphOutline(diagram, graph), most)
    yield from _charts(diagram, solution, listed_ones, length.policy_charts)


def first_rules(study: Study, most: int) -> Iterator[Finding]:
    """The start of the strategy, for a summary."""
    diagram, solution = study.diagram, study.solution
    found = list(_plan(study, most + 1) if solution.plan else _rules(diagram, solution, most + 1))
    sheet = next(each.sheet for each in found if isinstance(each, Table))
    yield Table(ResultSheet(sheet.headers, sheet.rows[:most]).without_blank_columns())
    if len(sheet.rows) > most or any(isinstance(each, Text) for each in found):
        yield Text("There is more under “The strategy”.", "note")


def _rules(
    diagram: Diagram, solution: Solution, most: int
) -> Generator[Finding, None, list[RuleSet]]:
    """Of one decision after another, until there are ``most`` rows. Returns those listed."""
    rule_sets: list[RuleSet] = []
    rows: list[tuple[sheets.Cell, ...]] = []
    notes: dict[str, list[str]] = {}  # with the decisions that each is about
    decisions = decisions_of(diagram, solution)
    for decision in decisions[:most]:
        if len(rows) >= most:
            break
        rule_set, label = policy_rules(diagram, solution, decision), diagram[decision].label
        rule_sets.append(rule_set)
        rows += [
            (
                "" if index else label,
                summary.rule_text(diagram, rule_set, rule),
                rule.option,
                "" if rule.probability is None else sheets.chance(rule.probability),
                summary.margin_text(diagram, rule_set, rule),
            )
            for index, rule in enumerate(rule_set.rules)
        ]
        for note in summary.policy_notes(diagram, solution, rule_set):
            notes.setdefault(note, []).append(label)
    headers = ("Decision", "When", "Choose", "How often", "Against the next best option")
    yield Table(ResultSheet(headers, rows).without_blank_columns())
    if note := summary.margin_note(diagram, solution):
        yield Text(note, "note")
    yield from (Text(f"{listed(names, most=6)}: {note}", "note") for note, names in notes.items())
    if more := len(decisions) - len(rule_sets):
        yield Text(f"Left out: the rules of {counted(more, 'later decision')}.", "note")
    return rule_sets


def _charts(
    diagram: Diagram, solution: Solution, rule_sets: list[RuleSet], most: int
) -> Iterator[Finding]:
    """Of the first few policies that are more than one constant."""
    varying = [
        each for each in rule_sets if each.varies and has_chart(diagram, solution, each.decision)
    ]
    for rule_set in varying[:most]:
        drawing = policy_drawing(Slices(diagram, solution, rule_set.decision), rule_set, {})
        yield from (Text(drawing.description, "heading"), drawing)
    if len(varying) > most:
        yield Text(f"Left out: the charts of {counted(len(varying) - most, 'more rule')}.", "note")


def beliefs(diagram: Diagram, solution: Solution, most: int) -> Iterator[Finding]:
    """Of the first ``most`` chance nodes."""
    nodes = diagram.of_kind(Kind.CHANCE)
    if note := summary.belief_note(diagram):
        yield Text(note, "intro")
    chances = [
        (
            "" if index else node.label,
            row_text(node, state),
            sheets.chance(solution.marginals[node.name][index]),
        )
        for node in nodes[:most]
        for index, state in enumerate(node.outcomes)
    ]
    if chances:
        yield Table(ResultSheet(("Node", "State", "Probability"), chances))
    if (more := len(nodes) - most) > 0:
        yield Text(f"Left out: {counted(more, 'more node')}.", "note")
    rows: list[tuple[sheets.Cell, ...]] = []
    for name, spread in summary.spreads_of(solution).items():
        texts = dict(summary.spread_texts(spread))
        values = (spread.mean, *map(spread.percentile, (10, 50, 90)))
        rows.append((diagram[name].label, *map(sheets.Number, values, texts.values())))
    if rows:
        yield Table(ResultSheet(("Quantity", *map(str.capitalize, texts)), rows))


def _plan(study: Study, most: int) -> Iterator[Finding]:
    rows = [
        (
            f"{sheets.indent(row.depth)}{row.text}{f' ({row.note})' if row.note else ''}",
            row.option,
            sheets.chance(row.probability),
            row.margin,
        )
        for row in outline(study.diagram, study.solution, most)
    ]
    yield Text("The order is free: what is seen settles which decision comes next.", "intro")
    headers = ("Step", "Choose", "How often", "Against the next best option")
    yield Table(ResultSheet(headers, rows).without_blank_columns())
