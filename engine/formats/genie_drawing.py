"""The ``genie`` extension of an ``.xdsl`` file: titles, comments, places and submodels."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from xml.etree.ElementTree import Element

from engine.formats.draft import Draft, Drafts, distinct, on_canvas
from engine.formats.export import identifier
from engine.formats.markup import escaped, tagged
from engine.model.diagram import TextNote
from engine.model.fresh_names import FreshNames
from engine.model.submodels import Submodel

Point = tuple[float, float]
_HALF_NODE, _HALF_SUBMODEL = (50, 22), (55, 30)
_FONT = '<font color="000000" name="Arial" size="8" />'


@dataclass
class _Window:
    """The main diagram or a submodel, each of which GeNIe draws in a window of its own."""

    own: Submodel = field(default_factory=lambda: Submodel(""))
    nodes: list[Draft] = field(default_factory=list)
    notes: list[TextNote] = field(default_factory=list)
    inner: "list[_Window]" = field(default_factory=list)


class Drawing:
    def __init__(self, drafts: Drafts) -> None:
        self._drafts = drafts
        self._main = _Window()
        self._submodels: dict[Element, _Window] = defaultdict(_Window)

    def add(self, parent: Element, element: Element) -> None:
        window = self._main if parent.tag == "genie" else self._submodels[parent]
        if element.tag == "node":
            if draft := self._drafts.nodes.get(element.get("id", "")):
                draft.title = element.findtext("name", "")
                draft.note = _text(element.findtext("comment"))
                draft.position = _centre(element.findtext("position"))
                window.nodes.append(draft)
        elif element.tag == "textbox":
            if box := _box(element.findtext("position")):
                window.notes.append(TextNote(_text(element.findtext("caption")), (box[0], box[1])))
        elif element.tag == "submodel":
            inner = self._submodels[element]
            name = inner.own.name or " ".join(element.get("id", "").split()) or "Submodel"
            inner.own = replace(inner.own, name=name)
            window.inner.append(inner)
        elif window is self._main:
            if element.tag == "comment":
                self._drafts.note = _text(element.text)
        elif element.tag == "name":
            window.own = replace(window.own, name=" ".join((element.text or "").split()))
        elif element.tag == "position":
            window.own = replace(window.own, position=_centre(element.text))
        elif element.tag == "comment":
            window.own = replace(window.own, note=_text(element.text).strip())

    def hand_over(self) -> None:
        """Put each node and note in its submodel. Submodels of one name are numbered."""
        drafts, names, windows = self._drafts, FreshNames(()), [self._main]
        for window in windows:  # which grows
            name = window.own.name
            for draft in window.nodes:
                draft.submodel = name
            drafts.text_notes += [replace(note, submodel=name) for note in window.notes]
            for inner in window.inner:
                inner.own = replace(inner.own, name=names.fresh(inner.own.name), inside=name)
                drafts.submodels.append(inner.own)
                windows.append(inner)


def _text(stored: str | None) -> str:
    return (stored or "").replace("\\n", "\n")


def _box(text: str | None) -> list[float] | None:
    """Left, top, right and bottom."""
    try:
        box = list(map(float, (text or "").split()))
    except ValueError:
        return None
    return box if len(box) == 4 and on_canvas(box) else None


def _centre(text: str | None) -> Point | None:
    box = _box(text)
    return None if box is None else ((box[0] + box[2]) / 2, (box[1] + box[3]) / 2)


def drawn(drafts: Drafts) -> Iterator[str]:
    """The lines of the extension."""
    windows = {"": _Window()} | {each.name: _Window(each) for each in drafts.submodels}
    for each in drafts.submodels:
        windows[each.inside].inner.append(windows[each.name])
    for draft in drafts.nodes.values():
        windows[draft.submodel].nodes.append(draft)
    for note in drafts.text_notes:
        windows[note.submodel].notes.append(note)
    wanted = [*drafts.nodes, *(identifier(each.name) for each in drafts.submodels)]
    ids = dict(zip([*windows][1:], [*distinct(wanted)][len(drafts.nodes) :], strict=True))
    name = escaped(" ".join(drafts.title.split())).replace('"', "&quot;")
    yield f'\t\t<genie version="1.0" app="meugui" name="{name}">'
    yield from _indented([*_comment(drafts.note), *_contents(windows[""], ids)], 3)
    yield "\t\t</genie>"


def _contents(window: _Window, ids: dict[str, str]) -> Iterator[str]:
    """Moved if need be, so that all of it is in GeNIe's view."""
    places = [node.position for node in window.nodes] + [each.own.position for each in window.inner]
    points = [*filter(None, places), *(note.position for note in window.notes)] or [(0, 0)]
    dx, dy = (
        half + 20 - min(axis) if min(axis) < half else 0
        for axis, half in zip(zip(*points, strict=True), _HALF_SUBMODEL, strict=True)
    )

    def looks(name: str, colour: str, centre: Point | None, half: Point) -> list[str]:
        x, y = (round(centre[0] + dx), round(centre[1] + dy)) if centre else half
        box = f"{x - half[0]} {y - half[1]} {x + half[0]} {y + half[1]}"
        colours = f'<interior color="{colour}" />', '<outline color="000080" />'
        return [tagged("name", name), *colours, _FONT, tagged("position", box)]

    for node in window.nodes:
        body = looks(node.title or node.name, "e5f6f7", node.position, _HALF_NODE)
        yield from (f'<node id="{node.name}">', *_indented(body + _comment(node.note)), "</node>")
    for inner in window.inner:
        own = inner.own
        body = looks(own.name, "ffff99", own.position, _HALF_SUBMODEL) + _comment(own.note)
        body += _contents(inner, ids)
        yield from (f'<submodel id="{ids[own.name]}">', *_indented(body), "</submodel>")
    for note in window.notes:
        x, y = round(note.position[0] + dx), round(note.position[1] + dy)
        height = 16 * sum(len(line) // 40 + 1 for line in note.text.split("\n"))
        box = tagged("position", f"{x} {y} {x + 240} {y + height}")
        body = [_stored("caption", note.text), _FONT, box]
        yield from ("<textbox>", *_indented(body), "</textbox>")


def _indented(lines: Sequence[str], depth: int = 1) -> list[str]:
    return ["\t" * depth + line for line in lines]


def _comment(text: str) -> list[str]:
    return [_stored("comment", text)] if text else []


def _stored(tag: str, text: str) -> str:
    return tagged(tag, text.replace("\n", "\\n"))
