"""How much a report has room for."""

from dataclasses import dataclass

MOST_PAGES = 10  # at which a report that is not full aims


@dataclass(frozen=True)
class Length:
    rules: int  # rows of rules or of a plan; nodes' beliefs
    policy_charts: int
    diagram_pages: float
    charts: int  # in a section
    ranked_rows: int
    rows: int  # of any other table, an input's among them
    input_rows: int  # in all: a line of a definition takes one, and a table two beside its own
    has_details: bool = False


FULL = Length(400, 4, 60, 1000, 40, 500, 5000, has_details=True)
BRIEF = Length(40, 2, 2, 5, 8, 24, 200)
# Each is tried only if the one before runs over.
BRIEFER = Length(30, 1, 1.2, 2, 5, 16, 120), Length(20, 1, 1, 1, 5, 12, 80)
