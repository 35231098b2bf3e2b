import random

import numpy as np
import pytest

from engine import Diagram, EngineError, ModelError, chance, edits, state_edits, utility
from engine.model import cell_edits
from engine.model.cell_edits import Block
from engine.spreadsheet import Marks, to_tsv
from meugui.tables import copying, paste
from meugui.tables.node_table import NodeTable
from meugui.tables.paste import Paste
from meugui.tables.placement import Target
from tests.support.examples import oil_wildcatter, umbrella

FORECASTS = [[0.7, 0.2, 0.1], [0.15, 0.25, 0.6]]
NAN = np.nan


def pasted(diagram, name, text, at=(0, 0), size=(1, 1), transposed=False, **how):
    """The table after pasting into an empty one. A bar in the text stands for a tab."""
    table = NodeTable(edits.update(diagram, name, table=None), name)
    block = Block(*(range(start, start + count) for start, count in zip(at, size, strict=True)))
    text = text.replace("|", "\t")
    return paste.paste_cells(table, Paste(text, **how), Target(block, transposed))[0][name].table


@pytest.mark.parametrize(
    "text",
    [
        "0.7|0.15\n0.2|0.25\n0.1|0.6",
        "\ufeff70%|15%\r\n20%|25%\r\n10%|60%\r\n|\r\n\r\n",
        "0,7|0,15|\r0,2|0,25|\r0,1|0,6|",
        "0,7;0,15\n0,2;0,25\n0,1;0,6",
        "0.7,0.15\n0.2,0.25\n0.1,0.6",
        "0.7  0.15\n0.2  0.25\n0.1  0.6",
        "|dry|rain\nsunny|0.7|0.15\ncloudy|0.2|0.25\nrainy|0.1|0.6",
        "Weather|Rain |DRY\nrainy|0.6|0.1\nsunny|0.15|0.7\ncloudy|0.25|0.2\nTotal|1|1",
        "|sunny|cloudy|rainy|Sum\ndry|0.7|0.2|0.1|1\nrain|0.15|0.25|0.6|1",
        "rainy|sunny|Weather|cloudy|Source\n.1|.7|dry|.2|survey\n.6|.15|rain|.25|",
        "rain|dry\n0.15|0.7\n0.25|0.2\n0.6|0.1",
        "sunny|cloudy|rainy\n0.7|0.2|0.1\n0.15|0.25|0.6",
        "Forecasts, 2026\n\n|Weather|\nForecast|dry|rain\nsunny|.7|.15\ncloudy|.2|.25\nrainy|.1|.6",
        "Weather|Forecast|p\ndry|sunny|.7\n|cloudy|.2\n|rainy|.1\n\nrain|sunny|.15\n|cloudy|.25\n|rainy|.6",
    ],
)
def test_one_table_in_many_forms(text):
    assert pasted(umbrella(), "Forecast", text).tolist() == FORECASTS


def test_a_utility_as_a_matrix_a_row_or_a_column():
    for text in (
        "|dry|wet|soaking\nno|$ -|$ -|$ -\nyes|($70.00)|$50.00|$1,200.00",
        "Drill|yes|||no||\nOil|dry|wet|soaking|dry|wet|soaking\nk€|−70|50|1 200|0|0|0",
        "-70\n50\n1200\n0\n0\n0\n",
        "Profit\n-70\n50\n1200\n0\n0\n0\n",
    ):
        assert pasted(oil_wildcatter(), "Payoff", text).tolist() == [[-70, 50, 1200], [0, 0, 0]]


def test_a_block_goes_to_the_cursor_or_repeats_over_the_selection():
    table = pasted(umbrella(), "Forecast", "0.1\n0.2", at=(1, 1))
    np.testing.assert_array_equal(table, [[NAN] * 3, [NAN, 0.1, 0.2]])
    table = pasted(umbrella(), "Forecast", "0.1|0.2|0.7", size=(2, 3), transposed=True)
    assert table.tolist() == [[0.1, 0.2, 0.7]] * 2
    table = pasted(umbrella(), "Forecast", "rainy|0.1\nsunny|0.9", at=(1, 0))
    np.testing.assert_array_equal(table, [[NAN] * 3, [0.9, NAN, 0.1]])


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (" \n", "no text"),
        ("0.7|0.2|0.1\n0.15|0.25|0.6", "2 rows by 3 columns, but the table is 3 rows by 2"),
        ("0.1\n0.1\n0.1\n0.1", "room for 3 rows by 2 columns"),
        ("0.7|0.15\n0.2\n0.1|0.6", "Row 2 has only 1 of the 2 cells"),
        ("0.7|0.15\n0.2|#DIV/0!\n0.1|0.6", "#DIV/0!"),
        ("O.7|0.15\n0.2|0.25\n0.1|0.6", "O.7"),
        ("0.7|n/a\n0.2|n/a\n0.1|n/a", "n/a"),
        ("|dry|rain\nsunny|0.7|n/a\ncloudy|0.2|n/a", "n/a"),
        ("oops\n0.2\n0.1", "oops"),
        ("70|15\n20|25\n10|60", "70 is not a probability"),
        ("|dry|snow\nsunny|0.7|0.15", "“Weather” has no state “snow”"),
        ("|dry|dry\nsunny|0.7|0.15", "two numbers for one cell"),
        ("|dry|rain\nsuny|0.7|0.15", "suny"),
        ("=1 +|0.5", "incomplete"),
    ],
)
def test_bad_blocks_say_why(text, reason):
    with pytest.raises(ModelError, match=reason):
        pasted(umbrella(), "Forecast", text)


