"""The two longer tutorials, from an empty window to the client's report."""

import numpy as np
import pytest
from PySide6.QtWidgets import QFileDialog
from scipy import stats

from engine.options import Options
from tests.support import driving, tutorials

STRATEGIES = (
    "Don’t test, then don’t treat",
    "Test, then treat if positive",
    "Don’t test, then treat",
)


@pytest.fixture
def save_report(window, monkeypatch, tmp_path):
    def save():
        path = tmp_path / "report.pdf"
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
        window.controller.options = Options(time_limit=3)  # which the analyses share
        dialog = tutorials.open_report(window)
        assert 3 <= len(dialog.preview.pages) <= 10
        tutorials.click_on(dialog.buttons[".pdf"])
        driving.wait_until(dialog.buttons[".pdf"].isEnabled)
        assert path.read_bytes().startswith(b"%PDF")
        dialog.reject()

    return save


def mean_of(low, middle, high):
    """Of the shifted lognormal with these 10th, 50th and 90th percentiles."""
    skew = (high - middle) / (middle - low)
    sigma = np.log(skew) / stats.norm.ppf(0.9)
    return middle + (high - middle) / (skew - 1) * np.expm1(sigma**2 / 2)


def test_a_drugs_development(window, save_report):
    list(tutorials.develop_a_drug(window))
    worth_of_a_dollar_a_year = (1.1 ** -np.arange(5.0, 15)).sum()
    launch = 0.45 * mean_of(180, 420, 950) * worth_of_a_dollar_a_year - mean_of(250, 350, 520)
    phase_three = 0.62 * max(launch, 500) - mean_of(110, 150, 230)
    millions = 0.42 * max(phase_three, 120) - 35
    solution = window.controller.solution
    assert solution.value == pytest.approx(millions * 1e6, rel=1e-6)
    assert solution.policies["Market"].actions[0] == "launch"
    assert window.document.diagram["Efficacy"].cell_formulas[1] == "1 - p_efficacy"
    assert window.minimumSizeHint().width() <= 1280
    save_report()


def cohort(prevalence, sensitivity, specificity, progression, rr, care_cost):
    """Each strategy's cost and QALYs, as [strategy, criterion, draw]."""

    def course(risk, drug_cost):
        stable, cirrhosis, totals = np.ones_like(rr), 0, 0
        for year in range(20):
            gains = drug_cost * stable + care_cost * cirrhosis, 0.85 * stable + 0.6 * cirrhosis
            totals += np.array(gains) / 1.035**year
            stable, cirrhosis = stable * (0.985 - risk), 0.88 * cirrhosis + risk * stable
        return totals

    def treating(ill, well):
        if_ill = ill * course(progression * rr, 900) + (1 - ill) * course(progression, 0)
        if_well = well * course(0, 900) + (1 - well) * course(0, 0)
        return prevalence * if_ill + (1 - prevalence) * if_well

    tested = treating(sensitivity, 1 - specificity) + np.array([[250], [0]])
    return np.array([treating(0, 0), tested, treating(1, 1)])


def drawn_parameters(count=50_000):
    random = np.random.default_rng(0)
    size = 0.08 * 0.92 / 0.015**2 - 1
    shapes = (40, 160), (88, 12), (180, 20), (0.08 * size, 0.92 * size)
    low, high = np.log([0.4, 0.75])
    rr = random.lognormal((low + high) / 2, (high - low) / 2 / stats.norm.ppf(0.975), count)
    return *(random.beta(a, b, count) for a, b in shapes), rr, random.gamma(25, 240, count)


def test_a_treatments_cost_effectiveness(window, save_report):
    list(tutorials.compare_treatments(window))
    cost, effect = cohort(*np.array([[0.2, 0.88, 0.9, 0.08, 0.55, 6000]]).T)[..., 0].T
    assert window.controller.solution.value == pytest.approx(20_000 * effect[1] - cost[1])
    assert window.document.diagram.parameter("wtp").value == 20_000

    heads, *rows = window.workspace.analysis.page("frontier").table.sheet.records()
    icers = {row[0]: row[heads.index("ICER")] for row in rows}
    assert [icers[name] for name in STRATEGIES[1:]] == pytest.approx(
        np.diff(cost) / np.diff(effect)
    )

    curves = window.workspace.analysis.page("uncertainty").exports["Acceptability curves"]()
    heads, *rows = curves.records()
    costs, effects = cohort(*drawn_parameters()).swapaxes(0, 1)
    assert len(rows) > 20
    for row in rows[::5]:
        shares = np.bincount((row[0] * effects - costs).argmax(0), minlength=3) / costs.shape[1]
        assert [row[heads.index(name)] for name in STRATEGIES] == pytest.approx(shares, abs=0.015)
    save_report()
