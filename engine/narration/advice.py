"""The analyses in words: what to do, what it is worth, what is at risk and what to pay."""

import re
from collections import Counter
from dataclasses import replace

from engine.analysis import summary
from engine.analysis.criteria import criteria_text
from engine.analysis.information import Information
from engine.analysis.price import BreakEven, break_even
from engine.analysis.profiles import RiskProfile
from engine.analysis.questions import Worth
from engine.analysis.risk import Risk
from engine.analysis.rule_sentences import UNSAID
from engine.analysis.rules import yes_index
from engine.analysis.variants import is_sound
from engine.analysis.what_if import WhatIf
from engine.lift.solution import Solution
from engine.model.diagram import Diagram
from engine.model.node import Kind
from engine.model.total import lacks_price, total_of
from engine.narration.downside import counts_money, downside
from engine.narration.pairs import moment_of
from engine.units import is_money
from engine.wording import about, compared, earned, listed, spoken, with_error

UNPROVED = "(not proved)"
KNOWING_EVERYTHING = "Knowing everything that could be known"
NOT_PROVED = "“Not proved” marks a number that rests on sampling, or on a strategy not proved best."


def marked(text: str, proved: bool) -> str:
    return text if proved else f"{text} {UNPROVED}"


def told_apart(diagram: Diagram) -> Diagram:
    """With names added to the titles that several nodes share, as imported ones often do."""
    uses = Counter(node.label for node in diagram)
    retitled = [
        replace(
            node,
            title=""
            if node.title in node.name.replace("_", " ")
            else f"{node.title} ({node.name})",
        )
        for node in diagram
        if node.title and uses[node.title] > 1
    ]
    return diagram.with_nodes(*retitled) if retitled else diagram


def recommendation(
    diagram: Diagram, solution: Solution, risk: Risk | None, found: Information | None = None
) -> str:
    sentences = [
        choice(diagram, solution, risk),
        f"On average: {own}." if (own := criteria_text(diagram, solution)) else "",
        cautions(diagram, solution, risk) if risk else "",
        best_information(diagram, found) if found else "",
    ]
    return " ".join(filter(None, sentences))


def choice(diagram: Diagram, solution: Solution, risk: Risk | None) -> str:
    """What to do, and what that is worth."""
    told = (tell(diagram, solution, risk) for tell in (_plan, _worth))
    return " ".join(filter(None, (summary.premise(diagram), *told)))


def cautions(diagram: Diagram, solution: Solution, risk: Risk) -> str:
    """As in "We lose money 61% of the time. Pay at most 12.5 for the test."."""
    if not diagram.of_kind(Kind.UTILITY):
        return ""
    price = break_even(diagram, solution, risk)
    text = downside(diagram, risk.profile)
    return f"{text} {_price(diagram, price)}" if price else text


def chosen_word(diagram: Diagram) -> str:
    """For the strategy that was solved for, which without a price is no recommendation."""
    if not lacks_price(diagram):
        return "recommended"
    return "cheapest" if total_of(diagram).minimised else "unpriced best"


def loss_name(diagram: Diagram) -> str:
    return "Chance of loss" if counts_money(diagram) else "Chance below 0"


def best_information(diagram: Diagram, found: Information) -> str:
    """The best single node, and the combination or the whole where that says more."""
    single = _best_pair(diagram, found)
    if few := found.combination:
        together = " together" if len(few.nodes) > 1 else ", wherever it could be seen,"
        names = listed([_name(diagram, name) for name in few.nodes])
        return f"{single} {gain_from(diagram, f'Knowing {names}{together}', few.worth)}".strip()
    if not single and found.everything and found.everything.value:
        return gain_from(diagram, KNOWING_EVERYTHING, found.everything)
    return single


def _best_pair(diagram: Diagram, found: Information) -> str:
    best = found.pairs[0] if found.pairs else None
    if best is None or not best.worth.value:
        return ""
    node = _name(diagram, best.node)
    moment = moment_of(diagram, best) or f"deciding {_name(diagram, best.decision)}"
    knowing = f"Knowing {node} before {moment}"
    if diagram[best.decision].repeats and diagram[best.node].repeats:
        knowing = f"Knowing {node} in every period, before {moment},"
    if best.worth.foreseen:
        knowing = f"Knowing how {node} would turn out, before {moment},"
    return gain_from(diagram, knowing, best.worth)


