"""The decision tree, folded to fit a page."""

from engine.narration.blocks import Tree
from engine.narration.plotting.svg import svg
from engine.narration.tree.layout import FONT_SIZE, Planner
from engine.narration.tree.shapes import Drafter
from meugui.report.figures import Figure
from meugui.report.typeface import PAGE_WIDTH, text_width
from meugui.theme import LIGHT

_LEAST_SCALES = 0.58, 0.66  # the first is worth it only if the tree is then whole
_USUAL_SCALE = 0.85
_HEIGHT = 620  # before scaling
_LONGEST_FAN = 8
_SLACK, _BOLD = 1.04, 1.06  # a reader's browser may have a wider font
_TITLE = "The decision tree"


def tree_figure(tree: Tree) -> Figure:
    planner = Planner(_measure, _LONGEST_FAN)
    for scale in _LEAST_SCALES:
        opened = planner.fitting(tree.trunk, tree.twigs, PAGE_WIDTH / scale, _HEIGHT)
        layout = planner.layout(tree.trunk, tree.twigs, opened)
        if not (is_folded := any(place.is_folded for place in layout.places)):
            break
    note = "Squares are decisions, circles uncertainties and triangles ends."
    note += " P is the chance of an end." * any(place.reach for place in layout.places)
    note += " A + marks where it goes on." * is_folded
    picture = Drafter(LIGHT, _measure).picture(layout)
    width = min(_USUAL_SCALE * picture.width, PAGE_WIDTH)
    return Figure(svg(picture, "Inter", _TITLE), width, _TITLE, note)


def _measure(text: str, bold: bool) -> float:
    return text_width(text, FONT_SIZE * _SLACK * _BOLD**bold)
