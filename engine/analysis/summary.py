"""A solution in words, as the window, the command line and the report all give it."""

from collections.abc import Iterator, Mapping

from engine.analysis.cases import apart, conditions_text, outcome_texts, period_name, periods_text
from engine.analysis.copies import as_drawn, decisions_of, origin
from engine.analysis.criteria import criteria_text
from engine.analysis.graph_formats import MOST_LISTED, graph_lines
from engine.analysis.graph_outline import GraphOutline, own_graph
from engine.analysis.margins import span_text
from engine.analysis.plan_formats import plan_lines
from engine.analysis.recall import forgets_nothing
from engine.analysis.rounding import noise
from engine.analysis.rule_sentences import NOTHING_TO_CHOOSE, strategy_sentence
from engine.analysis.rules import Rule, RuleSet, policy_rules
from engine.analysis.verdict import Verdict, caveats, guarantee, own_error, premise
from engine.lift.solution import Solution
from engine.model.diagram import Diagram
from engine.model.node import Kind
from engine.model.spread import Spread
from engine.model.total import lacks_price, total_of, units_of
from engine.wording import counted, listed, percent, rounded_to, spoken, within

__all__ = [
    "Verdict",
    "belief_note",
    "caveats",
    "describe",
    "guarantee",
    "headline",
    "margin_note",
    "margin_text",
    "policy_notes",
    "premise",
    "remarks",
    "rule_text",
    "spread_texts",
    "spreads_of",
    "strategy_sentence",
    "turn_note",
    "unpriced_title",
    "value_name",
    "value_text",
]

_MOST_SUMMED_UP = 12  # decisions of a policy graph


def value_name(diagram: Diagram) -> str:
    """What the solver optimises."""
    total = total_of(diagram)
    if diagram.risk_tolerance is None:
        return total.name
    return "Certain equivalent cost" if total.minimised else "Certain equivalent"


def value_text(diagram: Diagram, solution: Solution) -> str:
    """22.5, or 103.2 ± 0.4 for an estimate, which is given no more digits than it has earned."""
    if not diagram.of_kind(Kind.UTILITY):
        return "–"
    total = total_of(diagram)
    value, error = total.shown(solution.value), solution.standard_error
    if solution.approximation:
        return within(value, own_error(solution), total.units, briefly=True)
    if not error > 0:
        return spoken(0 if abs(value) <= noise(diagram, solution) else value, total.units)
    return within(value, error, total.units)


def headline(diagram: Diagram, solution: Solution, sentence: str = "") -> str:
    """As in "22.5: test, then drill unless diffuse". Pass the strategy's sentence if it is made."""
    if not diagram.of_kind(Kind.UTILITY):
        if solution.policies:
            return NOTHING_TO_CHOOSE.capitalize()
        return "Beliefs of a Bayesian network"
    name = f"{value_name(diagram)} " if diagram.criteria else ""
    if lacks_price(diagram):
        name = f"{unpriced_title(diagram, solution)}, at "
    sentence = sentence or strategy_sentence(diagram, solution)
    return f"{name}{value_text(diagram, solution)}: {sentence}"


def unpriced_title(diagram: Diagram, solution: Solution) -> str:
    """What a solution is, in a diagram whose real answer is its frontier."""
    if not total_of(diagram).minimised:
        return "The strategy without a price"
    return f"The cheapest strategy{' found' * (solution.guarantee != 'optimal')}"


def margin_note(diagram: Diagram, solution: Solution) -> str:
    """Empty unless a rule's margin can differ from the cost of deciding otherwise."""
    free = [
        policy
        for name, policy in solution.policies.items()
        if diagram[origin(diagram, name)[0]].is_free
    ]
    free = [policy for policy in free if policy.amounts is None]
    has_margins = any(policy.values is not None and not policy.graph for policy in free)
    if solution.plan or len(free) < 2 or not has_margins:
        return ""
    if forgets_nothing(diagram) and (solution.approximation or solution).guarantee == "optimal":
        return ""
    return "These margins keep the other policies unchanged; choosing those afresh can narrow them."


