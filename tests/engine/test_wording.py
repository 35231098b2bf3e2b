import random
import re

import pytest

from engine.units import parsed
from engine.wording import (
    alike,
    amount,
    brief,
    compared,
    counted,
    in_full,
    listed,
    named,
    quoted_list,
    spoken,
    within,
)
from tests.support.effort import scaled

WRITERS = amount, spoken, brief, in_full


def test_a_long_list_is_cut_but_never_to_hide_a_single_name():
    assert [listed("ABCDE"[:count], most=2) for count in range(5)] == [
        "",
        "A",
        "A and B",
        "A, B and C",
        "A, B and 2 more",
    ]
    assert quoted_list("ABCDE") == "“A”, “B”, “C” and 2 more"


def test_nouns_agree_with_their_count():
    assert [counted(count, "row") for count in (0, 1, 1200)] == ["0 rows", "1 row", "1,200 rows"]
    assert counted(2, "entry", "entries") == "2 entries"


@pytest.mark.parametrize(
    ("value", "units", "said", "full"),
    [
        (190_618_205.371, "$", "$190.6M", "$190,618,205.37"),
        (190.6, "$M", "$190.6M", "$190,600,000"),
        (1900, "$M", "$1.9B", "$1,900,000,000"),
        (-22.5, "£k", "−£22,500", "−£22,500"),
        (1.2345, "€ million", "€1.23M", "€1,234,500"),
        (3, "millions of dollars", "$3M", "$3,000,000"),
        (12, "kUSD", "12,000 USD", "12,000 USD"),
        (38_772.2, "£", "£38,772", "£38,772.20"),
        (22.5, "$", "$22.50", "$22.50"),
        (0.004, "$", "$0.0040", "$0.0040"),
        (999_999.7, "$", "$1M", "$999,999.70"),
        (999.97e6, "$", "$1B", "$999,970,000"),
        (20_000, "$/QALY", "$20,000/QALY", "$20,000/QALY"),
        (8.93739, "life years", "8.937 life years", "8.93739 life years"),
        (2e6, "million tonnes", "2,000,000 million tonnes", "2,000,000 million tonnes"),
        (4.2, "%", "4.2%", "4.2%"),
        (726.8121, "", "726.812", "726.8121"),
        (-0.0, "$", "$0", "$0"),
    ],
)
def test_amounts_read_as_people_say_them(value, units, said, full):
    assert (spoken(value, units), in_full(value, units)) == (said, full)


def test_a_column_shares_its_scale_and_decimals():
    assert alike([190.618e6, 0, -5e6, 36e6], "$") == ["$190.6M", "$0", "−$5.0M", "$36.0M"]
    assert alike([1900, 35.2], "$M") == ["$1,900.0M", "$35.2M"]
    assert alike([22.5, 20, -1e12]) == ["22.5", "20.0", "−1T"]
    assert len(set(alike([10.285000000000002, 10.284999999999998]))) == 1
    assert compared([190.61e6, 190.62e6], "$") == ["$190.61M", "$190.62M"]
    assert within(190.618e6, 3e5, "$") == "$190.6M ± 0.3M"
    assert within(0.9512, 0.01, "QALYs") == "0.95 ± 0.01 QALYs"
    assert named("Life years", "8.937 life years") == "8.937 life years"


def _read(text):
    figure, letter = re.search(r"([\d,.]+(?:e[-+]\d+)?)([kMBT]?)", text).groups()
    size = float(figure.replace(",", "")) * 1000 ** " kMBT".index(letter or " ")
    return -size if text.startswith("−") else size


@pytest.mark.parametrize("units", ["", "$", "£k", "$M", "QALYs"])
def test_what_is_written_is_true_and_tells_values_apart(units):
    rng, factor = random.Random(units), parsed(units).factor
    for _ in range(scaled(400)):
        size, spread = 10 ** rng.uniform(-6, 12), 10 ** rng.uniform(-8, 1)
        values = [size * (1 + spread * rng.uniform(-1, 1)) for _ in range(3)]
        distinct = len({f"{value:.9g}" for value in values})
        assert len(set(compared(values, units))) >= distinct
        for texts in (alike(values, units), *([f(v, units) for v in values] for f in WRITERS)):
            for value, text in zip(values, texts, strict=True):
                assert _read(text) == pytest.approx(value * factor, rel=0.051), text
                if parsed(units).is_money:
                    assert not re.search(r"\.(\d|\d{3})$|\.\d{3,}[MB]", text), text
