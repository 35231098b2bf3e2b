"""Kernels: run as plain Python, cached, and kept off the clock."""

import importlib
import math
import subprocess
import sys
import time

import numpy as np
import pytest

import engine
from engine import jit
from engine.deadline import Deadline
from engine.jit import compiled
from engine.jit.clock import delays
from meugui.resources import EXAMPLES
from tests.engine.solvers.test_against_enumeration import case, check_promises
from tests.support.effort import scaled

KERNEL = """
from engine.jit import kernel
from toy_constants import RATE, doubled

@kernel
def total(numbers):
    return doubled(numbers.sum()) * RATE
"""
CONSTANTS = """
from engine.jit import inner

RATE = {}

@inner
def doubled(number):
    return {} * number
"""


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """Gives the toy kernel as a new process would find it."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "toy_kernel.py").write_text(KERNEL)

    def load(rate=1, twice=2):
        (tmp_path / "toy_constants.py").write_text(CONSTANTS.format(rate, twice))
        for name in ("toy_kernel", "toy_constants"):
            monkeypatch.delitem(sys.modules, name, raising=False)
        importlib.invalidate_caches()
        return importlib.import_module("toy_kernel").total

    return load


def is_cached(kernel):
    with jit.loading("from the cache"):
        try:
            return kernel(np.ones(3)) == 6
        except jit.NotCached:
            return False


def test_a_change_in_another_file_is_never_missed(toy):
    assert [toy(*each)(np.ones(3)) for each in ((1, 2), (5, 2), (1, 3))] == [6, 30, 9]
    assert is_cached(toy()) and not is_cached(toy(7))


@pytest.mark.parametrize(("files", "content"), [("*.nbi", b""), ("*.nbc", bytes(99))])
def test_a_damaged_cache_is_rebuilt(toy, tmp_path, files, content):
    toy()(np.ones(3))
    assert [path.write_bytes(content) for path in tmp_path.rglob(files)]
    assert not is_cached(toy()) and toy()(np.ones(3)) == 6 and is_cached(toy())


def test_only_small_calls_run_uncompiled_and_only_for_so_long(toy, monkeypatch):
    monkeypatch.setattr(jit, "_spent", 0.0)
    assert repr((kernel := toy())(np.ones(3))) == "6.0" and not kernel.is_loaded
    monkeypatch.setattr(jit, "_spent", 1.0)  # it would now be loaded, if it were in the cache
    assert kernel(np.ones(3)) == 6 and not kernel.is_loaded
    assert kernel(np.ones(10**4)) == 2e4 and kernel.is_loaded
    assert (kernel := toy())(np.ones(3)) == 6 and kernel.is_loaded


@pytest.mark.parametrize("method", ["auto", "perturbed", "proximal-harmonic"])
def test_uncompiled_kernels_against_enumeration(method, monkeypatch):
    cases = [case(seed) for seed in range(scaled(40))]
    monkeypatch.setattr(jit, "_spent", math.inf)
    monkeypatch.setattr(jit.Kernel, "__call__", lambda self, *given: self._run_uncompiled(given))
    monkeypatch.setattr(compiled, "load", None)
    for diagram, optimum in cases:
        found = engine.solve(diagram, method=method, max_sweeps=2, restarts=1)
        check_promises(diagram, optimum, found)


def test_a_small_solve_from_the_command_line_needs_no_numba():
    script = "import sys, meugui.cli; meugui.cli.main(); assert 'numba' not in sys.modules"
    command = [sys.executable, "-c", script, "solve", EXAMPLES / "oil_wildcatter.meu"]
    assert subprocess.check_output(command).startswith(b"22.5")


def test_a_delay_counts_against_no_time_limit(monkeypatch):
    seconds = [time.perf_counter()]
    monkeypatch.setattr(delays, "_state", delays._state)
    monkeypatch.setattr(time, "perf_counter", lambda: seconds[0])
    deadline = Deadline(5)
    with delays.counted(), delays.counted():
        seconds[0] += 100
        assert not deadline.expired
    seconds[0] += 2
    assert deadline.seconds == pytest.approx(2)
