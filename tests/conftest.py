import gc
import importlib
import os
from collections import defaultdict
from pathlib import Path

import pytest

from meugui.resources import FONTS
from meugui.system import obstacle
from tests.support import effort

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# On Windows that platform finds no others, and cannot read a folder's name that is not ASCII.
os.environ.setdefault("QT_QPA_FONTDIR", os.path.relpath(FONTS))
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the workers already fill the cores
# Before anything imports Qt, whose own complaint names no package to install.
if reason := obstacle(os.environ):
    raise SystemExit(reason)

SHARED = Path(__file__).resolve().parents[2] / "shared"
FEWEST_SEEDS = 6


def pytest_addoption(parser):
    parser.addoption("--all-seeds", action="store_true", help="run every seed of the random tests")


def pytest_configure(config):
    effort.all_seeds = config.getoption("all_seeds")
    gc.set_threshold(50_000)  # Numba and pytest keep so much that each collection is slow


def pytest_collection_modifyitems(config, items):
    """A test that has many seeds usually runs the first third of them, to keep the suite quick."""
    seeds = defaultdict(dict)
    for item in items:
        if (seed := _seed(item)) is not None:
            seeds[item.function][seed] = None
    usual = {t: list(own)[: max(FEWEST_SEEDS, effort.scaled(len(own)))] for t, own in seeds.items()}
    spared = {i for i in items if _seed(i) is not None and _seed(i) not in usual[i.function]}
    config.hook.pytest_deselected(items=list(spared))
    items[:] = [item for item in items if item not in spared]


def _seed(item):
    return item.callspec.params.get("seed") if hasattr(item, "callspec") else None


@pytest.fixture(scope="session")
def shared():
    """Other people's models and benchmarks, which are kept beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("the folder of third-party models, ../shared, is absent")
    return SHARED


@pytest.fixture(autouse=True)
def coarse_maps(monkeypatch):
    """A fine two-way map is most of a study's work. The maps' own tests override this."""
    for name in ("_PLAIN", "_REPEATING", "_CONTINUOUS"):
        monkeypatch.setattr(importlib.import_module("engine.analysis.two_way"), name, (2, 4))