def turn_note(solution: Solution) -> str:
    """Empty unless the rules need a plan or a policy graph beside them."""
    if own_graph(solution):
        return "These rules sum up a policy graph, which says how to come to each state of belief."
    if solution.plan is None:
        return ""
    return (
        "The order is free, and the plan says which decision comes next. "
        "These rules say only what each does when its turn comes."
    )


def rule_text(diagram: Diagram, rule_set: RuleSet, rule: Rule) -> str:
    """When a rule applies: "if Result is diffuse", "otherwise" or "always"."""
    if rule.when:
        return rule.when
    if rule.conditions:
        seen, periods = apart(rule.conditions)
        parts = [f"if {conditions_text(diagram, seen)}"] if seen else []
        return ", ".join([*parts, periods_text(diagram, periods)] if periods else parts)
    return "otherwise" if len(rule_set.rules) > 1 else "always"


def margin_text(diagram: Diagram, rule_set: RuleSet, rule: Rule) -> str:
    """How a rule's option compares with the next best: "2.5 better" or "tied"; empty if unknown."""
    text = span_text(rule.margins, total_of(diagram).units, rule_set.exact, rule_set.penalty)
    if text.endswith("better") and rule_set.gridded and rule_set.parents:
        text = f"{text.removeprefix('about ')} on average"
    return f"{text} where there is a choice" if text and rule.forced else text


def remarks(diagram: Diagram, rule_set: RuleSet, rule: Rule) -> list[str]:
    """How often a rule applies, and its margin, as far as they are known."""
    alone = rule.forced and rule.margins is None and rule_set.exact
    found = ["the only option" if alone else margin_text(diagram, rule_set, rule)]
    if rule_set.parents and rule.probability is not None:
        found.insert(0, f"{percent(rule.probability)} of the time")
    return [remark for remark in found if remark]


def policy_notes(diagram: Diagram, solution: Solution, rule_set: RuleSet) -> list[str]:
    """What the rules of one decision leave unsaid."""
    node = diagram[rule_set.decision]
    if not rule_set.rules:
        return ["Never reached under this strategy."]
    notes = list(rule_set.notes)
    if rule_set.sometimes_absent and rule_set.gridded:
        notes.append("It does not always come up.")
    elif rule_set.sometimes_absent and not rule_set.uncovered:
        notes.append("In any other case it does not come up.")
    if node.finding in node.available:
        notes.append(f"Fixed to {node.finding} wherever that is available.")
    elif node.finding is not None:
        notes.append(f"Fixed to this {'amount' if node.between else 'option'}.")
    elif node.table is not None:
        mixed = node.table.max(-1).min() < 1
        notes.append(
            "Its imposed policy is random; these are the likeliest options."
            if mixed
            else "This policy is imposed, not chosen."
        )
    if node.same_policy and node.is_free:
        notes.append("The same in every period.")
    if rule_set.uncovered and not (rule_set.gridded and rule_set.notes):
        notes.append("These are the likeliest cases; the policy’s table has the rest.")
    own = solution.policies
    copies = own if diagram.repeats else own.keys() & {node.name}
    policies = (own[name] for name in copies if origin(diagram, name)[0] == node.name)
    if omitted := [name for each in policies for name in as_drawn(diagram, each).omitted]:
        names = listed([diagram[name].label for name in dict.fromkeys(omitted)], most=6)
        notes.append(f"Ignores {names}, which might help but would not fit in a table.")
    return notes


