"""The first page of a report, which stands alone."""

import re
import textwrap
from collections.abc import Iterator
from functools import partial

from engine import Diagram, Kind
from engine.analysis import summary as answer
from engine.analysis.criteria import criterion_texts
from engine.analysis.frontier import Frontier
from engine.analysis.margin_tornado import Margins
from engine.model.total import criteria_in_use, has_trade_off, lacks_price, total_of
from engine.narration import (
    advice,
    margin_views,
    risk_sheets,
    sensitivity_advice,
    sensitivity_charts,
    sheets,
)
from engine.narration import frontier as told
from engine.narration.blocks import Drawing, Table, Text, paragraph
from engine.narration.sheets import Number, ResultSheet
from engine.narration.study import Study
from engine.narration.switches import nearest_switches
from engine.narration.uncertainty import sentences
from engine.narration.uncertainty.review import Review
from engine.wording import about, counted, listed
from meugui.report.blocks import Block, Facts
from meugui.report.strategy import first_rules

_LONGEST_NOTE = 420  # letters
_MOST_STRATEGIES, _MOST_UNPRICED = 6, 10  # without a price, the table is the answer
_MOST_PROFILES = 4
_MOST_BARS = 5
_MOST_RULES = 6
_SAMPLED = " (sampled)"


def summary(study: Study) -> Iterator[Block]:
    diagram, solution = study.diagram, study.solution
    yield Text("The question", "heading")
    yield from (Text(_question(diagram)), Text(opening(diagram)))
    if lacks_price(diagram):
        lead = told.lead(diagram, study.frontier)
    else:
        lead = advice.choice(diagram, solution, study.risk)
    yield Text("Recommendation" if solution.policies else "The answer", "heading")
    yield Text(lead, "lead")
    if facts := list(_facts(study)):
        yield Facts(facts)
    if not lacks_price(diagram) and "Follow a " in lead:  # too intricate for a sentence
        yield from first_rules(study, _MOST_RULES)
    yield Text("How good the answer is", "heading")
    yield paragraph(*_assurance(study), style="plain")
    if solution.utilities:
        yield from _trade_off(study, study.frontier) if study.frontier else _risk(study)
        yield from _what_matters(study)


def opening(diagram: Diagram) -> str:
    """The first paragraph of the model's note, as far as the page has room."""
    first = diagram.note.strip().partition("\n\n")[0]
    return textwrap.shorten(first, _LONGEST_NOTE, placeholder=" …")


def _question(diagram: Diagram) -> str:
    open_ones = [diagram[name] for name in diagram.decisions if diagram[name].has_choice]
    if not diagram.of_kind(Kind.UTILITY):
        return "How likely is each state, given what is known?"
    if not open_ones:
        return "What can be expected, with nothing left to choose?"
    subject = advice.labels(diagram, tuple(node.name for node in open_ones))
    if len(open_ones) == 1 and 1 < len(options := open_ones[0].states) <= 4:
        subject += f" ({listed(options, 'or')})"
    aim = ""
    if has_trade_off(diagram):
        aim = f", weighing {listed([each.name for each in criteria_in_use(diagram)], most=4)}"
    return f"What is best to choose for {subject}{aim}?"


def _facts(study: Study) -> Iterator[tuple[str, Number]]:
    diagram, solution, risk = study.diagram, study.solution, study.risk
    if not diagram.of_kind(Kind.UTILITY) or lacks_price(diagram):
        return
    total, rough = total_of(diagram), solution.approximation is not None
    value = sheets.written(
        total.shown(solution.value), answer.value_text(diagram, solution), total.units
    )
    yield answer.value_name(diagram), value
    criteria = criterion_texts(diagram, solution)
    units = {each.name: each.units for each in diagram.criteria}
    for name, text in criteria:
        yield name, sheets.written(solution.criteria[name], text, units[name])
    if risk is None:
        return

    def figure(value: float, proved: bool = True) -> Number:
        if rough:
            return sheets.written(value, about(value, total.units, 0, 3), total.units)
        return sheets.number(value, total.units, proved, 4)

    if (rival := risk.rival) is not None:
        name = "Lead over the next best" if risk.chosen else "Lead over one fixed option"
        afresh = ", rest chosen afresh" * bool(answer.margin_note(diagram, solution))
        yield name + afresh, figure(rival.shortfall, rival.proved)
    if len(criteria) > 1:
        return
    profile, sampled = risk.profile, "" if rough else _SAMPLED  # there, all is an estimate
    name = "Standard deviation" + sampled * (not profile.moments_exact)
    yield name, figure(profile.standard_deviation)
    if 0 < profile.chance_of_loss < 1 and not total.minimised:
        name = advice.loss_name(diagram) + sampled * (not profile.exact)
        yield name, risk_sheets.chance_of_loss(profile)


