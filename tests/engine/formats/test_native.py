import codecs
import dataclasses
import json
import math
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

import engine
from engine import Diagram, FormatError, Parameter, TextNote, chance, decision, utility
from engine.formats import native
from engine.model.chosen_inputs import ChosenInput
from engine.model.definitions import Definition
from engine.model.time import Time
from tests.support import examples, oracle
from tests.support.files import SAMPLES

EXAMPLES = Path(__file__).resolve().parents[3] / "assets" / "examples"


def version_1():
    """What samples/version_1.meu holds. That file stands for users' work: never rewrite it."""
    return Diagram.of(
        chance(
            "Größe 大小",
            ["small", 'so "big"'],
            [0.75, 0.25],
            cell_formulas=np.array(["1 - p", "p"], dtype=object),
            state_values=(1.5, None),
            finding="small",
            title="Size",
            note="Two\nlines",
            position=(-12.5, 40),
        ),
        decision("Second", ["null", "1"], ["Größe 大小"], table=[[1, 0], [0.5, 0.5]]),
        decision("First", ["go", "stay"], finding="go"),
        chance("Echo", ["a", "b"], [[0, 1], [math.nan, 1e-300]], ["First"], deterministic=True),
        chance("Blank", ["only"]),
        utility("Gain", [0.5, 0], ["First"], formula='2 * p * (First = "go")', weight=-0.1),
        utility("Extremes", [math.inf, -math.inf], ["Echo"]),
        utility("Constant", 1e12 + 0.5),
        recall="limited",
        risk_tolerance=-250.0,
        decision_order=("First", "Second"),
        parameters=(Parameter("p", 0.25, 0.0, 0.5, "A share"), Parameter("unused", -3.0)),
        title="Every field",
        note="Saved by the first release",
        units="€",
        text_notes=(TextNote("<b>Plain</b> text", (5.0, -6.25)),),
    )


def test_a_file_of_the_first_release_opens_whole():
    assert engine.load(SAMPLES / "version_1.meu") == version_1()
    assert engine.load(SAMPLES / "version_1_product.meu").combination == "product"


def version_2():
    """What samples/version_2.meu holds."""
    old = version_1()
    causes = {"Echo": [[0.5, "p", "0.5 - p"], [1, 0, 0]], "Blank": [[0.75, 0.25, 0]]}
    return engine.recalculate(
        dataclasses.replace(
            old,
            nodes=(
                *old.nodes,
                engine.noisy_max("Harm", ["none", "some", "much"], causes, strongest="last"),
                chance(
                    "Age",
                    ["young", "old"],
                    [0.5, 0.5],
                    state_values=("4 * 10", 50),
                    likelihood=(1, 3),
                ),
                engine.quantity("Risk", "lookup(life, Age)\n  * Constant", ["Age", "Constant"]),
                utility("Toll", parents=["Risk", "Echo"], formula="-Risk", weight="4 * p"),
                chance("Alarm", ["on"], [1], when='Age = "old"', revealed="Risk > 0"),
                decision(
                    "Third",
                    ["run", "hide"],
                    ["Alarm", "Age"],
                    available={"run": 'Age = "young"'},
                    seen_when={"Alarm": 'Age = "old"'},
                ),
                utility("Fright", [-1, 0], ["Alarm"]),
            ),
            free_order=True,
            risk_tolerance="$1M * p",
            parameters=(*old.parameters, Parameter("q", formula="1 - p", low="q / 2", high=1)),
            series=(engine.Series("life", (40, 50), (0.01, 0.02), "Deaths a year"),),
        )
    )


def test_a_file_of_version_2_opens_whole():
    assert engine.load(SAMPLES / "version_2.meu") == version_2()


def test_a_file_of_version_1_is_saved_again_with_nothing_lost():
    data = native.dumps(engine.load(SAMPLES / "version_1.meu"))
    assert json.loads(data)["version"] == 2 and native.loads(data) == version_1()


