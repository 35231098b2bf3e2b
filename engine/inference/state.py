"""What the kernels work on, bundled by name. Shapes are in brackets."""

from ctypes import Structure, c_double, c_int64
from typing import NamedTuple

import numpy as np

from engine.arrays import Array, Floats, Ints

LOG_POLICY, OPTION_VALUE, ANCHOR = range(3)  # rows of ``State.policies``
CHOSEN, KEPT = range(2)  # rows of ``State.choices``


class State(NamedTuple):
    cells: Floats  # [2 · entry]: p, then v, of every message
    stamps: Ints  # [message]: when each was last computed
    policies: Floats  # [row, entry of a policy]; an anchor is where a proximal step starts
    choices: Array  # [CHOSEN or KEPT, row of a policy]


class Scratch(NamedTuple):
    """One for each thread."""

    strides: Ints  # [4, variable]
    offsets: Array  # [kept or summed, entry of a block, first or second input]
    path: Ints  # [message]


class Settings(Structure):
    """Kernels only read these."""

    _fields_ = (
        ("tilt", c_double),  # see ``Network``
        ("logs", c_int64),  # whether p is held as its logarithm
        ("damping", c_double),
        ("floor", c_double),  # the lowest total score; −inf for a product
        ("span", c_double),  # of the total score
        ("tremble", c_double),  # this and the next four are the fields of an ``Update``
        ("memory", c_double),
        ("gain", c_double),
        ("exponent", c_double),
        ("noise", c_double),
        ("quota", c_int64),  # the work after which a call returns
        ("large", c_int64),  # the work of a message that is left to the caller
    )


class Status(Structure):
    """How far the kernels have come, and what they found."""

    _fields_ = (
        ("step", c_int64),
        ("focus", c_int64),  # the leaf last visited, or −1
        ("stamp", c_int64),  # the latest given out
        ("random", c_int64),
        ("work", c_int64),  # entries visited so far
        ("pending", c_int64),  # a large message, or −1
        ("first", c_int64),  # its inputs
        ("second", c_int64),
        ("residual", c_double),  # the largest change to a policy or a link
        ("value", c_double),
        ("record", c_double),  # the best value of any trial
        ("accepted", c_int64),  # whether the last trial was
        ("faintest", c_double),  # the smallest positive p
        ("close_call", c_double),  # the largest size at which a best response was nearly a tie
    )


_RECORD_TYPES = {kind: np.dtype(kind) for kind in (Settings, Status)}


def boxed(record: Settings | Status) -> Array:
    """The same memory as an array of one record, which is how a kernel takes it most quickly."""
    return np.frombuffer(memoryview(record), _RECORD_TYPES[type(record)])
