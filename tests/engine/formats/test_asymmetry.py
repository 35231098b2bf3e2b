"""Conditions and a free order, read from other programs and restated for them."""

import itertools
import json
from dataclasses import replace

import numpy as np
import pytest

import engine
from engine import Diagram, FormatError, chance, decision, utility
from engine.factors import Factor
from engine.formats import read
from engine.formats.truth_tables import NEVER, condition
from engine.model.conditions import truth
from tests.support.analysis_networks import Network
from tests.support.decision_trees import Problem
from tests.support.effort import scaled

TEST = """<ProbModelXML formatVersion="0.2.0"><ProbNet type="DAN"><Variables>
<Variable name="Fault" role="chance">{0}</Variable>
<Variable name="Result" role="chance">{0}</Variable>
<Variable name="Test" role="decision">{0}</Variable>
<Variable name="Sell" role="decision">{0}</Variable>
<Variable name="Gain" role="utility" /></Variables><Links>
<Link><Variable name="Test" /><Variable name="Result" />
  <Potential role="linkRestriction"><Values>0 1 0 1</Values></Potential>
  <RevelationCondition><State name="yes" /></RevelationCondition></Link>
<Link><Variable name="Test" /><Variable name="Sell" /></Link>
<Link><Variable name="Result" /><Variable name="Sell" />
  <Potential role="linkRestriction"><Values>1 1 1 0</Values></Potential></Link>
</Links><Potentials>
<Potential type="Table"><Variables><Variable name="Fault" /></Variables>
  <Values>0.8 0.2</Values></Potential>
<Potential type="Table"><Variables><Variable name="Result" /><Variable name="Fault" /></Variables>
  <Values>0.9 0.1 0 1</Values></Potential>
<Potential type="Table"><UtilityVariable name="Gain" />
  <Variables><Variable name="Fault" /><Variable name="Sell" /></Variables>
  <Values>0 0 10 -30</Values></Potential>
</Potentials></ProbNet></ProbModelXML>""".format(
    '<States><State name="no" /><State name="yes" /></States>'
)
REVELATION = '<RevelationCondition><State name="yes" /></RevelationCondition>'


def opened(tmp_path, text, name="model.pgmx"):
    (tmp_path / name).write_text(text, "utf-8")
    return read(tmp_path / name)


def test_a_condition_agrees_with_its_table_wherever_that_matters():
    rng = np.random.default_rng(0)
    nodes = [decision("A b", ['"x"', "y"]), decision("B", ["a", "c"]), decision("C", [*"wxyz"])]
    diagram, scope = Diagram.of(*nodes, utility("U", 0)), ("A b", "B", "C")
    for _ in range(150):
        wanted, matters = rng.random((2, 2, 2, 4)) < rng.random((2, 1, 1, 1))
        text = condition(diagram, Factor(scope, wanted), Factor(scope, matters))
        assert ((truth(diagram, diagram["U"], text).over(scope) == wanted) | ~matters).all()


def test_openmarkovs_reference_values_are_proved(shared):
    folder = shared / "cases" / "openmarkov"
    references = json.loads((folder / "reference.json").read_text("utf-8"))
    values = {n: r["expected_utility"] for n, r in references.items() if "expected_utility" in r}
    assert values
    for name in ("DAN-CE-3-test-problem.pgmx", "DAN-CE-5-test-problem.pgmx"):
        values[name] = max(30_000 * effect - cost for cost, effect in references[name]["frontier"])
    for name, value in values.items():
        diagram = engine.load(folder / name)
        solution = engine.solve(diagram)
        assert (solution.value, solution.guarantee) == (pytest.approx(value), "optimal"), name
        assert diagram.free_order
        assert not engine.problems(diagram)


@pytest.mark.parametrize("name", ["DAN-decide-test-ce.pgmx", "DAN-mediastinet-ce.pgmx"])
def test_a_cost_that_openmarkov_would_maximise_is_minimised(shared, name):
    imported = read(shared / "cases" / "openmarkov" / name)
    assert [(c.minimise, c.weight) for c in imported.diagram.criteria] == [(True, 1), (False, None)]
    assert any("It is minimised" in notice for notice in imported.notices)