def test_counts_can_be_pasted_as_weights():
    table = pasted(umbrella(), "Forecast", "7|15\n2|25\n1|60", as_weights=True)
    assert table.tolist() == FORECASTS


def test_headers_that_fit_two_nodes():
    a, b = (chance(name, ["yes", "no"]) for name in "AB")
    diagram = Diagram.of(
        a, b, chance("X", ["yes", "no"], None, "A"), utility("U", None, ["A", "B"])
    )
    for text in ("A|yes|no\nyes|.9|.2\nno|.1|.8", "A|yes|no\nyes|.9|.1\nno|.2|.8"):
        assert pasted(diagram, "X", text).tolist() == [[0.9, 0.1], [0.2, 0.8]]
    with pytest.raises(ModelError, match="fit both “A” and “B”"):
        pasted(diagram, "U", "|yes|no\nyes|1|2\nno|3|4")
    for text in (
        "|A = yes|A = no\nyes|1|3\nno|2|4",
        "B|A|U\nyes|yes|1\nno|yes|2\nyes|no|3\nno|no|4",
    ):
        assert pasted(diagram, "U", text).tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize("seed", range(150))
def test_what_is_copied_with_headers_pastes_back_in_any_order(seed):
    rng = random.Random(seed)
    pools = [
        ["yes", "no"],
        ["0", "1"],
        ["1", "2", "3"],
        ["=1+1", "-x", "価格"],
        ["a\tb", 'c "d"'],
        ["only"],
    ]
    parents = [chance(f"P{i}", rng.choice(pools)) for i in range(rng.randint(0, 3))]
    names = [parent.name for parent in parents]
    node = (
        utility("X", None, names) if seed % 3 == 0 else chance("X", rng.choice(pools), None, names)
    )
    diagram = Diagram.of(*parents, node)
    table = np.random.default_rng(seed).random(diagram["X"].table.shape)
    table = table / table.sum(-1, keepdims=True) if node.states else table * 100 - 50
    diagram = edits.update(diagram, "X", table=table)
    table = NodeTable(diagram, "X", rng.choice(".,"))
    text = to_tsv(
        copying.cells(table, Target(table.whole, rng.random() < 0.5), True), Marks(table.mark)
    )
    diagram = edits.reorder_parents(diagram, "X", rng.sample(names, len(names)))
    for each in diagram:
        if each.states:
            diagram = state_edits.reorder_states(diagram, each.name, each.states[::-1])
    result = pasted(diagram, "X", text, transposed=rng.random() < 0.5)
    np.testing.assert_array_equal(result, diagram["X"].table)


def test_copied_text_is_never_a_formula_but_numbers_stay_numbers():
    diagram = Diagram.of(chance("=P", ["=1+1", "@x"]), utility("U", [-1.5, 2], ["=P"]))
    table = NodeTable(diagram, "U", ",")
    text = to_tsv(copying.cells(table, Target(table.whole), with_headers=True), Marks(","))
    assert text.splitlines() == ["'=P\t'=1+1\t'@x", "U\t-1,5\t2"]


def test_state_names_pick_the_states_of_a_deterministic_node():
    diagram = cell_edits.set_deterministic(umbrella(), "Forecast", True)
    assert pasted(diagram, "Forecast", "cloudy|Rainy").tolist() == [[0, 1, 0], [0, 0, 1]]
    with pytest.raises(ModelError, match="takes one state"):
        pasted(diagram, "Forecast", "0.5\n0.5\n0")


@pytest.mark.parametrize(
    ("text", "first", "states", "values"),
    [
        ("low\r\nhigh\r\n\r\n", 0, ("low", "high"), None),
        ("a, b, c, d", 0, ("a", "b", "c", "d"), None),
        ("very low\t'-ve", 2, ("dry", "wet", "very low", "-ve"), None),
        ("moist", 1, ("dry", "moist", "soaking"), None),
        ("10\n20", 0, ("10", "20"), None),
        ("none\t0\nsome\t1 200,5", 0, ("none", "some"), (0, 1200.5)),
        ("under 1,000\nover 1,000", 0, ("under 1,000", "over 1,000"), None),
    ],
)
def test_a_list_of_states(text, first, states, values):
    node = paste.paste_states(NodeTable(oil_wildcatter(), "Oil"), Paste(text), first)["Oil"]
    assert (node.states, node.state_values) == (states, values)


def test_mangled_blocks_are_pasted_or_refused():
    text = "Test|yes||no\nOil|dry|wet|dry\nclosed|0.1|30%|1/3\nopen|0.3|0.4|=p\nSum|1|1|1"
    rng, refusals = random.Random(0), 0
    for _ in range(600):
        letters = list(text)
        for _ in range(rng.randint(1, 4)):
            start = rng.randrange(len(letters))
            letters[start : start + rng.choice([0, 1, 9])] = rng.choice(["", *'|\n",;0=\0'])
        try:
            pasted(oil_wildcatter(), rng.choice(["Result", "Payoff", "Oil"]), "".join(letters))
        except EngineError:
            refusals += 1
    assert 0 < refusals < 600


def test_amounts_are_pasted_and_states_that_look_like_them_stay_headers():
    diagram = Diagram.of(chance("Delay", ["3m", "6m", "12m"]), utility("Cost", None, ["Delay"]))
    for text in ("12m|$1.2bn\n3m|40k\n6m|$250M", "40k|250 M€|1,2bn", "6m|3m|12m\n250M|40K|1.2B"):
        assert pasted(diagram, "Cost", text).tolist() == [40e3, 250e6, 1.2e9]
    np.testing.assert_array_equal(pasted(diagram, "Cost", "6m|5"), [NAN, 5, NAN])
