"""What the module of a registered analysis is given."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from engine.analysis.inputs import Input
from engine.lift.solution import Solution
from engine.model.diagram import Diagram


@dataclass(frozen=True, eq=False)
class Case:
    """A solved diagram, and what has been found out about it so far."""

    diagram: Diagram  # with shared titles told apart
    solution: Solution
    inputs: Sequence[Input] | None = None  # that the user chose to vary
    pair: tuple[str | None, str | None] = (None, None)  # the cost and the effect, if chosen
    baseline: tuple[Diagram, Solution] | None = None  # an earlier answer to compare with
    results: dict[str, Any] = field(default_factory=dict)  # by the name of the analysis
    omissions: list[str] = field(default_factory=list)  # what was not computed, and why
    unabridged: bool = False  # for a workbook: tables have every row, however long