def _assurance(study: Study) -> Iterator[str]:
    diagram, solution, found = study.diagram, study.solution, study.frontier
    if not lacks_price(diagram):
        verdict = answer.guarantee(diagram, solution)
        yield from (f"{verdict.text}.", verdict.detail)
    elif found and not told.limits(diagram, found):
        yield "Each strategy on the frontier is proved best at its prices."
    yield from answer.caveats(diagram, solution)
    yield from study.open_order.sentences if study.open_order else ()
    if review := study.results.get("uncertainty"):
        yield from (_spelled_out(sentences.lead(review), review), sentences.shortfall(review))


def _spelled_out(text: str, review: Review) -> str:
    """The draws number their strategies afresh, which beside the frontier's table would mislead."""
    for each in review.study.strategies:
        if each.description:
            name, meaning = re.escape(each.name), re.escape(f" ({each.description})")
            text = f"“{each.description}”".join(re.split(rf"\b{name}\b(?:{meaning})?", text))
    return text


def _trade_off(study: Study, found: Frontier) -> Iterator[Block]:
    diagram, whole = study.diagram, told.table(study.diagram, found)
    yield Text("Cost-effectiveness", "heading")
    if not lacks_price(diagram):
        yield paragraph(told.verdict(found), told.limits(diagram, found))
    chosen = None if found.price is None else found.best_at(found.price)
    first = dict.fromkeys(filter(None, (chosen, *found.strategies, *found.compared)))
    kept = list(first)[: _MOST_STRATEGIES if chosen else _MOST_UNPRICED]
    rows = [row for each, row in zip(found.compared, whole.rows, strict=True) if each in kept]
    yield Table(ResultSheet(whole.headers, rows).without_blank_columns())
    if more := len(whole.rows) - len(rows):
        yield Text(
            f"Left out here: {counted(more, 'more strategy', 'more strategies')}. Increments are "
            "from the previous strategy on the whole frontier.",
            "note",
        )


def _risk(study: Study) -> Iterator[Block]:
    diagram, risk = study.diagram, study.risk
    if risk is None or lacks_price(diagram):
        return
    yield Text("The risk", "heading")
    yield paragraph(advice.cautions(diagram, study.solution, risk))
    whole = risk_sheets.statistics(diagram, risk)
    kept = [row for row in whole.rows if not str(row[0]).startswith(("CVaR", "Standard"))]
    is_sampled = "sampled" in kept.pop()[1:]
    headers, *rows = zip(whole.headers, *kept, strict=True)
    yield Table(ResultSheet(list(map(str, headers)), rows[:_MOST_PROFILES]))
    more = len(rows) - _MOST_PROFILES
    yield paragraph(
        "These include estimates from simulation." * is_sampled,
        f"Left out here: {counted(more, 'more option')}." * (more > 0),
        style="note",
    )


def _first_choice_holds(diagram: Diagram, found: Margins) -> str:
    """Worth saying where only later decisions change; else empty."""
    if any(bar.changes_decision for bar in found.bars):
        return ""
    choice = f"the choice of “{found.option}” for {advice.labels(diagram, (found.decision,))}"
    return margin_views.first_decision_verdict(found, choice)


def _what_matters(study: Study) -> Iterator[Block]:
    diagram, solution, sweep = study.diagram, study.solution, study.one_way
    found = study.results.get("sensitivity")
    margins = found.margins if found and has_trade_off(diagram) else None
    said: list[str] = []
    chart = None
    # A net benefit moves with much that moves every strategy alike, so there the lead says more.
    if lacks_price(diagram):
        if margins and margins.icer:
            said.append(margin_views.icer_verdict(margins))
            widest = margins.by_icer[:_MOST_BARS]
            chart = partial(sensitivity_charts.icer_tornado, diagram, margins, widest)
    elif margins and margins.bars:
        said.append(margin_views.margin_verdict(diagram, margins))
        widest = margins.bars[:_MOST_BARS]
        chart = partial(sensitivity_charts.margin_tornado, diagram, margins, widest)
    elif bars := [bar for bar in study.tornado if bar.swing][:_MOST_BARS]:
        if (tried := sum(bar.is_valued for bar in study.tornado)) > 1:
            said.append(f"Of the {tried:,} inputs tried, {bars[0].label} moves the value most.")
        chart = partial(sensitivity_charts.tornado, diagram, solution.value, bars)
        if solution.policies and not (sweep and sweep.switches):
            said.append(sensitivity_advice.tornado_verdict(study.tornado, sweep))
        if found and found.margins and any(bar.changes_strategy for bar in study.tornado):
            said.append(_first_choice_holds(diagram, found.margins))
    if sweep and sweep.switches and not lacks_price(diagram):
        said.append(nearest_switches(diagram, sweep))
    if study.information and not lacks_price(diagram):
        said.append(advice.best_information(diagram, study.information))
    if any(said):
        yield Text("What matters most", "heading")
        yield paragraph(*said)
    if chart:
        note = "Each bar moves one input between the two settings shown, and solves again."
        yield Drawing(chart, "The inputs that matter most", note)