def with_every_field():
    old = version_2()
    return dataclasses.replace(
        old,
        parameters=(
            *old.parameters,
            *(Parameter(n, 1, distribution="gamma(2, 1)", group="g") for n in "yz"),
        ),
        correlations=(engine.Correlation("y", "z", 0.5),),
        chosen_inputs=(ChosenInput("cell", "Jolt", {"Wear": "b"}, 0, 2),),
        criteria=(
            engine.Criterion("Cost", "£", minimise=True, discount="p / 10"),
            engine.Criterion("Effect", weight=None),
        ),
        nodes=(
            *old.nodes,
            decision("Price", between=(1, "40 * p"), finding=3),
            utility("Health", 1, criterion="Effect"),
            chance(
                "Wear", [*"ab"], ["#", "t / 99"] * 2, ["previous(Wear)"], repeats=True, first="a"
            ),
            decision("Mend", [*"ab"], ["Wear"], repeats=True, same_policy=True),
            utility("Jolt", [0, 1], ["Wear"], repeats=True, starts=1, period_weights="end"),
        ),
        time=Time(5, "1 / 12", "month", "half-cycle", 0.03),
    )


def test_a_frozen_file_with_time_criteria_and_distributions_opens_whole():
    assert engine.load(SAMPLES / "version_2_every_field.meu") == with_every_field()


def test_every_field_of_the_model_is_saved():
    diagram = dataclasses.replace(
        engine.edits.update(with_every_field(), "Price", submodel="Shop"),
        submodels=(engine.Submodel("Shop", "Town", (1, 2), collapsed=False, note="Open"),),
        text_notes=(TextNote("Sale", (3, 4), "Shop"),),
        scenarios=(engine.Scenario("Dear", {"y": 2.5, "z": "2 * y"}),),
    )
    saved = json.loads(native.dumps(diagram))
    product = json.loads(native.dumps(Diagram(combination="product")))
    definitions = [node.get("definition", {}) for node in saved["nodes"]]
    for model, records in (
        (Diagram, [saved, product]),
        (engine.Node, saved["nodes"]),
        *(
            (each, [*definitions, {"rows": "follow from the parents"}])
            for each in get_args(Definition)
        ),
        (Parameter, saved["parameters"]),
        (engine.Series, saved["series"]),
        (engine.Correlation, saved["correlations"]),
        (engine.Criterion, saved["criteria"]),
        (ChosenInput, [*saved["chosen_inputs"], {"among": "follow from the diagram"}]),
        (Time, [saved["time"]]),
        (engine.Submodel, saved["submodels"]),
        (engine.Scenario, saved["scenarios"]),
        (TextNote, saved["text_notes"]),
    ):
        fields = {field.name for field in dataclasses.fields(model) if field.init}
        assert fields <= {key for record in records for key in record}
    assert native.loads(native.dumps(diagram)) == diagram


@pytest.mark.parametrize("seed", range(20))
def test_saving_is_lossless_and_byte_stable(seed):
    diagram = oracle.random_diagram(seed)
    data = native.dumps(diagram)
    assert native.loads(data) == diagram
    assert native.dumps(native.loads(data)) == data


def test_a_changed_cell_changes_one_line():
    before = examples.oil_wildcatter()
    after = engine.edits.update(before, "Payoff", table=[[-70, 55, 200], [0, 0, 0]])
    lines = zip(*(native.dumps(d).decode().splitlines() for d in (before, after)), strict=True)
    assert [new.strip() for old, new in lines if old != new] == ["[-70, 55, 200],"]


@pytest.mark.parametrize("indent", [None, 1])
def test_a_large_table_survives_reformatting(indent):
    parents = [decision(f"D{i}", ["a", "b", "c"][: 2 + i % 2]) for i in range(11)]
    shape = [len(parent.states) for parent in parents]
    table = np.random.default_rng(0).normal(size=shape)
    diagram = Diagram.of(*parents, utility("U", table, [parent.name for parent in parents]))
    text = json.dumps(json.loads(native.dumps(diagram)), indent=indent)
    assert native.loads(codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode()) == diagram


