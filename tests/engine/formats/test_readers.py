import codecs
import itertools
import math
import subprocess
import sys

import numpy as np
import pytest

import engine
from engine import FormatError, TooLarge
from engine.formats import read
from engine.model.noisy import full_table
from tests.support import examples, oracle
from tests.support.files import SAMPLES, edited

WILDCATTERS = ["oil.xdsl", "oil.net", "oil.dne", "oil.bifxml", "oil.pgmx"]


@pytest.mark.parametrize("name", WILDCATTERS)
def test_every_format_gives_the_same_wildcatter(name):
    diagram = engine.load(SAMPLES / name)
    for node, wanted in zip(diagram, examples.oil_wildcatter(), strict=True):
        assert (node.name, node.kind) == (wanted.name, wanted.kind)
        assert (node.states, node.parents) == (wanted.states, wanted.parents)
        assert node.table is wanted.table or np.allclose(node.table, wanted.table, 0, 1e-15)
    assert diagram.recall == ("limited" if name in ("oil.net", "oil.bifxml") else "perfect")
    assert diagram.note == "To drill or not"
    assert diagram["Oil"].note == "Below ground.\nUnseen."
    assert diagram["Oil"].label == ("Oil" if name == "oil.pgmx" else "Amount of oil")
    assert (diagram["Oil"].position, diagram["Result"].position) == ((100, 50), (100, 200))
    if name in ("oil.xdsl", "oil.dne"):
        assert [note.text for note in diagram.text_notes] == ["A classic"]


@pytest.mark.parametrize("name", [*WILDCATTERS, "oil.bif", "oil.uai"])
@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: codecs.BOM_UTF8 + text.replace("UTF-8", "ISO-8859-1").encode(),
        lambda text: text.replace("UTF-8", "UTF-16").replace("<!-", "").encode("utf-16"),
    ],
)
def test_the_way_a_file_was_saved_makes_no_difference(name, resave, tmp_path):
    folder = tmp_path / "my models (2) 模型"
    folder.mkdir()
    plain = edited(folder, name)
    text = plain.read_text(encoding="utf-8").replace("Result", "Résultat结果")
    plain.unlink()
    path = plain.with_suffix(plain.suffix.upper())
    path.write_bytes(resave(text))
    wanted = engine.load(SAMPLES / name)
    if "Result" in wanted:
        wanted = engine.edits.rename(wanted, "Result", "Résultat结果")
    assert engine.load(path) == wanted


@pytest.mark.parametrize("name", ["oil.xdsl", "oil.net", "oil.dne", "oil.bif"])
def test_older_western_files_keep_their_accents(name, tmp_path):
    text = (SAMPLES / name).read_text(encoding="utf-8").replace("UTF-8", "ISO-8859-1")
    (tmp_path / name).write_bytes(text.replace("wet", "våd").encode("latin-1"))
    assert engine.load(tmp_path / name)["Oil"].states == ("dry", "våd", "soaking")


def test_noisy_max_is_the_strongest_of_independent_effects():
    wind = {"gale": [0.5, 0.3, 0.2], "breeze": [0.1, 0.2, 0.7], "calm": [0, 0, 1]}
    sail = {"yes": [0.2, 0.3, 0.5], "no": [0, 0, 1]}
    diagram = engine.load(SAMPLES / "compact.xdsl")
    wanted = np.zeros((3, 2, 3))
    for (w, blowing), (s, sailing) in itertools.product(
        enumerate(diagram["Wind"].states), enumerate(diagram["Sail"].states)
    ):
        causes = wind[blowing], sail[sailing], [0, 0.1, 0.9]
        for effects in itertools.product(range(3), repeat=3):
            wanted[w, s, min(effects)] += math.prod(map(list.__getitem__, causes, effects))
    assert full_table(diagram["Damage"]) == pytest.approx(wanted)
    assert diagram["Afloat"].deterministic
    assert diagram["Afloat"].table.tolist() == [[0, 1], [1, 0], [1, 0]]


def test_submodels_open_as_such():
    diagram = engine.load(SAMPLES / "compact.xdsl")
    boat, money = engine.Submodel("The boat", "", (240, 20)), engine.Submodel("Money", "The boat")
    assert diagram.submodels == (boat, money)
    assert (diagram["Afloat"].submodel, diagram["Afloat"].position) == ("The boat", (190, 40))
    assert (diagram["Bill"].submodel, diagram["Bill"].title) == ("Money", "Repair bill")


