import json
from dataclasses import replace

import pytest

import engine
from engine import Diagram, Monitor, chance, decision
from engine.formats import native
from engine.narration import information_sheets
from engine.spreadsheet import to_csv
from tests.support import examples, oracle
from tests.support.effort import PATIENCE


def studied(diagram, **options):
    return engine.analyze(diagram, engine.solve(diagram), **{"time_limit": PATIENCE} | options)


def test_the_wildcatters_recommendation():
    assert studied(examples.oil_wildcatter()).recommendation.startswith(
        "Test, then drill unless diffuse. That is worth 22.5, which is 2.5 more than choosing “no” "
        "for Test. The total is negative 61% of the time. The worst total, −80, comes 20% of the "
        "time. Pay at most 12.5 for “Test”."
    )


def test_a_test_that_costs_too_much():
    dear = engine.edits.update(examples.oil_wildcatter(), "Cost", table=[-15, 0])
    assert "12.5 for “Test”, not the 15 it costs now." in studied(dear).recommendation


@pytest.mark.parametrize("units", ["$", "k€", "USD million", "", "QALY", "£/QALY", "pounds"])
def test_only_money_is_lost(units):
    text = studied(replace(examples.oil_wildcatter(), units=units), inputs=[]).recommendation
    is_money = units in ("$", "k€", "USD million")
    assert f"{'We lose money' if is_money else 'The total is negative'} 61% of the time" in text


def test_an_unproved_answer_says_so():
    diagram = examples.pigs(5)
    study = engine.analyze(diagram, engine.solve(diagram, method="spu"), method="spu")
    assert "(not proved best)" in study.recommendation and study.has_unproved
    assert "(not proved)" in str(
        information_sheets.information(diagram, study.information.pairs).rows[0][2]
    )


@pytest.mark.parametrize("seed", range(20))
def test_any_diagram_is_analysed_and_left_as_it_was(seed):
    diagram = oracle.random_diagram(seed, max_strategies=40)
    before, progress = native.dumps(diagram), []
    study = studied(diagram, on_progress=progress.append)
    assert not study.omissions and progress == sorted(progress)
    assert json.loads(json.dumps(study.as_json(), allow_nan=False))["risk_profile"]
    assert native.dumps(diagram) == before


@pytest.mark.parametrize(
    "nodes", [(), (chance("X", ["a", "b"], [0.5, 0.5]),), (decision("D", ["a", "b"]),)]
)
def test_a_diagram_without_utilities(nodes):
    assert studied(Diagram.of(*nodes)).as_json()["risk_profile"] == [(0, 1)]


def test_a_stopped_study_names_what_is_missing():
    monitor = Monitor()
    study = studied(
        examples.oil_wildcatter(), monitor=monitor, on_progress=lambda _: monitor.stop()
    )
    assert study.risk.profile.exact and study.information is None
    assert "Value of information: Stopped before this was computed." in study.omissions


def test_without_time_every_pair_is_still_listed():
    study = studied(examples.oil_wildcatter(), time_limit=1e-9)
    assert [pair.worth.value for pair in study.information.pairs] == [None, None]
    assert any(text.startswith("Sensitivity") for text in study.omissions)


def test_exported_names_are_never_formulas():
    diagram = engine.edits.rename(examples.oil_wildcatter(), "Oil", "=1+1")
    text = information_sheets.information(diagram, studied(diagram).information.pairs).records()
    assert to_csv(text).splitlines()[1].startswith("'=1+1,Drill,32.")
