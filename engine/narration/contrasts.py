"""How one answer differs from another, in words and cells, for edits and scenarios alike."""

from typing import Any

from engine.analysis import summary
from engine.analysis.comparison import Answer, Comparison
from engine.analysis.rounding import noise
from engine.analysis.rules import policy_rules
from engine.analysis.variants import error_of, is_sound
from engine.model.total import total_of
from engine.narration import sheets
from engine.narration.advice import marked
from engine.wording import about, compared, earned, listed

_MOST_RULES = 3


def value_change(found: Comparison) -> str:
    """As in "expected utility falls from 22.5 to 10"."""
    before, after = found.before, found.after
    total, name = total_of(after.diagram), value_name(after)
    if found.difference is None:
        old, new = summary.value_text(*before), summary.value_text(*after)
        return f"the {value_name(before)} was {old}, and the {name} is now {new}"
    old, new = compared([shown_value(before), shown_value(after)], total.units)
    roughly = "about " * (found.error is not None)
    if not found.difference:
        return marked(f"the {name} stays at {roughly}{new}", found.sound)
    verb = "rises" if total.shown(found.difference) > 0 else "falls"
    return marked(f"the {name} {verb} from {roughly}{old} to {roughly}{new}", found.sound)


def value_name(answer: Answer) -> str:
    name = summary.value_name(answer.diagram)
    return name[0].lower() + name[1:]


def shown_value(answer: Answer) -> float:
    diagram, solution = answer
    value = 0.0 if abs(solution.value) <= noise(diagram, solution) else solution.value
    return earned(total_of(diagram).shown(value), error_of(solution))


def is_same_strategy(found: Comparison) -> bool:
    return not found.changed and (not found.loss or found.is_gradual)


def strategy_change(found: Comparison) -> str:
    """As in "the strategy changes from “drill” to “do not drill”"."""
    subject = "the strategy" if found.sound else "the best strategy found"
    if is_same_strategy(found):
        verb = "hardly changes" if found.is_gradual else "stays the same"
        return f"{subject} {'reads the same' if found.loss is None else verb}"
    old, new = _sentence(found.before), _sentence(found.after)
    if old and new and old != new:
        return f"{subject} changes from “{old}” to “{new}”"
    return f"{subject} {_changes_at(found)}"


def new_strategy(found: Comparison) -> str:
    """For a cell."""
    if is_same_strategy(found):
        return "about the same" if found.is_gradual else "the same"
    if (new := _sentence(found.after)) and new != _sentence(found.before):
        return new
    return _changes_at(found)


def keeping(found: Comparison, old: str) -> str:
    """A sentence on what the ``old`` strategy would lose; empty if it is still the strategy."""
    if is_same_strategy(found) and not found.loss:
        return ""
    if found.loss is None:
        return f"What keeping {old} would lose is not known. {found.reason}"
    total = total_of(found.after.diagram)
    start = f"Keeping {old}{', as far as the model allows,' * found.adapted} would"
    size = about(abs(found.loss), total.units, found.error)
    if found.loss < 0:
        return f"{start} do better by {size}, so the search should be given more time."
    if not found.loss:
        return f"{start} do {'just' if found.error is None else 'about'} as well."
    least = "" if is_sound(found.after.solution) or found.adapted else "at least "
    return (
        f"{start} cost {least}{size} more." if total.minimised else f"{start} lose {least}{size}."
    )


def rules_text(answer: Answer, decision: str) -> str:
    """One decision's rules in a line; "–" if the answer has no such decision."""
    diagram, solution = answer
    if decision not in diagram.decisions:
        return "–"
    rule_set = policy_rules(diagram, solution, decision, _MOST_RULES)
    if not rule_set.parents:
        return "; ".join(rule.option for rule in rule_set.rules) or "never reached"
    rules = (
        f"{rule.option} {summary.rule_text(diagram, rule_set, rule)}" for rule in rule_set.rules
    )
    return "; ".join(rules) + "; …" * bool(rule_set.uncovered) or "never reached"


def label_of(found: Comparison, decision: str) -> str:
    diagram = found.after.diagram if decision in found.after.diagram else found.before.diagram
    return diagram[decision].label


def value_cell(answer: Answer) -> sheets.Number:
    diagram, solution = answer
    return sheets.level(diagram, solution.value, is_sound(solution), error_of(solution) or None)


def change_cell(found: Comparison) -> sheets.Number:
    total = total_of(found.after.diagram)
    change = None if found.difference is None else total.shown(found.difference)
    return sheets.number(change, total.units, error=found.error)


def as_json(found: Comparison) -> dict[str, Any]:
    solution = found.after.solution
    optional = {"criteria": dict(solution.criteria), "error": found.error, "reason": found.reason}
    return {
        "value": solution.value,
        "difference": found.difference,
        "changed": list(found.changed),
        "strategy": summary.strategy_sentence(*found.after),
        "loss_if_kept": found.loss,
        "proved": found.proved,
    } | {key: value for key, value in optional.items() if value}


def _sentence(answer: Answer) -> str:
    """Empty if the strategy is too long to say."""
    sentence = summary.strategy_sentence(*answer)
    return "" if sentence.startswith(("a strategy for ", "a policy for ")) else sentence


def _changes_at(found: Comparison) -> str:
    names = listed([label_of(found, name) for name in found.changed], most=3)
    return f"changes at {names}" if names else "changes"
