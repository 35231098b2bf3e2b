"""What the user asks of a report: its sections, their length, and the names on its first page."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from engine import Diagram, EngineError, Options
from engine.narration import registry
from engine.wording import listed

# What other programs call a new model.
_PLACEHOLDER = re.compile(r"(Network|Untitled|Unknown)[ _]?\d*", re.IGNORECASE)
_PATIENT_SECONDS = 30.0


def time_to_analyse(time_limit: float) -> float:
    """Nobody wants a report cut short, so unless the limit was changed it gets longer."""
    return _PATIENT_SECONDS if time_limit == Options().time_limit else time_limit


@dataclass(frozen=True)
class Request:
    title: str = ""  # instead of the model's
    author: str = ""
    client: str = ""
    sections: Collection[str] | None = None  # by name; None for all
    full: bool = False  # with every chart and table, where the default is brief
    notes: Sequence[str] = ()  # such as what an import assumed

    def __post_init__(self) -> None:
        if self.sections is not None:
            check_sections(self.sections)
            if not self.sections:
                raise EngineError("A report needs at least one section.")

    def wants(self, section: str) -> bool:
        return self.sections is None or section in self.sections

    @property
    def byline(self) -> str:
        today = date.today()
        names = [self.client and f"for {self.client}", self.author and f"by {self.author}"]
        prepared = " ".join(filter(None, names))
        start = f"Prepared {prepared}" if prepared else "Decision analysis"
        return f"{start} · {today.day} {today:%B %Y}"


def title_of(diagram: Diagram, file_name: str = "") -> str:
    own = "" if _PLACEHOLDER.fullmatch(diagram.title) else diagram.title
    return own if " " in own else (own or file_name).replace("_", " ") or "Decision analysis"


def sections_of(diagram: Diagram) -> dict[str, str]:
    """The titles of those that apply to this diagram, by name and in order."""
    from engine.narration.topic import topic_of  # here, since it imports Numba

    analyses = {each.name: topic_of(each).TITLE for each in registry.offered(diagram)}
    return {
        "summary": "Summary",
        "strategy": "The strategy" if diagram.decisions else "Beliefs",
        "model": "The model",
        **analyses,
        "inputs": "Inputs",
    }


def section_names() -> list[str]:
    return ["summary", "strategy", "model", *(each.name for each in registry.ANALYSES), "inputs"]


def check_sections(names: Iterable[str]) -> None:
    for name in names:
        if name not in section_names():
            known = listed(section_names())
            raise EngineError(f"A report has no section “{name}”. Its sections are {known}.")
