"""Set MEUGUI_FUZZ to a larger number of rounds for a longer search."""

import os
import random

import pytest

import engine
from engine.formats import native
from tests.support.effort import scaled
from tests.support.files import NAMES, SAMPLES, edited, mutated

CASES = ["genie_hybrid.xdsl", "genie_plate.xdsl", "hugin_continuous.net", "netica_hybrid.dne"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [*NAMES, *CASES])
def test_a_damaged_file_opens_or_gives_a_clear_error(name, tmp_path):
    if name in CASES:
        path, original = tmp_path / name, (SAMPLES.parent / "cases" / name).read_bytes()
    else:
        path, original = edited(tmp_path, name), (SAMPLES / name).read_bytes()
    rng, refused = random.Random(name), 0
    for _ in range(int(os.environ.get("MEUGUI_FUZZ", scaled(120)))):
        path.write_bytes(mutated(original, rng))
        try:
            diagram = engine.load(path)
        except (engine.FormatError, engine.TooLarge) as error:
            assert name in str(error)
            refused += 1
        else:
            engine.problems(diagram)
            saved = native.dumps(diagram)
            assert native.dumps(native.loads(saved)) == saved
    assert refused