def test_random_networks_have_the_value_of_their_recursion(tmp_path):
    compared = 0
    for seed in range(60):
        network = Network(seed, size=(4, 6))
        diagram = opened(tmp_path, network.xml().decode()).diagram
        # The recursion does not foresee that a variable can never exist.
        if all(node.when != NEVER for node in diagram):
            assert engine.solve(diagram).value == pytest.approx(network.value()), seed
            compared += 1
    assert compared > 45


@pytest.mark.parametrize("kind", ["DAN", "InfluenceDiagram", "LIMID"])
def test_restrictions_become_the_conditions_that_a_person_would_write(kind, tmp_path):
    text = TEST if kind == "DAN" else TEST.replace("DAN", kind).replace(REVELATION, "")
    diagram = opened(tmp_path, text).diagram
    assert diagram["Result"].when == 'Test = "yes"'
    assert diagram["Result"].revealed == ("1" if kind == "DAN" else "")
    assert (diagram["Sell"].when, diagram["Sell"].available) == ("", {"yes": 'Result <> "yes"'})
    assert engine.solve(diagram).value == pytest.approx(7.2)


def test_a_link_into_a_decision_reveals_nothing(tmp_path):
    imported = opened(tmp_path, TEST.replace(REVELATION, ""))
    sell = imported.diagram["Sell"]
    assert (sell.parents, sell.available) == (("Test",), {})
    assert engine.solve(imported.diagram).value == pytest.approx(2)
    assert any("“Sell”" in notice and "never observed" in notice for notice in imported.notices)


def test_a_state_called_not_applicable_gives_way(tmp_path):
    diagram = opened(tmp_path, TEST.replace('"no"', '"n/a"')).diagram
    assert diagram["Result"].outcomes == ("not applicable", "yes", "n/a")
    assert engine.solve(diagram).value == pytest.approx(7.2)


@pytest.mark.parametrize(
    ("link", "more"),
    [
        ("", '<UtilityVariable name="Gain" />'),
        ('<Link><Variable name="Gain" /><Variable name="Total" /></Link>', ""),
    ],
)
def test_a_product_has_all_its_inputs_however_they_are_listed(link, more, tmp_path):
    text = TEST.replace(
        "</Variables><Links>",
        '<Variable name="Scale" role="utility" /><Variable name="Total" role="utility" />'
        f"</Variables><Links>{link}",
    ).replace(
        "</Potentials>",
        '<Potential type="UnivariateDistr" distribution="exact"><UtilityVariable name="Scale" />'
        '<Values>10</Values></Potential><Potential type="Product"><UtilityVariable name="Total" />'
        f'{more}<Variables><Variable name="Scale" /></Variables></Potential></Potentials>',
    )
    assert engine.solve(opened(tmp_path, text).diagram).value == pytest.approx(72)


def netica(tmp_path, sees, cells):
    return opened(
        tmp_path,
        "bnet N { node Sky { states = (sun, rain); probs = (0.5, 0.5); };"
        f"node Go {{ kind = DECISION; states = (sail, walk); parents = ({sees}); }};"
        f"node U {{ kind = UTILITY; parents = (Sky, Go); functable = ({cells}); }}; }};",
        "model.dne",
    )


@pytest.mark.parametrize(
    ("sees", "cells", "available", "value"),
    [
        ("Sky", "9, 1, @imposs, -3", {"sail": 'Sky = "sun"'}, 3),
        ("", "@imposs, 1, @imposs, -3", {"sail": "0"}, -1),
    ],
)
def test_neticas_impossible_cells_leave_no_penalty(sees, cells, available, value, tmp_path):
    imported = netica(tmp_path, sees, cells)
    assert imported.diagram["Go"].available == available
    assert np.nanmin(imported.diagram["U"].table) == -3
    assert imported.notices == ("Impossible utilities became unavailable options of “Go”.",)
    assert engine.solve(imported.diagram).value == pytest.approx(value)


@pytest.mark.parametrize(
    ("sees", "cells"),
    [("", "9, 1, @imposs, -3"), ("Sky", "9, 1, @imposs, @imposs"), ("Sky", "9, 1, -INFINITY, 2")],
)
def test_other_worst_cells_stay_penalties(sees, cells, tmp_path):
    imported = netica(tmp_path, sees, cells)
    assert not imported.diagram.has_conditions
    assert any("1e100" in notice for notice in imported.notices)


