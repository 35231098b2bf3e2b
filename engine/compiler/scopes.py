"""The variables of many tables, in the flat form that kernels read."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Self

import numpy as np

from engine.arrays import Ints

Scope = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Scopes:
    """Table t's variables are ``axes[starts[t]:starts[t + 1]]``."""

    axes: Ints
    starts: Ints

    @classmethod
    def of(cls, scopes: Sequence[Scope]) -> Self:
        starts = np.fromiter(accumulate(map(len, scopes), initial=0), np.int64, len(scopes) + 1)
        return cls(np.fromiter(chain.from_iterable(scopes), np.int64, starts[-1]), starts)

    def __getitem__(self, table: int) -> Scope:
        return tuple(self.axes[self.starts[table] : self.starts[table + 1]].tolist())