def test_openmarkov_gates_trees_products_criteria_evidence_and_policies():
    diagram = engine.load(SAMPLES / "compact.pgmx")
    assert (diagram.recall, diagram.units, diagram["Winter"].finding) == ("limited", "€", "yes")
    assert full_table(diagram["Fever"])[:, 0] == pytest.approx([0.9, 0.45, 0.18])
    assert diagram["Pill"].parents == ("Fever", "Winter")
    assert diagram["Pill"].table[:, 1].tolist() == [[1, 0], [0.25, 0.75]]
    wanted = 0
    for fever, days in ((0.1, (7, 7)), (0.55, (7, 7)), (0.82, (2, 5))):
        feverish = 0.25 * 50 * days[0] + 0.75 * (50 * days[1] - 4)
        wanted += ((1 - fever) * 100 * days[0] + fever * feverish) / 3
    assert engine.solve(diagram).expected_utility == pytest.approx(wanted)


def test_bif_rows_defaults_and_whole_tables():
    diagram = engine.load(SAMPLES / "oil.bif")
    assert diagram["Result"].table == pytest.approx(examples.oil_wildcatter()["Result"].table)
    assert diagram["Rumour"].states == ("<5", "a/b")
    assert diagram["Rumour"].table.tolist() == [[0.1, 0.9], [0.6, 0.4], [0.8, 0.2]]
    assert diagram["Oil"].position == (100, 50)


@pytest.mark.parametrize("name", ["oil.uai", "oil.id", "oil.pvo"])
def test_any_file_of_a_uai_triple_opens_it(name):
    diagram = engine.load(SAMPLES / name)
    assert diagram.known_at("x3") == ("x1", "x2")
    assert diagram["x0"].states == ("s0", "s1", "s2")
    assert oracle.optimum(diagram) == pytest.approx(22.5)


def test_a_uai_limid_sees_only_the_block_before(tmp_path):
    assert engine.load(edited(tmp_path, "oil.uai", ("ID", "LIMID"))).known_at("x3") == ("x2",)
    (tmp_path / "oil.pvo").write_text("4; 4; 2; 3; 1; 0;")
    diagram = engine.load(tmp_path / "oil.uai")
    assert (diagram.known_at("x1"), diagram.known_at("x3")) == (("x0",), ("x1",))
    (tmp_path / "oil.id").unlink()
    with pytest.raises(FormatError, match=r"“oil\.id” is not in the same folder"):
        engine.load(tmp_path / "oil.uai")


@pytest.mark.parametrize(
    ("name", "memory_arc"),
    [
        ("oil.net", ("Drill | Test", "Drill |")),
        ("oil.bifxml", ("<FOR>Drill</FOR><GIVEN>Test</GIVEN>", "<FOR>Drill</FOR>")),
    ],
)
def test_recall_is_in_doubt_only_when_memory_arcs_are_missing(name, memory_arc, tmp_path):
    assert not read(SAMPLES / name).recall_is_ambiguous
    imported = read(edited(tmp_path, name, memory_arc))
    assert imported.recall_is_ambiguous
    assert "perfect recall" in imported.notices[-1]


def test_rows_far_from_one_are_weights_in_hugin_and_problems_elsewhere(tmp_path):
    imported = read(edited(tmp_path, "oil.net", ("0.5 0.3 0.2", "5 3 2")))
    assert imported.diagram["Oil"].table.tolist() == [0.5, 0.3, 0.2]
    assert "“Oil”" in imported.notices[0]
    diagram = engine.load(edited(tmp_path, "oil.xdsl", ("0.5 0.3 0.2", "0.5 0.3 0.1")))
    assert [(p.node, p.blocks_solving) for p in engine.problems(diagram)] == [("Oil", True)]
    assert read(SAMPLES / "oil.bifxml").notices == ()  # though it has rows of 0.33


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("oil.net", "data = ( 0.5 0.3 0.2 );"),
        ("oil.xdsl", "0.5 0.3 0.2"),
        ("oil.bifxml", "<TABLE>0.5 0.3 0.2</TABLE>"),
        ("oil.pgmx", "<Values>0.5 0.3 0.2</Values>"),
        ("oil.bif", "table 0.5, 0.3, 0.2;"),
    ],
)
def test_a_missing_table_opens_as_a_problem(name, table, tmp_path):
    diagram = engine.load(edited(tmp_path, name, (table, "")))
    assert [(p.node, p.blocks_solving) for p in engine.problems(diagram)] == [("Oil", True)]


@pytest.mark.parametrize(
    ("statements", "states", "table", "finding"),
    [
        ("states = (a, b); functable = (b, #0); evidence = #1;", ("a", "b"), [[0, 1], [1, 0]], "b"),
        (
            "levels = (5, 7); functable = (7, @imposs); value = 5;",
            ("5", "7"),
            [[0, 1], [0, 0]],
            "5",
        ),
        ("numstates = 2; probs = (@imposs, @imposs, 1, 0);", ("s0", "s1"), [[0, 0], [1, 0]], None),
        (
            "discrete = FALSE; levels = (0, 1, INFINITY); functable = (1, 0.5);",
            ("0 to 1", "1 to inf"),
            [[0, 1], [1, 0]],
            None,
        ),
    ],
)
def test_netica_ways_to_name_a_state(statements, states, table, finding, tmp_path):
    added = f"node X {{ parents = (Test); {statements} }};\nnode TITLE1"
    node = engine.load(edited(tmp_path, "oil.dne", ("node TITLE1", added)))["X"]
    assert (node.states, node.table.tolist(), node.finding) == (states, table, finding)


