"""What one solve is asked to do, beside the diagram."""

from dataclasses import dataclass, field

from engine.model.policy import Policies
from engine.options import Options
from engine.solvers.run import Clock


@dataclass(frozen=True, eq=False)
class Request:
    options: Options
    clock: Clock
    start: Policies | None = None  # to go on searching from
    keep: Policies = field(default_factory=dict)
    uncounted: frozenset[str] = frozenset()  # utilities that add nothing, but get expectations
    tables_only: bool = False  # the caller has no use for a policy graph
