"""What a report says, in order."""

import re
from collections.abc import Iterator

from engine.narration import advice, registry
from engine.narration.blocks import Finding, Text, paragraph
from engine.narration.study import Study
from engine.wording import listed
from meugui.report.abridging import abridged
from meugui.report.appendix import appendix
from meugui.report.blocks import Block, Picture, Section
from meugui.report.lengths import Length
from meugui.report.request import Request, sections_of
from meugui.report.strategy import strategy
from meugui.report.summary import opening, summary

_ELSEWHERE = "What is left out for brevity is noted in its place. The full report has more."


def contents(study: Study, request: Request, length: Length) -> Iterator[Section]:
    """Those asked for that have something to show, and a note about them."""
    findings = analyses(study)
    for name, title in sections_in(study).items():
        if name == "inputs":  # the appendix, which is last
            said = [*about(study, request), Text(_ELSEWHERE * (not request.full), "note")]
            yield Section("about", "About this report", [each for each in said if each.text])
        if not request.wants(name):
            continue
        blocks: Iterator[Block]
        match name:
            case "summary":
                blocks = summary(study)
            case "strategy":
                blocks = strategy(study, length)
            case "model":
                blocks = _model(study, request, length)
            case "inputs":
                blocks = appendix(study.diagram, length)
            case _:
                blocks = abridged(findings[title], length)
        if shown := [each for each in blocks if not isinstance(each, Text) or each.text]:
            yield Section(name, title, shown)


def sections_in(study: Study) -> dict[str, str]:
    """As ``sections_of``, less the analyses that found nothing to say."""
    found, registered = analyses(study), {each.name for each in registry.ANALYSES}
    titles = sections_of(study.diagram).items()
    return {name: title for name, title in titles if name not in registered or title in found}


def analyses(study: Study) -> dict[str, list[Finding]]:
    """The findings of each registered analysis that has any, by its title."""
    found: dict[str, list[Finding]] = {}
    section: list[Finding] = []
    for each in study.findings:
        if isinstance(each, Text) and each.style == "section":
            section = found[each.text] = []
        elif isinstance(each, Text) and each.style == "note" and not section:
            section.append(Text(each.text, "caption"))  # it must stay with what it is about
        else:
            section.append(each)
    return found


def about(study: Study, request: Request) -> Iterator[Text]:
    """What a reader must know of how the report was made."""
    titles = sections_in(study)
    if unwanted := [f"“{title}”" for name, title in titles.items() if not request.wants(name)]:
        yield Text(f"Sections left out: {listed(unwanted)}.", "note")
    timing = advice.timing(study.solution, study.seconds, study.time_limit)
    timing *= request.full or bool(study.omissions)
    yield paragraph(timing, *study.omissions, advice.NOT_PROVED * study.has_unproved, style="note")
    yield from (Text(note, "note") for note in request.notes)


def _model(study: Study, request: Request, length: Length) -> Iterator[Block]:
    diagram = study.diagram
    if not (request.wants("summary") and opening(diagram).split() == diagram.note.split()):
        yield from (Text(each.strip()) for each in re.split(r"\n\s*\n", diagram.note))
    calculations = " or calculations," * any(node.is_quantity for node in diagram)
    key = f"Rectangles are decisions, ovals are uncertainties{calculations} and diamonds are"
    key += " utilities."
    if diagram.decisions:
        key += " A dashed arc shows what is known when a decision is taken."
    if diagram.has_conditions:
        key += " The conditions are listed with the inputs."
    if len(diagram.decisions) > 1:
        key += (
            " Each decision also remembers the earlier ones and all that they saw."
            if diagram.recall == "perfect"
            else " Recall is limited: a decision knows nothing else."
        )
    yield Text(key, "caption")
    yield Picture(study.original, length)
