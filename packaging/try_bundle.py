"""Runs a bundle as a user would, so that a build which lacks a part fails before it is packed."""

import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import engine
from meugui.resources import EXAMPLES

BUNDLE = Path(sys.argv[1])


def run(*words: str | Path, folder: Path, program: str = "meugui") -> str:
    done = subprocess.run(
        [BUNDLE / program, *words], cwd=folder, capture_output=True, encoding="utf-8", timeout=1200
    )
    # SciPy prints a traceback for a missing data file, and then carries on with wrong numbers.
    assert done.returncode == 0 and "Traceback" not in done.stderr, (words, done.stderr)
    return done.stdout


def try_kernels(folder: Path, cache: Path) -> None:
    """What one program compiles, the other must find, and from another working folder."""

    def kernels() -> dict[Path, int]:
        return {file: file.stat().st_mtime_ns for file in cache.rglob("*.nb?")}

    large = folder / "large.meu"
    engine.save(engine.random_limid(nodes=40, states=8, seed=1), large)
    solve = ("solve", large, "--method", "spu")
    run(*solve, folder=folder)
    assert (compiled := kernels()), "no kernel was cached"
    run(*solve, folder=cache, program="meugui-window" if sys.platform == "win32" else "meugui")
    assert kernels() == compiled, "the cached kernels were not used"


def try_answers(folder: Path) -> None:
    run("convert", EXAMPLES / "oil_wildcatter.meu", "oil.net", folder=folder)
    answer = json.loads(run("solve", "oil.net", "--json", folder=folder))
    assert math.isclose(answer["expected_utility"], 22.5), answer
    assert run("solve", EXAMPLES / "drug_estimates.meu", folder=folder)


def try_reports(folder: Path) -> None:
    for name in ("report.html", "report.pdf", "report.xlsx"):
        run("report", EXAMPLES / "oil_wildcatter.meu", name, folder=folder)
    assert b"Inter" in (folder / "report.pdf").read_bytes()


with tempfile.TemporaryDirectory() as name:
    scratch = Path(name)
    os.environ["NUMBA_CACHE_DIR"] = str(scratch / "cache")  # this machine's kernels must not ship
    try_kernels(scratch, scratch / "cache")
    try_answers(scratch)
    try_reports(scratch)
    print(run("--version", folder=scratch).strip(), "solves, keeps its kernels and reports.")
