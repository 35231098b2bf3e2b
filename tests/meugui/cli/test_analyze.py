import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import engine
from meugui.cli import main
from meugui.resources import EXAMPLES
from tests.support import examples


@pytest.fixture
def oil(tmp_path):
    engine.save(examples.oil_wildcatter(), tmp_path / "oil.meu")
    return str(tmp_path / "oil.meu")


def test_json_has_the_promised_keys_and_never_imports_qt(oil):
    script = "import sys, meugui.cli; meugui.cli.main(); assert 'PySide6' not in sys.modules"
    command = [sys.executable, "-c", script, "analyze", oil, "--json"]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert (found["expected_utility"], found["guarantee"]) == (pytest.approx(22.5), "optimal")
    assert found["standard_deviation"] == pytest.approx(87.46, abs=0.005)
    assert np.allclose(found["risk_profile"], [[-80, 0.2], [-10, 0.41], [40, 0.21], [190, 0.18]])
    values = {(row["node"], row["decision"]): row["value"] for row in found["information"]}
    assert values == pytest.approx({("Oil", "Drill"): 32.5, ("Oil", "Test"): 32.5})


def test_the_text_leads_with_the_recommendation(oil, capsys):
    assert main(["analyze", oil]) == 0
    lead = " ".join(capsys.readouterr().out.split("\n\n")[0].split())
    assert "Pay at most 12.5 for “Test”." in lead


def test_solves_options_apply(oil, capsys):
    assert main(["analyze", oil, "--json", "--evidence", "Oil=wet", "--recall", "limited"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["risk_profile"] == [[50, 1]] and found["perfect_recall_gain"]["value"] == 0


def test_a_report_needs_a_known_extension(oil, tmp_path, capsys):
    assert main(["report", oil, str(tmp_path / "oil.docx")]) == 2
    assert ".html, .pdf or .xlsx" in capsys.readouterr().err


def test_an_open_order_is_named_beside_the_answer(tmp_path, capsys, qapp):
    path = str(Path(__file__).parents[2] / "engine/analysis/models/open_order.meu")
    main(["analyze", path])
    assert "The other order gives 101." in " ".join(
        capsys.readouterr().out.split("\n\n")[1].split()
    )
    main(["report", path, str(tmp_path / "report.html")])
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.index("The other order gives 101.") < page.index("The strategy<")


def test_control_characters_do_not_reach_the_terminal(tmp_path, capsys):
    diagram = engine.edits.update(examples.oil_wildcatter(), "Oil", title="Oil\x1b[2J\x07")
    engine.save(diagram, tmp_path / "oil.meu")
    main(["analyze", str(tmp_path / "oil.meu")])
    text = capsys.readouterr().out
    assert "[2J" in text and not {"\x1b", "\x07"} & set(text)


def test_a_scenario_is_solved_and_compared_with_another_model(tmp_path, capsys):
    plain, path = EXAMPLES / "oil_wildcatter.meu", str(tmp_path / "dear.meu")
    dear = engine.scenario_edits.add_scenario(engine.load(plain), "Dear", {"test_price": 18})
    engine.save(dear, path)
    assert main(["solve", path, "--scenario", "Cheap"]) == 2
    assert "The model has “Dear”" in capsys.readouterr().err
    assert main(["analyze", path, "--scenario", "Dear", "--against", str(plain), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert [each["value"] for each in found["scenarios"]] == pytest.approx([20, 22.5])
    assert found["comparison"]["loss_if_kept"] == pytest.approx(5.5)
