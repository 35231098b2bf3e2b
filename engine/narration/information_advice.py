"""The value of information in words."""

import math

from engine.analysis.imperfect_information import InformationCurve
from engine.analysis.information import Information
from engine.analysis.questions import Worth
from engine.model.diagram import Diagram
from engine.model.node import Kind
from engine.model.total import total_of
from engine.narration.advice import KNOWING_EVERYTHING, best_information, gain_from, labels
from engine.wording import about, percent

_FORESEEN = "For an event that has yet to happen, that means knowing how it would turn out."


def verdict(diagram: Diagram, found: Information) -> str:
    """What is most worth knowing, and what everything is worth."""
    best, whole = best_information(diagram, found), found.everything
    sentences = [_nothing_alone(found), best]
    if whole and found.pairs and KNOWING_EVERYTHING not in best:
        is_all = _is_all(
            found.combination.worth if found.combination else found.pairs[0].worth, whole
        )
        if best and is_all:
            nothing = "nothing further" if whole.error is None else "next to nothing"
            sentences.append(f"Knowing more than that would gain {nothing}.")
        else:
            sentences.append(gain_from(diagram, KNOWING_EVERYTHING, whole))
    if any(parameter.distribution for parameter in diagram.parameters):
        sentences.append("Doubt about the parameters is left out: they are held at their values.")
    return " ".join(filter(None, sentences))


def _is_all(part: Worth, whole: Worth) -> bool:
    """Whether the two are the same, as far as their errors can tell."""
    if not (part.sound and whole.sound and part.value and whole.value):
        return False
    return math.isclose(part.value, whole.value, abs_tol=max(part.error or 0, whole.error or 0))


def _nothing_alone(found: Information) -> str:
    if information_gaps(found) or any(pair.worth.value for pair in found.pairs):
        return ""
    if not found.pairs:
        return "Nothing more could be known in time for a decision."
    rough = any(pair.worth.error is not None for pair in found.pairs)
    return f"No single observation would improve a decision{' by more than the error' * rough}."


def is_unfinished(found: Information) -> bool:
    return bool(information_gaps(found) or (found.everything and not found.everything.sound))


def together(diagram: Diagram, nodes: tuple[str, ...], decision: str | None, worth: Worth) -> str:
    knowing = f"Knowing {labels(diagram, nodes)}{' together' * (len(nodes) > 1)}"
    text = gain_from(diagram, f"{knowing}, {_moment(diagram, decision)},", worth)
    return f"{text} {_FORESEEN}" if worth.foreseen else text


def worth_of_test(diagram: Diagram, curve: InformationCurve) -> str:
    worth, perfect = curve.worth, curve.perfect
    test = "This sample" if curve.test.size > 1 else "This test"
    sentences = [gain_from(diagram, f"{test}, seen {_moment(diagram, curve.decision)},", worth)]
    if worth.value and perfect.value and worth.sound and perfect.sound:
        share = min(1, worth.value / perfect.value)
        exact = worth.proved and perfect.proved
        part = percent(share) if exact else f"about {share:.0%}"
        sentences.append(f"That is {part} of the value of perfect information.")
    if diagram[curve.node].repeats:
        sentences.append("It is taken afresh in every period.")
    if worth.foreseen:
        sentences.append("It tests how the node would turn out.")
    if missing := sum(each.value is None for _, each in curve.points):
        sentences.append(f"Not computed: {missing} of the curve’s {len(curve.points)} points.")
    return " ".join(sentences)


def _moment(diagram: Diagram, decision: str | None) -> str:
    if decision is None and diagram.recall == "limited":
        return "at every decision possible"
    if decision is None or diagram.free_order:
        return "as early as possible"
    return f"before deciding {labels(diagram, (decision,))}"


def memory(diagram: Diagram, found: Information) -> str:
    if found.memory is None:
        return ""
    unknown = "The value of remembering everything was not determined"
    if found.memory.value is None:
        return f"{unknown}. {found.memory.reason}"
    value, error = found.memory.value, found.memory.error
    gain = about(value, total_of(diagram).units, error) if value else ""
    if found.memory.sound:
        verb = "save" if total_of(diagram).minimised else "add"
        nothing = "nothing" if error is None else "about nothing"
        return f"Remembering everything would {verb} {gain or nothing}."
    return f"{unknown}; the best strategy found with it gains {gain}." if gain else f"{unknown}."


def information_note(diagram: Diagram) -> str:
    gain = "best strategy" if diagram.risk_tolerance is None else "best certain equivalent"
    later = ", and remembered afterwards" if diagram.recall == "perfect" else ""
    moment = "as soon as it is settled" if diagram.free_order else f"before a decision{later}"
    note = f"Each figure is what the {gain} gains if one outcome is known for sure {moment}."
    if any(node.when for node in diagram.of_kind(Kind.CHANCE)):
        note += f" {_FORESEEN}"
    if any(diagram[name].repeats for name in diagram.decisions):
        note += " A repeated decision knows it in every period."
    return note


def information_gaps(found: Information) -> str:
    """How many values are missing or not proved; empty if all are in."""
    missing = sum(pair.worth.value is None for pair in found.pairs)
    unproved = sum(not pair.worth.sound for pair in found.pairs) - missing
    counts = ((missing, "not computed"), (unproved, "not proved"))
    parts = [f"{count:,} {'is' if count == 1 else 'are'} {what}" for count, what in counts if count]
    return f"Of {len(found.pairs):,} pairs, {' and '.join(parts)}." if parts else ""