def test_formulas_are_recalculated_after_editing_by_hand():
    data = (EXAMPLES / "oil_wildcatter.meu").read_bytes()
    diagram = native.loads(data.replace(b'"test_price", "value": 10', b'"test_price", "value": 12'))
    assert diagram["Cost"].table.tolist() == [-12, 0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 2', '"version": 7', "version 7.*Update meugui"),
        ('"version": 2', '"version": 7, "novelty": 1', "version 7.*Update meugui"),
        ('"format": "meugui",', "", "not a meugui diagram"),
        ('"recall"', '"colour": 1, "recall"', "unknown field `colour`"),
        ('"kind": "decision"', '"kind": "decision", "hue": 1', "`hue`.*node 2"),
        ("[0.5, 0.3, 0.2]", "[0.5, 0.3]", "“Oil” needs 1 × 3 cells"),
        ("[0.5, 0.3, 0.2]", '[0.5, "x", 0.2]', "“Oil” is not a list of rows"),
        ('"Oil",\n', '"Oil"\n', "Line 9"),
        ('["Test"]', '["Tset"]', "“Tset”"),
    ],
)
def test_a_damaged_file_names_its_fault(old, new, message):
    text = native.dumps(examples.oil_wildcatter()).decode()
    with pytest.raises(engine.EngineError, match=message):
        native.loads(text.replace(old, new, 1).encode())


def test_deep_nesting_is_refused():
    with pytest.raises(FormatError, match="nested too deeply"):
        native.loads(b'{"nodes": [' + b"[" * 2_000_000)


@pytest.mark.parametrize(
    ("name", "plain", "meu"),
    [
        ("oil_wildcatter", examples.oil_wildcatter(), 22.5),
        ("umbrella", examples.umbrella(), 77),
        ("pig_breeding", examples.pigs(4, "limited"), 726.8121),
        ("false_solubility", examples.false_solubility(), 5),
        ("texaco_pennzoil", examples.texaco(), 4.6348),
    ],
)
def test_shipped_examples_hold_the_textbook_numbers(name, plain, meu):
    diagram = engine.load(EXAMPLES / f"{name}.meu")
    assert oracle.optimum(diagram) == pytest.approx(meu) == oracle.optimum(plain)
    assert diagram.title and diagram.note and not engine.problems(diagram)
    assert len({node.position for node in diagram} - {None}) == len(diagram)


@pytest.mark.parametrize(
    ("name", "meu"),
    [("used_car", 31), ("drug_development", 190_618_205), ("which_test_first", None)],
)
def test_the_asymmetric_examples_need_no_dummy_state(name, meu):
    diagram = engine.load(EXAMPLES / f"{name}.meu")
    solution = engine.solve(diagram)
    assert diagram.title and diagram.note and not engine.problems(diagram)
    assert not {"none", "not run"} & {state for node in diagram for state in node.states}
    if meu is None:
        assert len({step.node for step in solution.plan.branches.values()}) == 2
    else:
        assert solution.value == pytest.approx(meu)


@pytest.mark.parametrize(
    ("name", "totals"),
    [
        ("newsvendor", {"Cost": 35.09967}),
        ("hiv_therapy", {"Cost": 50_601.65, "Life years": 8.937389}),
        ("sick_sicker", {"Cost": 259_100.41, "Effect": 22.18447}),
        ("drug_estimates", {}),
        ("seismic_reading", {}),
        ("machine_replacement", {}),
    ],
)
def test_continuous_and_repeating_examples_give_their_published_totals(name, totals):
    diagram = engine.load(EXAMPLES / f"{name}.meu")
    assert diagram.title and diagram.note and not engine.problems(diagram)
    assert engine.solve(diagram).criteria == pytest.approx(totals, rel=1e-5)
