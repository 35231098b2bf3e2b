"""Nodes that a file does not have, each named after and placed near one that it has."""

import itertools

from engine.formats.draft import Draft, Drafts
from engine.model.fresh_names import FreshNames
from engine.model.node import Kind

_ROOM = 110, 60  # that a node takes on the canvas


class Added:
    def __init__(self, drafts: Drafts) -> None:
        self._drafts = drafts
        self._names = FreshNames([*drafts.nodes, *(each.name for each in drafts.parameters)])
        places = (draft.position for draft in drafts.nodes.values() if draft.position)
        self._taken = {cell for x, y in places for cell in _cells(x, y)}

    def beside(self, owner: Draft, role: str) -> Draft:
        name = self._names.fresh(f"{owner.name} ({role})")
        title = owner.title and f"{owner.title} ({role})"
        position = owner.position and self._free_place(*owner.position)
        new = Draft(name, Kind.CHANCE, repeats=owner.repeats, title=title, position=position)
        new.submodel = owner.submodel
        return self._drafts.add(new)

    def _free_place(self, x: float, y: float) -> tuple[float, float]:
        for reach in range(1, 6):
            for across, down in ((0, 1), (1, 0), (-1, 0), (0, -1), (1, 1), (-1, 1)):
                place = x + 1.5 * reach * across * _ROOM[0], y + 1.5 * reach * down * _ROOM[1]
                if self._taken.isdisjoint(cells := _cells(*place)):
                    self._taken.update(cells)
                    return place
        return place


def _cells(x: float, y: float) -> list[tuple[float, float]]:
    """Those of a fine grid that a node here covers."""
    column, row = 4 * x // _ROOM[0], 4 * y // _ROOM[1]
    return [(column + i, row + j) for i, j in itertools.product(range(4), repeat=2)]
