from dataclasses import replace

import numpy as np
import pytest

import engine
from benchmarks import families
from engine import Diagram, FormatError, Kind, chance, decision, edits, utility
from engine.formats import read
from engine.lowering import lower
from tests.support import examples, oracle
from tests.support.effort import scaled
from tests.support.files import SAMPLES

each_format = pytest.mark.parametrize("extension", [".xdsl", ".net", ".bifxml"])


@pytest.fixture
def path(tmp_path, extension):
    return tmp_path / f"model{extension}"


@each_format
def test_the_optimum_survives_or_the_export_is_refused(path):
    kept = 0
    for seed in range(scaled(80)):
        diagram = oracle.random_diagram(seed, max_strategies=100, risk_tolerance=None)
        try:
            engine.save(diagram, path)
        except FormatError as error:
            assert (path.suffix, diagram.recall) == (".xdsl", "limited")
            assert "assumes perfect recall" in str(error)
            continue
        imported = read(path)
        assert not imported.recall_is_ambiguous
        assert engine.solve(imported.diagram).expected_utility == pytest.approx(
            oracle.optimum(diagram)
        )
        kept += 1
    assert kept > scaled(60)


@each_format
def test_names_states_titles_notes_and_places_come_back(path):
    names = ["Oil price", "Oil_price", "Oil-price", "油", "价", "node", '2 <b>&"x"\\', " a\n\x01b"]
    states = ["0", "≥ 5%", "a b", "a_b", " a  b", "é", "e", 'q"\\n;}', "x|y"]
    nodes = [
        chance(name, states, np.eye(9)[i], position=(200 * i + 60, 40 + i), note='% <a> &\n"b"')
        for i, name in enumerate(names)
    ]
    nodes[0] = replace(nodes[0], title="Prix du pétrole", finding="0")
    nodes.append(utility("Net gain", np.arange(9) / 7, ["油"], position=(80, 300)))
    diagram = Diagram.of(*nodes, title='My "model"', note="One\ntwo", units="€")
    notices = engine.save(diagram, path)
    assert replace(engine.load(path), recall="perfect") == diagram
    assert any("evidence" in notice and "“Oil price”" in notice for notice in notices)


@pytest.mark.parametrize("extension", [".xdsl"])
def test_a_name_changed_in_the_other_program_stays_changed(path):
    engine.save(Diagram.of(chance("Oil price", ["1", "2"], [0.5, 0.5])), path)
    path.write_text(path.read_text("utf-8").replace('id="x1"', 'id="low"'), "utf-8")
    assert engine.load(path)["Oil price"].states == ("low", "2")


@each_format
@pytest.mark.parametrize(("months", "meu"), [(4, 729.225), (7, 676.9541)])
def test_perfect_recall_is_kept(path, months, meu):
    engine.save(examples.pigs(months, "perfect"), path)
    assert engine.solve(engine.load(path)).expected_utility == pytest.approx(meu)


@pytest.mark.parametrize("extension", [".net", ".bifxml"])
def test_a_long_memory_is_drawn_only_where_it_is_needed(path):
    nodes = [chance("Key", ["a", "b"], [0.5, 0.5])]
    for step in range(30):
        nodes.append(decision(f"D{step}", ["a", "b"], [nodes[-1].name]))
    diagram = Diagram.of(*nodes, utility("U", np.eye(2), ["Key", "D29"]))
    engine.save(diagram, path)
    assert engine.load(path)["D29"].parents == ("D28", "Key")


@each_format
def test_what_a_fixed_decision_saw_is_still_remembered(path):
    diagram = Diagram.of(
        chance("Key", ["a", "b"], [0.5, 0.5]),
        decision("Fixed", ["a", "b"], ["Key"], finding="b"),
        decision("Imposed", ["a", "b"], ["Fixed"], table=[[1, 0], [0.25, 0.75]]),
        decision("Guess", ["a", "b"]),
        utility("U", np.eye(2), ["Key", "Guess"], weight=8),
        utility("V", [0, 4], ["Imposed"]),
    )
    assert any("“Fixed” and “Imposed”" in notice for notice in engine.save(diagram, path))
    back = engine.load(path)
    assert back["Fixed"].kind is Kind.CHANCE
    assert engine.solve(back).expected_utility == pytest.approx(11)


@each_format
def test_formulas_become_numbers(path):
    diagram = Diagram.of(
        decision("D", ["1", "3"]),
        utility("U", parents=["D"], formula="price * D"),
        parameters=(engine.Parameter("price", 2.0),),
    )
    assert "Formulas were replaced by their numbers." in engine.save(diagram, path)
    assert engine.load(path)["U"].table.tolist() == [2, 6]


@each_format
@pytest.mark.parametrize("name", ["compact.xdsl", "compact.pgmx"])
def test_compact_definitions_convert(path, name):
    diagram = engine.load(SAMPLES / name)
    engine.save(diagram, path)
    assert oracle.optimum(lower(engine.load(path)).plain) == pytest.approx(
        engine.solve(diagram).expected_utility
    )


@pytest.mark.parametrize(
    ("extension", "change", "message"),
    [
        (".net", lambda d: replace(d, risk_tolerance=100), "risk attitude"),
        (".bifxml", lambda d: edits.update(d, "Cost", table=[1, np.nan]), "“Cost” is unfinished"),
        (".xdsl", lambda d: edits.update(d, "Cost", table=None), "“Cost” is unfinished"),
        (".net", lambda d: edits.update(d, "Oil", table=[1, 1, 1]), "“Oil” do not sum to 1"),
        (".xdsl", lambda d: families.relay(3), "would also see"),
        (".dne", lambda d: d, r"one of \.meu, \.xdsl, \.net, \.bifxml"),
    ],
)
def test_what_cannot_be_expressed_is_refused_and_the_file_untouched(path, change, message):
    path.write_text("old")
    with pytest.raises(FormatError, match=message):
        engine.save(change(examples.oil_wildcatter()), path)
    assert path.read_text() == "old"


@pytest.mark.parametrize("extension", [".net"])
def test_hugin_tables_nest_by_parent(path):
    engine.save(examples.texaco(), path)
    data = path.read_text().split("data =")[-1].split(";")[0]
    nested = eval(",".join(data.split()).replace("(,", "("))
    assert np.array_equal(nested, examples.texaco()["Settlement"].table)


@pytest.mark.parametrize("extension", [".bifxml"])
def test_pyagrum_reads_our_xmlbif_and_agrees(path):
    pyagrum = pytest.importorskip("pyagrum")
    renamed = edits.rename(examples.oil_wildcatter(), "Oil", "Pétrole & <gaz>")
    renamed = edits.add_nodes(renamed, utility("Grant", 5))
    for diagram in (renamed, examples.texaco(), examples.used_car(), examples.pigs(4, "perfect")):
        engine.save(diagram, path)
        inference = pyagrum.ShaferShenoyLIMIDInference(pyagrum.loadID(str(path)))
        inference.makeInference()
        assert inference.MEU()["mean"] == pytest.approx(engine.solve(diagram).expected_utility)


def test_genie_is_given_a_forgetful_sequence_with_a_notice(tmp_path):
    path = tmp_path / "pigs.xdsl"
    assert any("perfect recall" in notice for notice in engine.save(examples.pigs(4), path))
    imported = read(path)
    assert any("limited recall" in notice for notice in imported.notices)
    assert engine.solve(imported.diagram).expected_utility == pytest.approx(726.8121)
