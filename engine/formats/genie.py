"""GeNIe's ``.xdsl``: the model under ``nodes``, and how it is drawn under ``extensions``."""

from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from engine.arrays import Floats
from engine.formats.draft import (
    EXTRAS,
    Draft,
    Drafts,
    distinct,
)
from engine.formats.export import Target, identifier, prepared
from engine.formats.finishing import finish
from engine.formats.genie_drawing import Drawing, drawn
from engine.formats.genie_equations import read_equation
from engine.formats.genie_nodes import PROPERTY, combine, expand, read_node
from engine.formats.genie_plates import Plate
from engine.formats.genie_sums import joins_slices, weigh_slices
from engine.formats.imported import Imported
from engine.formats.markup import DECLARATION, attribute, records, tagged
from engine.formats.text import spaced_rows
from engine.formats.utilities import (
    Combined,
    flatten,
    keep_or_flatten,
)
from engine.model.diagram import Diagram
from engine.model.node import Kind

_CONTAINERS = ("smile", "nodes", "extensions", "genie", "submodel", EXTRAS)
_TARGET = Target(
    "GeNIe",
    identifier,
    identifier,
    perfect_recall=True,
    needs_every_row=True,
    has_weights=True,
    has_noisy_max=True,
    needs_positions=True,
    has_text_notes=True,
    has_submodels=True,
)


def read(data: bytes, path: Path) -> Imported:
    drafts = Drafts("perfect")
    drawing, plate = Drawing(drafts), Plate(drafts)
    program, rejects_outliers = "", False
    compact: list[Element] = []  # definitions that need their parents' states
    for around, element in records(data, "a GeNIe file", _CONTAINERS):
        inside = around[-1].tag if around else ""
        if inside == "nodes":
            plate.place(drafts.add(read_node(element)), element)
            if element.tag not in ("cpt", "decision", "utility"):
                compact.append(element)
        elif inside in ("genie", "submodel"):
            drawing.add(around[-1], element)
        elif inside == "smile" and element.tag == "properties":
            drafts.extras = element.findtext(PROPERTY, "")
        elif inside == "smile" and element.tag == "dynamic":
            plate.read(element)
        elif inside == EXTRAS:  # where the first release kept them
            owner = drafts.nodes.get(element.get("id", "")) if element.tag == "node" else drafts
            if owner is not None:
                owner.extras = element.text or ""
        elif element.tag == "genie":
            drafts.title, program = element.get("name", ""), element.get("app", "")
        elif element.tag == "smile":
            rejects_outliers = element.get("rejectoutliers") == "true"
        elif element.tag == "cases" and len(element):
            drafts.notice("The saved cases were left out.")
    drawing.hand_over()
    plate.check_arcs()
    if program.startswith("aGrUM"):
        drafts.fold_as_pyagrum_writes()
    combined: dict[str, Combined] = {}
    for element in compact:
        draft = drafts[attribute(element, "id")]
        if element.tag == "equation":
            read_equation(drafts, draft, element, rejects_outliers)
        elif draft.kind is Kind.UTILITY:
            combine(drafts, draft, element, combined)
        else:
            expand(drafts, draft, element)
    inputs = {parent for name in combined for parent in drafts[name].parents}
    totals = [n for n, d in drafts.nodes.items() if d.kind is Kind.UTILITY and n not in inputs]
    if len(totals) > 1:
        drafts.notice("No node combines the utilities {}, so they are added.", *totals)
    if any(joins_slices(drafts, plate, drafts[name]) for name in combined):
        weigh_slices(drafts, plate, combined)
    elif program == "meugui":  # the one sum that we write only holds the utilities' weights
        flatten(drafts, combined)
    else:
        keep_or_flatten(drafts, combined)
    if not plate.is_used:
        return finish(drafts)
    plate.add_stages()
    imported = finish(drafts)
    return replace(imported, diagram=plate.folded(imported.diagram))


