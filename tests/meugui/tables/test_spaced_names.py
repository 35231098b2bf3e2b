"""Names of several words need no typed brackets."""

import pytest

from engine import Diagram, chance, quantity
from meugui.tables.completion import Vocabulary
from meugui.tables.spaced_names import with_brackets

DIAGRAM = Diagram.of(
    *(quantity(name, "1") for name in ("Peak sales", "Peak sales 2", "a - b", "a", "b")),
    chance("Stage", ["Peak sales", "decline"], [0.5, 0.5]),
)


@pytest.mark.parametrize(
    ("typed", "spelt"),
    [
        ("=Peak sales 2 - Peak sales", "=[Peak sales 2] - [Peak sales]"),
        ("[Peak sales] * Peak sales", "[Peak sales] * [Peak sales]"),
        ('(Stage = "Peak sales") * Peak sales', '(Stage = "Peak sales") * [Peak sales]'),
        ("Peak sales * (a - b)", "[Peak sales] * (a - b)"),
        ("a - b", "a - b"),
        ("Peak salesmen", "Peak salesmen"),
        ("Peak sales *", "Peak sales *"),
    ],
)
def test_brackets_are_added_only_where_they_are_surely_meant(typed, spelt):
    assert with_brackets(DIAGRAM, typed) == spelt


def test_a_name_is_completed_from_its_first_word():
    begun, words = Vocabulary({}, DIAGRAM.nodes).complete("a and Peak sa")
    assert (begun, words[0].spelt) == (len("Peak sa"), "[Peak sales]")