def test_hugin_class_wrapper_dotted_names_and_numbered_states(tmp_path):
    (tmp_path / "a.net").write_text(
        'class A { inputs = (); node x.1 { states = ("" ""); subtype = number; '
        "state_values = (2 4.5); } potential (x.1) { data = (1 3); } } % A"
    )
    node = engine.load(tmp_path / "a.net")["x.1"]
    assert (node.states, node.state_values) == (("2", "4.5"), (2, 4.5))
    assert node.table.tolist() == [0.25, 0.75]


@pytest.mark.parametrize(
    ("fast", "states"),
    [
        ("Oil[3]", ("0", "1", "2")),
        ("Oil[4,6]", ("4", "5", "6")),
        ("Oil[0,1,2.5,4]", ("0 to 1", "1 to 2.5", "2.5 to 4")),
    ],
)
def test_pyagrum_ranges(fast, states, tmp_path):
    path = edited(tmp_path, "oil.bifxml", ("Oil{dry|wet|soaking}", fast))
    assert engine.load(path)["Oil"].states == states


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("oil.xdsl", '<cpt id="Oil"', '<cpt id="Oil" dynamic="dish"', "“Oil”.*temporal node"),
        ("oil.xdsl", "<nodes>", '<nodes><noisyadder id="N" />', "“N” is a “noisyadder”"),
        ("oil.xdsl", "-10 0", "-10 0 5", "“Cost” needs 2 entries, but has 3"),
        ("oil.xdsl", "0.5 0.3 0.2", "0,5 0,3 0,2", "“Oil” has “0,5”"),
        ("oil.xdsl", "</decision>", "</cpt>", "Line 8"),
        ("oil.xdsl", "UTF-8", "Shift_JIS", "encoding"),
        ("oil.xdsl", "Test Result", "Test Drill", "cycle: Drill → Drill"),
        ("compact.xdsl", "Bill Fun", "Bill Total", "cycle"),
        ("compact.xdsl", "1 2 0 0 1", "1 1 0 0 1", "“Damage” must rank"),
        ("oil.net", "discrete node Oil", "function node Oil", "Line 8: “Oil” is a function"),
        ("oil.net", "utility Cost {}", "instance I : Other () {}", "“I” is an instance"),
        ("oil.net", "(100 200);", "(100 200)", "Line 12: A semicolon is missing"),
        ("oil.net", "( -10 0 );", "( -10 0 )", "Line 31: .*semicolon"),
        ("oil.net", "( 0.3 0.4 0.3 )", "( 0.3 O.4 0.3 )", "Line 26: “Result” has “O.4”"),
        ("oil.net", "( 0.3 0.4 0.3 )", "( 0.3 0.4 0.3", "Line 25: The brackets"),
        ("oil.net", 'of oil";', "of oil;", "Line 10: "),
        ("oil.net", "utility Cost {}", "utility Cost {", "Line 19: This { is never closed"),
        ("oil.net", "utility Cost {}", "utility Cost {}}", "Line 19: This } closes nothing"),
        ("oil.net", "(Cost | Test)", "(Cost | Tset)", "Line 31: .*“Tset”"),
        ("oil.dne", "parents = (Test);", "parents = (Test); delays = ((1));", "“Cost”.*delays"),
        ("oil.dne", "kind = NATURE", "kind = DISCONNECTED", "“Oil”.*DISCONNECTED"),
        ("oil.dne", "node Cost {", "nod Cost {", "Line 31: “nod Cost”"),
        ("oil.dne", "(#1, #0)", "(#2, #0)", "Line 36: “Cost” has “#2”"),
        ("oil.pgmx", "InfluenceDiagram", "DEC-POMDP", "type is DEC-POMDP"),
        ("oil.pgmx", 'type="finiteStates"', 'type="numeric"', "“Oil” is a continuous"),
        ("oil.pgmx", 'role="chance"', 'role="chance" timeSlice="0"', "“Oil” is a temporal"),
        ("oil.pgmx", '"Uniform"', '"Hazard"', "“Result” has a “Hazard” potential"),
        ("oil.pgmx", "</Link>", "<Potential /></Link>", "→ Drill” needs . entries"),
        ("oil.bifxml", "<BIF VERSION", "<smile VERSION", "not XMLBIF.*<smile>"),
        ("oil.bifxml", "]>", '<!ENTITY a "aaaa"> ]>', "Entities are never expanded"),
        ("oil.bifxml", "]>", '<!ENTITY a SYSTEM "oil.id"> ]>', "Entities are never expanded"),
        ("oil.bif", "(yes, dry) 0.1, 0.3, 0.6", "(yes, dry) 0.4, 0.6", "Line 14: Each row"),
        ("oil.bif", "(yes, dry)", "(yes, damp)", "Line 14: “Oil” has no state “damp”"),
        ("oil.uai", "ID", "MARKOV", "“MARKOV”"),
        ("oil.uai", "-10 0", "-10 zero", "Line 17: .*“zero”"),
        ("oil.uai", "200 0 0 0", "200", "ends too soon"),
        ("oil.pvo", "3;\n2;\n1;", "1;\n2;\n3;", "cycle"),
    ],
)
def test_a_refusal_names_its_cause(name, old, new, message, tmp_path):
    with pytest.raises(FormatError, match=message):
        engine.load(edited(tmp_path, name, (old, new)))


