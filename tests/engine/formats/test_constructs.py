"""Noisy nodes, hierarchies of utilities and likelihoods stay editable, and survive an export."""

from dataclasses import replace

import numpy as np
import pytest

import engine
from engine import Diagram, FormatError, chance, decision, noisy_max, noisy_or, quantity, utility
from engine.formats import read
from engine.model.definitions import NoisyMax
from tests.support.authored import Model
from tests.support.effort import scaled
from tests.support.files import SAMPLES, edited

EXPORTS = [".xdsl", ".net", ".bifxml"]


def value(diagram):
    return engine.solve(diagram).expected_utility


def exported(diagram, path):
    notices = engine.save(diagram, path)
    return engine.load(path), " ".join(notices)


def alarm(count):
    causes = [chance(f"C{i}", ["no", "yes"], [0.9, 0.1]) for i in range(count)]
    strengths = {cause.name: [0, 0.3] for cause in causes}
    return Diagram.of(
        *causes,
        decision("Test", ["no", "yes"]),
        noisy_or("Alarm", ["on", "off"], strengths | {"Test": [0, 0.5]}, leak=0.1),
        utility("U", [1, 0], ["Alarm"]),
    )


@pytest.mark.parametrize("count", [2, 40])
@pytest.mark.parametrize("extension", EXPORTS)
def test_many_causes_are_solved_exactly_after_an_export(extension, count, tmp_path):
    back, notices = exported(alarm(count), tmp_path / f"a{extension}")
    solution = engine.solve(back)
    assert solution.expected_utility == pytest.approx(1 - 0.9 * 0.5 * 0.97**count)
    assert solution.guarantee == "optimal"
    if extension == ".xdsl":
        assert back["Alarm"].definition == alarm(count)["Alarm"].definition
        assert "<strengths>1 0 1 0" in (tmp_path / "a.xdsl").read_text()
    else:
        assert ("chains" if count == 40 else "full tables") in notices


@pytest.mark.parametrize(
    ("rows", "strongest"), [([[1, 0], [0.4, 0.6]], "last"), ([[0.1, 0.9], [0.4, 0.6]], "first")]
)
def test_a_gate_that_genie_cannot_hold_becomes_a_table(rows, strongest, tmp_path):
    diagram = Diagram.of(
        decision("D", ["a", "b"]),
        noisy_max("X", ["x", "y"], {"D": rows}, [0.5, 0.5], strongest),
        utility("U", [0, 1], ["X"]),
    )
    back, _ = exported(diagram, tmp_path / "a.xdsl")
    assert not isinstance(back["X"].definition, NoisyMax)
    assert value(back) == pytest.approx(value(diagram))


def test_openmarkov_gates_stay_gates(tmp_path):
    assert engine.load(SAMPLES / "compact.pgmx")["Fever"].definition.strongest == "last"
    path = edited(tmp_path, "compact.pgmx", ("OR / MAX", "AND / MIN"))
    assert engine.load(path)["Fever"].definition.strongest == "first"


def test_a_hierarchy_keeps_its_nodes_and_formulas():
    diagram = engine.load(SAMPLES / "compact.xdsl")
    assert diagram["Inner"].formula == "-Bill + 0.5 * Fun"
    assert diagram["Total"].formula == "2 * Inner + 3 * Joy - Bill"
    assert diagram["Joy"].parents == ("Fun", "Safety")


def test_a_hierarchy_that_is_too_long_for_a_formula_is_flattened_to_the_same_value(tmp_path):
    path = edited(tmp_path, "compact.xdsl", ("Sqrt(Fun)", "(Sqrt(Fun)" + "+0*Fun" * 400 + ")"))
    diagram = engine.load(path)
    weights = {node.name: node.weight for node in diagram.of_kind(engine.Kind.UTILITY)}
    assert weights == {"Fun": 1, "Bill": -3, "Joy": 3}
    assert diagram["Joy"].table == pytest.approx(np.array([[27, 3], [18, 2]]))
    assert value(diagram) == pytest.approx(value(engine.load(SAMPLES / "compact.xdsl")))


