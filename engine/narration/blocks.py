"""What an analysis has to show. The window, the terminal and the report each set these out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from engine.narration.chart import Chart, Palette
from engine.narration.sheets import ResultSheet
from engine.narration.tree.twigs import Twig, Twigs

Style = Literal["title", "section", "heading", "lead", "intro", "plain", "caption", "note"]


@dataclass(frozen=True)
class Text:
    text: str
    style: Style = "plain"

    @property
    def opens(self) -> bool:
        """Whether it belongs with what follows, and so must not end a page."""
        return self.style in ("title", "section", "heading", "intro", "caption")


@dataclass(frozen=True)
class Table:
    sheet: ResultSheet
    ranked: bool = False  # the rows that matter most come first, so a page may leave out the rest
    whole: bool = False  # no row may be left out, even on a terminal
    detail: bool = field(default=False, kw_only=True)  # a brief report leaves it out
    is_key: bool = field(default=False, kw_only=True)  # to the chart before it, and no use alone


@dataclass(frozen=True, kw_only=True)
class Tree(Table):
    """A page draws it. A terminal or a workbook takes it as the table that it also is."""

    trunk: Twig
    twigs: Twigs


@dataclass(frozen=True)
class Drawing:
    chart: Callable[[Palette], Chart]
    description: str
    note: str = ""  # about the chart, and so left out where that is
    detail: bool = field(default=False, kw_only=True)  # a brief report leaves it out


Finding = Text | Table | Drawing


def paragraph(*sentences: str, style: Style = "intro") -> Text:
    return Text(" ".join(filter(None, sentences)), style)