def gain_from(diagram: Diagram, knowing: str, worth: Worth) -> str:
    """As in "Knowing Oil would add 32.5."."""
    total = total_of(diagram)
    verb, link = ("save", "on") if total.minimised else ("add", "to")
    if worth.value is None:
        return f"{knowing} was not valued. {worth.reason}"
    gain = about(worth.value, total.units, worth.error) if worth.value else "nothing"
    if worth.value and worth.error and worth.error > worth.value / 4:  # more than "about" admits
        gain = with_error(worth.value, total.units, worth.error)
    if worth.sound:
        within = " beyond the error" if not worth.value and worth.error is not None else ""
        return f"{knowing} would {verb} {gain}{within}."
    return f"{knowing} {verb}s {gain} {link} the best strategy found {UNPROVED}."


def exactness(profile: RiskProfile) -> str:
    if profile.exact:
        return "The chances are exact."
    if profile.simulated:
        return f"The chances are estimated from {profile.samples:,} simulated paths."
    moments = "; the mean and standard deviation are exact" if profile.moments_exact else ""
    return f"The chances are estimated from {profile.samples:,} samples{moments}."


def attitude(diagram: Diagram, solution: Solution) -> str:
    if diagram.risk_tolerance is None:
        return ""
    total = total_of(diagram)
    tolerance = spoken(diagram.risk_tolerance, total.units)
    levels = solution.expected_utility, solution.value
    mean, sure = compared(list(map(total.shown, levels)), total.units)
    return (
        f"At a risk tolerance of {tolerance}, the mean of {mean} is as good as a sure "
        f"{marked(sure, is_sound(solution))}."
    )


def _is_best(solution: Solution) -> bool:
    """A continuous model's strategy counts as best if it is so on its grid."""
    return (solution.approximation or solution).guarantee == "optimal"


def timing(solution: Solution, seconds: float, limit: float) -> str:
    solving, analysing = (f"{max(0.01, each):.2f} s" for each in (solution.seconds, seconds))
    return (
        f"Solving took {solving}, and the analyses took {analysing} of the {limit:g} s that they "
        "share."
    )


def change(diagram: Diagram, answer: WhatIf, base: Solution) -> str:
    """How a what-if compares with the base solution."""
    size = about(abs(answer.difference), total_of(diagram).units, answer.error)
    same = "The same as" if answer.error is None else "About the same as"
    than = f"{size[:1].upper()}{size[1:]} {_more_or_less(diagram, answer.difference)} than"
    value = summary.value_text(diagram, base)
    what = "cost" if total_of(diagram).minimised else "value"
    text = f"{than if answer.difference else same} the base {what}, {value}."
    return f"{text} {own}." if (own := criteria_text(diagram, answer.solution)) else text


def _more_or_less(diagram: Diagram, gain: float) -> str:
    return "more" if total_of(diagram).shown(gain) > 0 else "less"


def cost(diagram: Diagram, answer: WhatIf, base: Solution) -> str:
    """What an imposed policy costs."""
    size = about(abs(answer.difference), total_of(diagram).units, answer.error)
    nothing = "nothing" if answer.error is None else "about nothing"
    rival = "the optimum" if _is_best(base) else "the best strategy found"
    if answer.difference > 0:
        return f"Gains {marked(size, answer.sound)} over {rival}."
    size = marked(size if answer.difference else nothing, answer.sound)
    return f"Costs {size} against {rival}."


def labels(diagram: Diagram, names: tuple[str, ...]) -> str:
    return listed([_name(diagram, name) for name in names], most=3)


def _name(diagram: Diagram, name: str) -> str:
    """A node inside a sentence, where "Drill?" would seem to end it."""
    return diagram[name].label.rstrip("? ") or diagram[name].label


