import json
from dataclasses import replace

import pytest

import engine
from engine import Criterion, utility
from meugui.analysis.frontier import FrontierPanel
from meugui.cli import main
from meugui.results.panel import ResultsPanel
from tests.support.criteria import repairs, therapies
from tests.support.solving import Bench

VERDICT = "Combination therapy is best above £6,276 a life year."


@pytest.fixture
def shown(qtbot):
    benches = []  # which own the panels

    def shown(kind, diagram):
        benches.append(bench := Bench(qtbot, diagram))
        panel = bench.mount(kind(bench.document, bench.controller))
        bench.solve()
        return panel

    return shown


def test_the_user_picks_the_pair(qtbot, shown):
    diagram = therapies(20_000)
    harm = utility("Strokes", [3, 1, 3, 3], ["Therapy"], criterion="Harm")
    criteria = (*diagram.criteria, Criterion("Harm", "strokes", minimise=True))
    diagram = replace(diagram, nodes=(*diagram.nodes, harm), criteria=criteria)
    panel = shown(FrontierPanel, diagram)
    qtbot.waitUntil(lambda: VERDICT in panel.note.text().replace("\u2060", ""))
    panel.effects.setCurrentIndex(2)
    panel.effects.activated.emit(2)
    qtbot.waitUntil(lambda: panel.note.text().startswith("Herbs is best above"))


def test_without_a_price_the_answer_is_the_frontier(qtbot, shown):
    answer = shown(ResultsPanel, therapies()).answer
    qtbot.waitUntil(lambda: answer.frontier.verdict.text().startswith("Combination therapy is"))
    assert answer.value.isHidden()


def test_costs_alone_are_a_positive_answer(qtbot, shown):
    answer = shown(ResultsPanel, repairs()).answer
    qtbot.waitUntil(lambda: answer.name.text() == "Expected cost")
    assert answer.value.text().replace("\u2060", "") == "$1,000" and answer.frontier.isHidden()


def test_the_commands_lead_with_the_frontier(tmp_path, capsys):
    engine.save(therapies(), path := tmp_path / "model.meu")
    for command in ("solve", "analyze"):
        assert main([command, str(path)]) == 0
        assert capsys.readouterr().out.startswith(VERDICT)
        assert main([command, str(path), "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["frontier"][1]["from"] == 6276
        assert main([command, str(path), "--effect", "Fame"]) == 2
        assert "“Fame”" in capsys.readouterr().err
    page = tmp_path / "report.html"
    assert main(["report", str(path), str(page)]) == 0
    text = page.read_text("utf-8")
    assert text.index("Ext. dominated") < text.index("Proved cheapest")