def describe(diagram: Diagram, solution: Solution) -> str:
    """The answer, its guarantee and the rules; for a diagram without decisions, the beliefs."""
    verdict = guarantee(diagram, solution)
    lines = [headline(diagram, solution), criteria_text(diagram, solution), premise(diagram)]
    lines.append(f"{verdict.text}. {verdict.detail}")
    if diagram.risk_tolerance is not None:
        lines.append("Values are certain equivalents.")
    lines = [line for line in (*lines, *caveats(diagram, solution)) if line]
    if solution.policies and not diagram.of_kind(Kind.UTILITY):
        return "\n".join(lines)
    if solution.plan is not None:
        return "\n".join([*lines, "", *plan_lines(diagram, solution)]).rstrip()
    decisions = decisions_of(diagram, solution)
    if graph := own_graph(solution):
        return "\n".join([*lines, *_graph_lines(GraphOutline(diagram, graph), solution, decisions)])
    for decision in decisions:
        lines += ["", *_policy_lines(diagram, solution, decision)]
    if note := margin_note(diagram, solution):
        lines += ["", note]
    if not solution.policies:
        lines += ["", *_belief_lines(diagram, solution)]
    return "\n".join(lines).rstrip()


def _graph_lines(outline: GraphOutline, solution: Solution, decisions: list[str]) -> Iterator[str]:
    """The whole graph if it is small, and else a summary of its first decisions."""
    diagram, is_whole = outline.diagram, outline.size <= MOST_LISTED
    if is_whole:
        planned = {origin(diagram, name)[0] for name in outline.graph.turns}
        decisions = [name for name in decisions if name not in planned]
    for decision in decisions[:_MOST_SUMMED_UP]:
        yield from ("", *_policy_lines(diagram, solution, decision))
    if (more := len(decisions) - _MOST_SUMMED_UP) > 0:
        yield from ("", f"… and {counted(more, 'more decision')}.")
    yield ""
    if is_whole:
        yield from graph_lines(outline)
    else:
        yield f"This sums up a policy graph of {outline.size:,} states. {outline.note}"


def _policy_lines(diagram: Diagram, solution: Solution, decision: str) -> Iterator[str]:
    rule_set = policy_rules(diagram, solution, decision)
    label = diagram[decision].label
    if rule_set.parents or not rule_set.rules:
        yield f"{label}:"
    for rule in rule_set.rules:
        start = f"  {rule_text(diagram, rule_set, rule)} →" if rule_set.parents else f"{label}:"
        remark = "; ".join(remarks(diagram, rule_set, rule))
        yield f"{start} {rule.option}" + (f"  ({remark})" if remark else "")
    yield from (f"  {note}" for note in policy_notes(diagram, solution, rule_set))


def spreads_of(solution: Solution) -> Mapping[str, Spread]:
    return solution.approximation.spreads if solution.approximation else {}


def spread_texts(spread: Spread) -> list[tuple[str, str]]:
    """A quantity's mean and percentiles, each with its name, to about a hundredth of its spread."""
    points = {f"{share}th percentile": spread.percentile(share) for share in (10, 50, 90)}
    step = (spread.percentile(90) - spread.percentile(10) or spread.deviation) / 50
    return [
        (name, spoken(rounded_to(value, min(step, max(abs(value), step) / 10)), digits=6))
        for name, value in {"mean": spread.mean, **points}.items()
    ]


def belief_note(diagram: Diagram) -> str:
    """Empty unless the beliefs are those of one period among many."""
    if diagram.time is None or not diagram.repeats:
        return ""
    last = f"{period_name(diagram)} {diagram.time.periods:,}"
    return f"Of the nodes that repeat, these are the beliefs in {last}, the last."


def _belief_lines(diagram: Diagram, solution: Solution) -> Iterator[str]:
    spreads = spreads_of(solution)
    if note := belief_note(diagram):
        yield note
    for node in diagram:
        if node.name in solution.marginals:
            beliefs = zip(outcome_texts(node), solution.marginals[node.name], strict=True)
            yield f"{node.label}: " + ", ".join(f"{state} {percent(p)}" for state, p in beliefs)
        elif node.name in spreads and node.name not in solution.utilities:
            yield f"{node.label}: " + ", ".join(map(" ".join, spread_texts(spreads[node.name])))
        elif node.name in solution.utilities:
            units = units_of(diagram, node.name)
            yield f"{node.label}: {spoken(solution.utilities[node.name], units)}"