def _wide_table():
    states = '<state id="a"/><state id="b"/>'
    parents = [f"p{i}" for i in range(40)]
    nodes = "".join(f'<decision id="{name}">{states}</decision>' for name in parents)
    child = f'<cpt id="c">{states}<parents>{" ".join(parents)}</parents></cpt>'
    return f"<smile><nodes>{nodes}{child}</nodes></smile>"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.net", "a {" * 100_000),
        ("a.xdsl", "<smile><extensions><genie>" + "<submodel>" * 100_000),
        ("a.xdsl", _wide_table()),
        ("a.dne", "bnet a { node b { numstates = 999999999; }; };"),
        ("a.uai", "BAYES 1 999999999999 0"),
    ],
    ids=["blocks", "submodels", "table", "netica states", "uai states"],
)
def test_a_few_bytes_cannot_ask_for_too_much(name, text, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(TooLarge, match="limit"):
        engine.load(tmp_path / name)


def test_all_tables_together_have_a_limit(monkeypatch):
    monkeypatch.setattr("engine.formats.draft.MAX_FILE_ENTRIES", 25)
    with pytest.raises(TooLarge, match="With “Payoff”, the tables pass the limit of 25"):
        engine.load(SAMPLES / "oil.xdsl")


@pytest.mark.parametrize("name", ["oil.net", "oil.dne", "oil.bif"])
def test_text_too_long_for_one_token_or_piece(name, tmp_path):
    comment = "% a; }\n" if name == "oil.net" else "// a; }\n"
    long = comment * 700 + " " * 200_000
    text = (SAMPLES / name).read_text(encoding="utf-8")
    head = "variable Result" if name == "oil.bif" else "node Result"
    (tmp_path / name).write_text(
        text.replace("0.4", f"{long}0.4").replace(head, long + head) + long
    )
    assert engine.load(tmp_path / name) == engine.load(SAMPLES / name)


def test_an_unknown_extension_or_an_empty_file_is_explained(tmp_path):
    with pytest.raises(FormatError, match=r"must end in one of \.meu, \.xdsl"):
        engine.load(tmp_path / "model.txt")
    (tmp_path / "model.net").write_text("\n")
    with pytest.raises(FormatError, match="empty"):
        engine.load(tmp_path / "model.net")


def test_reading_loads_no_heavy_library():
    script = (
        "import sys, engine\n"
        "for path in sys.argv[1:]: engine.load(path)\n"
        "print({'numba', 'networkx', 'PySide6'} & sys.modules.keys())"
    )
    done = subprocess.run([sys.executable, "-c", script, *SAMPLES.iterdir()], capture_output=True)
    assert done.stdout.strip() == b"set()", done.stderr


def test_openmarkov_costs_are_never_maximised(tmp_path):
    analysis = (
        "<SelectedAnalysisType>COST_EFFECTIVENESS</SelectedAnalysisType><CostEffectiveness>"
        '<CE_Criteria><CE_Criterion Criterion="cost" Value="Cost" /></CE_Criteria>'
        "</CostEffectiveness><Unicriterion>"
    )
    text = (SAMPLES / "compact.pgmx").read_text("utf-8").replace("<Unicriterion>", analysis)
    path = tmp_path / "model.pgmx"
    path.write_text(text, "utf-8")
    assert engine.load(path) == engine.load(SAMPLES / "compact.pgmx")
    path.write_text(text.replace('"cost" Value="-1"', '"cost" Value="1"'), "utf-8")
    cost = next(each for each in engine.load(path).criteria if each.name == "cost")
    assert (cost.minimise, cost.weight) == (True, 1)