def _plan(diagram: Diagram, solution: Solution, risk: Risk | None) -> str:
    sentence = summary.strategy_sentence(diagram, solution)
    first = ""
    if solution.utilities and risk and risk.decision and risk.chosen and _opens(solution, risk):
        first = f"“{risk.chosen}” for {_name(diagram, risk.decision)}"
    if sentence.startswith(UNSAID):
        return f"Follow {sentence}" + (f", starting with {first}." if first else ".")
    if first and len(solution.policies) == 1 and risk and sentence.endswith(risk.chosen or ""):
        return f"Choose {first}."
    sentence = _without_equations(diagram, sentence)
    if any(sentence.startswith(f"{diagram[name].label} =") for name in diagram.decisions):
        return f"Choose {sentence}."
    return f"{sentence[:1].upper()}{sentence[1:]}."


def _without_equations(diagram: Diagram, sentence: str) -> str:
    """As in "choose “phase III” for Next step", where one option is all that a clause says."""
    for node in map(diagram.__getitem__, diagram.decisions):
        options = "|".join(map(re.escape, node.states))
        deed = rf"(?:^|(?<=[,;] )|(?<=then )){re.escape(node.label)} = ({options})(?=;|, then |$)"
        for found in reversed(list(re.finditer(deed, sentence))) if options else ():
            said = f"choose “{found[1]}” for {_name(diagram, node.name)}"
            sentence = sentence[: found.start()] + said + sentence[found.end() :]
    return sentence


def _opens(solution: Solution, risk: Risk) -> bool:
    """Whether the decision is always taken, and in a plan taken first."""
    if solution.plan is not None and solution.plan.node != risk.decision:
        return False
    if (policy := solution.policies.get(risk.decision or "")) is None:
        return False  # each period has a policy of its own
    taken = solution.marginals[policy.decision].nonzero()[0].tolist()
    return [policy.options[option] for option in taken] == [risk.chosen]


def _worth(diagram: Diagram, solution: Solution, risk: Risk | None) -> str:
    if not diagram.of_kind(Kind.UTILITY):
        return ""
    sure = "" if diagram.risk_tolerance is None else "a sure "
    subject = "That" if solution.policies else "The model"
    value = summary.value_text(diagram, solution)
    total = total_of(diagram)
    start = f"{subject} {'costs' if total.minimised else 'is worth'} {sure}{value}"
    if total.name.startswith("Net "):
        start += f" in {total.name.lower()}"
    if not _is_best(solution) and solution.policies:
        start += " (not proved best)"
    if risk is None or risk.decision is None or (rival := risk.rival) is None:
        return f"{start}."
    label = _name(diagram, risk.decision)
    once = risk.chosen and not diagram[risk.decision].repeats
    plan = f"{'choosing' if once else 'always choosing'} “{rival.option}” for {label}"
    if rival.option in diagram[risk.decision].available:
        plan += " wherever it is available"
    if not rival.shortfall:
        equally = "just as well" if rival.error is None else "about as well"
        return f"{start}; {marked(f'{plan} does {equally}', rival.sound)}."
    if rival.value == 0:  # the margin would only repeat the value
        return f"{start}, against {marked(total.text(0), rival.sound)} for {plan}."
    margin = about(abs(rival.shortfall), total_of(diagram).units, rival.error)
    margin = marked(f"{margin} {_more_or_less(diagram, rival.shortfall)}", rival.sound)
    return f"{start}, which is {margin} than {plan}."


def _price(diagram: Diagram, price: BreakEven) -> str:
    name = _name(diagram, price.decision)
    thing = f"choosing “{price.option}” for {name}"
    if price.worth <= 0:
        free = f"Even at no cost, {thing} would not beat the best other option"
        return f"{marked(free, price.sound)}."
    units = total_of(diagram).units
    most, asked = compared([earned(price.worth, price.error), price.price], units)
    now = f", not the {asked} it costs now" if price.price > price.worth else ""
    verb = "Pay" if is_money(units) or not units else "Give up"
    states = diagram[price.decision].states
    if ((yes := yes_index(states)) is not None and states[yes] == price.option) or (
        price.option.casefold() == name.casefold()
    ):
        thing = f"“{name}”"
    return f"{verb} at most {marked(most, price.sound)} for {thing}{now}."
