"""A decision tree's font, and the tree as a picture in the light theme. For any thread."""

import math
from functools import lru_cache
from pathlib import Path

from PySide6.QtGui import QFont, QFontMetricsF, QImage

from engine.files import write_atomically
from engine.narration.plotting.picture import Picture
from engine.narration.plotting.svg import svg
from engine.narration.tree.layout import FONT_SIZE, Layout, Measure
from engine.narration.tree.shapes import Drafter
from meugui.plots import painting
from meugui.plots.sharing import at_natural_size, save_png
from meugui.theme import LIGHT

KINDS = {"PNG image": (".png",), "SVG drawing": (".svg",)}

_MOST_PIXELS, _LONGEST_SIDE = 40e6, 30_000


def tree_font(bold: bool = False) -> QFont:
    font = QFont()
    font.setPixelSize(FONT_SIZE)
    font.setBold(bold)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)  # the same at every zoom
    return font


def tree_measure() -> Measure:
    """For the thread that calls this."""
    metrics = [QFontMetricsF(tree_font(bold)) for bold in (False, True)]
    return lru_cache(8192)(lambda text, bold: metrics[bold].horizontalAdvance(text))


def tree_image(layout: Layout) -> QImage:
    """At two dots for each pixel, unless that would be huge."""
    width, height = layout.width, layout.height
    scale = min(2, math.sqrt(_MOST_PIXELS / width / height), _LONGEST_SIDE / max(width, height))
    return at_natural_size(painting.image(_picture(layout), tree_font(), scale))


def save_tree(layout: Layout, path: Path) -> Path:
    if path.suffix.lower() == ".svg":
        write_atomically(
            path, svg(_picture(layout), tree_font().family(), "Decision tree").encode()
        )
    else:
        save_png(tree_image(layout), path)
    return path


def _picture(layout: Layout) -> Picture:
    return Drafter(LIGHT, tree_measure()).picture(layout)