@pytest.mark.parametrize("extension", EXPORTS)
def test_calculations_keep_the_optimum(extension, tmp_path):
    diagram = Diagram.of(
        chance("A", ["1", "2"], [0.5, 0.5]),
        chance("B", ["1", "2"], [0.25, 0.75]),
        quantity("Sum", "A + B", ["A", "B"]),
        decision("Guess", ["1", "2"], ["Sum"]),
        utility("Hit", parents=["A", "Guess"], formula="A = Guess"),
        utility("Prize", parents=["Hit", "Sum"], formula="8 * Hit + Sum", weight=2),
    )
    back, notices = exported(diagram, tmp_path / f"a{extension}")
    assert value(back) == pytest.approx(2 * (7 + 3.25))
    assert "“Sum” and “Hit”" in notices
    broken = diagram.with_nodes(quantity("Sum", "1 / (A - B)", ["A", "B"]))
    with pytest.raises(FormatError, match="formula of “Sum” fails"):
        engine.save(broken, tmp_path / f"a{extension}")


@pytest.mark.parametrize("extension", EXPORTS)
def test_netica_likelihoods_are_evidence_and_survive_an_export(extension, tmp_path):
    (tmp_path / "a.dne").write_text(
        "bnet N { node X { states = (a, b); probs = (0.5, 0.5); likelihood = (0.2, 0.8); };"
        "node U { kind = UTILITY; parents = (X); functable = (0, 10); }; };"
    )
    diagram = read(tmp_path / "a.dne").diagram
    assert (diagram["X"].likelihood, value(diagram)) == ((0.2, 0.8), pytest.approx(8))
    back, notices = exported(diagram, tmp_path / f"a{extension}")
    assert back["X"].likelihood == (0.2, 0.8)
    assert "evidence" in notices


@pytest.mark.parametrize("extension", EXPORTS)
def test_random_models_keep_their_optimum_or_are_refused(extension, tmp_path):
    kept = 0
    for seed in range(scaled(60)):
        diagram = replace(Model(seed).diagram, risk_tolerance=None)
        try:
            back, _ = exported(diagram, tmp_path / f"a{extension}")
        except FormatError as error:
            assert "assumes perfect recall" in str(error), seed
            continue
        assert value(back) == pytest.approx(value(diagram)), seed
        kept += 1
    assert kept > scaled(40)


def test_the_leaves_of_an_openmarkov_tree_may_be_gates_and_functions(tmp_path):
    def listed(tag, *names):
        return f"<{tag}s>" + "".join(f'<{tag} name="{name}"/>' for name in names) + f"</{tag}s>"

    def potential(kind, body, *names):
        return f'<Potential type="{kind}">{listed("Variable", *names)}{body}</Potential>'

    def tree(name, leaf):
        branches = f"<Branch>{listed('State', '0')}{potential('Uniform', '', name)}</Branch>"
        branches += f"<Branch>{listed('State', '4')}{leaf}</Branch>"
        return potential(
            "Tree/ADD", f'<TopVariable name="D"/><Branches>{branches}</Branches>', name
        )

    cause = potential("Table", "<Values>1 0 0.2 0.8</Values>", "X", "D")
    gate = f"<Model>OR / MAX</Model><Subpotentials>{cause}</Subpotentials>"
    (tmp_path / "a.pgmx").write_text(
        '<ProbModelXML><ProbNet type="InfluenceDiagram"><Variables>'
        f'<Variable name="D" role="decision">{listed("State", "0", "4")}</Variable>'
        f'<Variable name="X" role="chance">{listed("State", "no", "yes")}</Variable>'
        '<Variable name="U" role="utility"/></Variables><Potentials>'
        + tree("X", potential("ICIModel", gate, "X", "D"))
        + tree("U", potential("Function", "<Function>{D} + 10 * {X}</Function>", "U", "D", "X"))
        + "</Potentials></ProbNet></ProbModelXML>"
    )
    diagram = engine.load(tmp_path / "a.pgmx")
    assert diagram["X"].table == pytest.approx(np.array([[0.5, 0.5], [0.2, 0.8]]))
    assert diagram["U"].table.tolist() == [[0, 0], [4, 14]]
