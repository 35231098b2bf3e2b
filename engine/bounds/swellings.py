"""Several steps of an elimination, applied to one table in slices that stay in the cache.

Tables swell and shrink by turns, and only those on either side of a swelling are written out.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.bounds.contraction import contract
from engine.bounds.frontier_order import TooWide
from engine.bounds.tables import Algebra, Scope, without
from engine.factors import Factor

PLANE = -1  # the first axis of every table: its weights, and in a plain sum its gains
_SLICE, _MOST_LANES = 2**16, 2**8  # entries
_TERMS_AT_ONCE = 2**22


class Step(NamedTuple):
    gone: Scope  # a variable, and its event if it has one
    sign: float  # 0 to sum; 1 or −1 to choose the most or the least
    given: Factor[int]  # the product of the step's other tables


class _Call(NamedTuple):
    given: Floats
    axes: Ints
    offsets: Ints  # in ``given``, for a unit of each sliced variable
    sign: float
    rows: int


def swell(table: Factor[int], steps: Sequence[Step], algebra: Algebra, room: int) -> Factor[int]:
    """The table after these steps. Raises TooWide if that takes more entries than ``room``."""
    planes, start = len(table.values), table.scope[1:]
    scopes = [start]
    for gone, _, given in steps:
        scopes.append(without((*scopes[-1], *without(given.scope[1:], scopes[-1])), gone))
    touched = {v for gone, _, given in steps for v in (*gone, *given.scope)}
    lanes: Scope = ()
    for variable in reversed(without(start, touched)):
        if algebra.size(lanes) * algebra.sizes[variable] <= _MOST_LANES:
            lanes = (variable, *lanes)
    peak, sliced = planes * max(map(algebra.size, scopes)), lanes[:0]
    for variable in without(start, lanes):
        if variable in scopes[-1] and peak > _SLICE * algebra.size(sliced):
            sliced += (variable,)
    peak //= algebra.size(sliced)
    if planes * algebra.size(scopes[-1]) + 2 * peak > room:
        raise TooWide
    scopes = [without(scope, sliced + lanes) for scope in scopes]
    calls = [_call(algebra, step, scopes[i], scopes[i + 1], sliced) for i, step in enumerate(steps)]
    width, buffers = algebra.size(lanes), np.empty((2, peak))
    result = np.empty((*algebra.shape(sliced), planes, calls[-1].rows, width))
    ordered = table.over((*sliced, PLANE, *scopes[0], *lanes))
    for index in np.ndindex(algebra.shape(sliced)):
        source = buffers[1, : ordered[index].size].reshape(planes, -1, width)
        source.reshape(ordered[index].shape)[...] = ordered[index]
        for number, (flat, axes, offsets, sign, rows) in enumerate(calls):
            target = buffers[number % 2, : planes * rows * width].reshape(planes, rows, width)
            target = result[index] if number == len(calls) - 1 else target
            offset = int(offsets @ index) if index else 0
            stride = max(1, _TERMS_AT_ONCE // (int(axes[0, 0] * axes[1, 0]) * (width + 16)))
            for first in range(0, rows, stride):
                algebra.check()
                contract(source, flat, axes, offset, sign, first, min(rows, first + stride), target)
            source = target
    shape = (*algebra.shape(sliced), planes, *algebra.shape(scopes[-1] + lanes))
    values = np.moveaxis(result.reshape(shape), len(sliced), 0)
    return Factor((PLANE, *sliced, *scopes[-1], *lanes), values)


def _call(algebra: Algebra, step: Step, before: Scope, after: Scope, sliced: Scope) -> _Call:
    source, given = _strides(algebra, before), _strides(algebra, step.given.scope[1:])
    axes = [(algebra.sizes[v], source.get(v, 0), given.get(v, 0)) for v in step.gone + after]
    if len(step.gone) == 1:
        axes.insert(1, (1, 0, 0))
    return _Call(
        np.array(step.given.values, order="C").reshape(len(step.given.values), -1),
        np.array(axes, np.int64),
        np.array([given.get(variable, 0) for variable in sliced], np.int64),
        step.sign,
        algebra.size(after),
    )


def _strides(algebra: Algebra, scope: Scope) -> dict[int, int]:
    shape = algebra.shape(scope)
    return {variable: math.prod(shape[axis + 1 :]) for axis, variable in enumerate(scope)}
