"""The pieces that a report is made of, beside the findings of its analyses."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine import Diagram
from engine.narration.blocks import Finding
from engine.narration.sheets import Number
from meugui.report.lengths import Length


@dataclass(frozen=True)
class Facts:
    """A row of headline figures, each a name and a value."""

    items: Sequence[tuple[str, Number]]


@dataclass(frozen=True)
class Definition:
    """A node or a series. The tables and notes that follow belong to it."""

    name: str
    kind: str
    text: str
    formula: str = ""
    is_wide: bool = False  # its name is too long for a column, and runs on into the text
    count: int = 1  # of the nodes that it stands for


@dataclass(frozen=True)
class Picture:
    diagram: Diagram
    length: Length


Block = Finding | Facts | Definition | Picture


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    blocks: Sequence[Block]