def test_impossible_cells_keep_the_optimum_of_their_penalties(tmp_path):
    rng = np.random.default_rng(0)
    for _ in range(40):
        cells = np.where(
            rng.random((2, 8)) < 0.3, "@imposs", rng.integers(9, size=(2, 8)).astype(str)
        )
        first, second = map(", ".join, cells)
        text = (
            "bnet N { node A { kind = DECISION; states = (a, b); };"
            "node X { states = (a, b); parents = (A); probs = (0.5, 0.5, 1, 0); };"
            "node Y { states = (a, b); parents = (X); probs = (0, 1, 0.3, 0.7); };"
            "node B { kind = DECISION; states = (a, b); parents = (X); };"
            f"node U {{ kind = UTILITY; parents = (A, X, B); functable = ({first}); }};"
            f"node V {{ kind = UTILITY; parents = (B, Y, A); functable = ({second}); }};"
            "};"
        )
        value, penalised = (
            engine.solve(opened(tmp_path, each, "model.dne").diagram).value
            for each in (text, text.replace("@imposs", "-1e100"))
        )
        assert max(value, -1e50) == pytest.approx(max(penalised, -1e50))


def exported(path, seeds):
    """Each random problem's optimum, while its export is at the path."""
    kinds = itertools.cycle([("perfect", False), ("perfect", True), ("limited", False)])
    for seed, (recall, free_order) in zip(seeds, kinds, strict=False):
        problem = Problem(seed, recall, free_order, size=(4, 6))
        if problem.tolerance or (optimum := problem.optimum()) is None:
            continue
        try:
            engine.save(problem.diagram, path)
        except FormatError as error:
            assert ("cannot hold a free order" if free_order else "perfect recall") in str(error)
        else:
            yield problem.diagram, optimum


@pytest.mark.parametrize("extension", [".xdsl", ".net", ".bifxml"])
def test_an_export_keeps_the_optimum_or_is_refused(extension, tmp_path):
    kept = 0
    for _, optimum in exported(path := tmp_path / f"model{extension}", range(scaled(60))):
        back = engine.load(path)
        assert not back.has_conditions
        assert engine.solve(back).value == pytest.approx(optimum)
        kept += 1
    assert kept > scaled(30)


def test_pyagrum_agrees_with_an_export(tmp_path):
    pyagrum, solved = pytest.importorskip("pyagrum"), 0
    for diagram, optimum in exported(path := tmp_path / "model.bifxml", range(120)):
        inference = pyagrum.ShaferShenoyLIMIDInference(pyagrum.loadID(str(path)))
        # It reads no evidence, and can go wrong where a decision affects no utility.
        is_idle = any("affects no utility" in each.message for each in engine.problems(diagram))
        if inference.isSolvable() and not is_idle and not any(n.is_observed for n in diagram):
            inference.makeInference()
            assert inference.MEU()["mean"] == pytest.approx(optimum)
            solved += 1
    assert solved > 15


def test_an_export_says_what_it_did(tmp_path):
    notices = engine.save(opened(tmp_path, TEST).diagram, tmp_path / "model.net")
    assert "The state “n/a” was added to “Result”, for not happening." in notices
    assert any(notice.startswith("A new decision now chooses for “Sell”") for notice in notices)
    assert not any("left out" in notice for notice in notices)


def test_an_order_that_matters_and_an_unfinished_diagram_are_refused(tmp_path):
    nodes = [utility("U", np.eye(2), ["A seen", "B"])]
    for name in "AB":
        seen = chance(f"{name} seen", ["x", "y"], [0.5, 0.5, 0.1, 0.9], [name], revealed=True)
        nodes += [decision(name, ["x", "y"]), seen]
    diagram = Diagram.of(*nodes, free_order=True)
    with pytest.raises(FormatError, match="the order of “A” and “B” may change"):
        engine.save(diagram, tmp_path / "model.net")
    unfinished = replace(diagram, nodes=(*nodes, utility("Blank")))
    with pytest.raises(FormatError, match="“Blank” is not filled in"):
        engine.save(unfinished, tmp_path / "model.net")
