"""One branch of a strategy tree."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from engine.lift.solution import Solution
from engine.model.diagram import Diagram
from engine.model.node import Node

Path = tuple[tuple[str, int], ...]  # nodes and their states, from the root


@dataclass(frozen=True, eq=False)
class Branch:
    path: Path
    states: tuple[str, ...]  # the names of those in the path; for a quantity, values or ranges
    chance: float  # of this branch, given its parent
    probability: float  # of getting here, if the options on the path are taken
    given: Solution  # the strategy, valued over the cases that get here
    next_node: str | None  # that the branch splits on; None at a leaf
    diagram: Diagram  # whose names these are: the unrolled one, if the model repeats
    rejected: bool = False  # it is an option that the strategy does not take
    followed: bool = True  # no step of its path is rejected
    # The rest is for rejected options. One that has either of the next two does not split.
    partly_available: bool = False  # so its value is that of taking it wherever it can be
    unvalued: str = ""  # why it has no value
    sound: bool = True  # unless the later choices were made afresh, and not proved best

    @property
    def node(self) -> Node:
        """That of its last step."""
        return self.diagram[self.path[-1][0]]

    @property
    def steps(self) -> dict[str, str]:
        """The state of each node on its path."""
        return {name: state for (name, _), state in zip(self.path, self.states, strict=True)}

    @property
    def value(self) -> float:
        return math.nan if self.unvalued else self.given.value

    @property
    def exact(self) -> bool:
        return self.given.marginals_exact and not self.given.standard_error

    def child(
        self, index: int, state: str, chance: float, given: Solution, next_node: str | None
    ) -> "Branch":
        assert self.next_node is not None
        path, states = (*self.path, (self.next_node, index)), (*self.states, state)
        return Branch(
            path, states, chance, self.probability * chance, given, next_node, self.diagram,
            followed=self.followed, sound=self.sound,
        )  # fmt: skip


Grown = Mapping[Path, Sequence[Branch]]  # the children of each branch that has been opened


def walk(grown: Grown, path: Path = ()) -> Iterator[Branch]:
    """The branches that ``grow`` returned, each followed by those below it."""
    waiting = list(reversed(grown.get(path, ())))
    while waiting:
        yield (branch := waiting.pop())
        waiting += reversed(grown.get(branch.path, ()))