def write(diagram: Diagram) -> tuple[bytes, tuple[str, ...]]:
    drafts = prepared(diagram, _TARGET)
    lines = [DECLARATION, f'<smile version="1.0" id="{identifier(drafts.title or "Network")}">']
    lines += [f"\t<properties>{text}</properties>" for text in _property(drafts.extras)]
    lines.append("\t<nodes>")
    for draft in drafts.nodes.values():
        tag, body = _definition(drafts, draft)
        lines += _element(tag, [*body, *_property(draft.extras)], draft.name)
        if len(draft.states) == 1:
            drafts.notice("GeNIe asks for two states or more, but there is one in {}.", draft.name)
    if total := _total(drafts):
        weights = np.array([drafts[name].weight for name in total.parents])
        body = [tagged("parents", " ".join(total.parents)), tagged("weights", spaced_rows(weights))]
        lines += _element("mau", body, total.name)
    lines += ["\t</nodes>", "\t<extensions>", *drawn(drafts)]
    return "\n".join([*lines, "\t</extensions>", "</smile>", ""]).encode(), drafts.notices()


def _definition(drafts: Drafts, draft: Draft) -> tuple[str, list[str]]:
    body = [f'<state id="{state}" />' for state in draft.states]
    if draft.parents:
        body.append(tagged("parents", " ".join(draft.parents)))
    table = draft.table
    if table is None:
        return "decision", body
    if draft.kind is Kind.UTILITY:
        return "utility", [*body, f"<utilities>{spaced_rows(table)}</utilities>"]
    if draft.strongest:
        return "noisymax", [*body, *_ranked_rows(drafts, draft, table)]
    if draft.deterministic and np.isin(table, (0, 1)).all():
        outcomes = " ".join(map(draft.states.__getitem__, table.argmax(-1).ravel().tolist()))
        return "deterministic", [*body, tagged("resultingstates", outcomes)]
    return "cpt", [*body, f"<probabilities>{spaced_rows(table)}</probabilities>"]


def _ranked_rows(drafts: Drafts, draft: Draft, table: Floats) -> list[str]:
    """Each parent's states are ranked so that one with no effect comes last."""
    strengths: list[int] = []
    order: list[int] = []
    for parent in draft.parents:
        rows = table[len(order) :][: len(drafts[parent].states)]
        ranked = np.argsort(~rows[:, :-1].any(-1), kind="stable")
        strengths += ranked.tolist()
        order += (len(order) + ranked).tolist()
    return [
        tagged("strengths", " ".join(map(str, strengths))),
        tagged("parameters", spaced_rows(table[[*order, -1]])),
    ]


def _element(tag: str, body: list[str], name: str) -> list[str]:
    return ["\n\t\t\t".join([f'\t\t<{tag} id="{name}">', *body]), f"\t\t</{tag}>"]


def _total(drafts: Drafts) -> Draft | None:
    """Add the node that sums the utilities with their weights, if there is anything to sum."""
    utilities = [draft for draft in drafts.nodes.values() if draft.kind is Kind.UTILITY]
    if [draft.weight for draft in utilities] in ([], [1]):
        return None
    *_, name = distinct([*drafts.nodes, "Total"])
    top = [draft for draft in drafts.nodes.values() if not draft.submodel]
    boxes = [each for each in drafts.submodels if not each.inside]
    places = [at for at in (*(n.position for n in top), *(b.position for b in boxes)) if at]
    above = [draft.position for draft in top if draft.kind is Kind.UTILITY and draft.position]
    across, lowest = np.mean([x for x, _ in above or places]), max(y for _, y in places)
    parents = [draft.name for draft in utilities]
    total = Draft(name, Kind.UTILITY, parents=parents, position=(float(across), lowest + 100))
    drafts.nodes[name] = total
    return total


def _property(extras: str) -> list[str]:
    """The user property that keeps what GeNIe has no place for."""
    return [tagged("property", extras, f' id="{EXTRAS}"')] if extras else []
