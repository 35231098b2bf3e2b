"""“How sure are we?” in words, tables, charts, JSON and CSV."""

import csv
import json
import math
from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pytest

import engine
from engine import Cancelled, Criterion, Diagram, Monitor, Parameter, decision, utility
from engine.narration.blocks import Drawing, Table, Text
from engine.narration.case import Case
from engine.narration.charts import strategy_colours
from engine.narration.topics import uncertainty as topic
from engine.narration.uncertainty import charts, sentences, shapes
from engine.narration.uncertainty.estimates import estimate, share
from engine.narration.uncertainty.export import save_draws
from engine.narration.uncertainty.request import Request
from engine.narration.uncertainty.research import researched
from engine.narration.uncertainty.review import reviewed
from engine.probabilistic.figures import Figure
from meugui.resources import EXAMPLES
from meugui.theme import DARK
from tests.support.sure import drugs, pumps
from tests.support.uncertain import normal, two_normals

NO_PAIR = None, None


def computed(diagram, pair=NO_PAIR, draws=2000, **asked):
    case = Case(diagram, engine.solve(diagram), pair=pair)
    watching = {"monitor": Monitor(), "on_progress": lambda _: None, "time_limit": math.inf}
    return case, topic.compute(case, request=Request(draws, **asked), **watching)


def as_json(*arguments, **asked):
    return topic.as_json(*computed(*arguments, **asked))["uncertainty"]


def agrees(figure, truth):
    return abs(figure["value"] - truth) <= 5 * figure["standard_error"] + 1e-9


@pytest.mark.parametrize(
    ("figure", "units", "text"),
    [
        (Figure(63.248, 1.458), "£", "£63 ± 2"),
        (Figure(-190_612_345, 80_000), "$", "−$190.61M ± 0.08M"),
        (Figure(0.95321, 0.009), "QALYs", "0.953 ± 0.009 QALYs"),
        (Figure(12.5, 1e-15), "", "12.5"),
        (Figure(1234.5678), "", "1,200"),
    ],
)
def test_a_figure_has_the_digits_that_its_error_allows(figure, units, text):
    assert estimate(figure, units) == text


def test_a_share_has_its_error():
    assert share(Figure(0.94381, 0.00117)) == "94.4% ± 0.2" and share(Figure(1, 0)) == "100%"


@pytest.mark.parametrize(("price", "own"), [(None, 20_000), (30_000, 30_000)])
def test_the_figures_are_those_of_the_normal_net_benefit(price, own):
    found = as_json(drugs(), price=price, groups=(("extra", "benefit"),))
    gain = NormalDist(own * 0.5 - 8000, math.hypot(own * 0.2, 1000))
    evpi = gain.variance * gain.pdf(0) - gain.mean * gain.cdf(0)
    old, new = found["strategies"]
    assert (found["price"], found["preferred"], found["comparator"]) == (
        own,
        "New drug",
        "Old drug",
    )
    assert agrees(new["chance_best"], 1 - gain.cdf(0)) and agrees(found["evpi"], evpi)
    assert agrees(new["increments"]["total"]["low"], gain.inv_cdf(0.025))
    assert agrees(new["increments"]["criteria"]["Cost"]["mean"], 8000) and not old["increments"]
    assert [each["name"] for each in found["evppi"]] == ["extra and benefit", "benefit", "extra"]
    assert agrees(found["evppi"][0], evpi)
    assert found["summary"].startswith(f"At £{own:,} a QALY, “New drug” is the best choice")


def test_costs_alone_read_as_costs():
    case, review = computed(pumps())
    wait = topic.as_json(case, review)["uncertainty"]["strategies"][0]
    assert agrees(wait["total"]["mean"], 1000) and agrees(wait["total"]["low"], 608.007)
    assert agrees(wait["increments"]["total"]["mean"], 100) and review.totals.edges[0] > 0
    assert Text("Saving over the rival", "heading") in list(topic.findings(case, review))


def test_without_a_price_the_curves_lead_and_nothing_is_called_best():
    case, review = computed(drugs(None))
    found = topic.as_json(case, review)["uncertainty"]
    assert found["preferred"] is found["evpi"] is found["strategies"][0]["total"] is None
    assert found["summary"].startswith("The model puts no price on Effect")
    assert found["evppi"][0]["name"] == "benefit" and 15_000 < found["evppi_price"] < 18_000
    first = next(each for each in topic.findings(case, review) if isinstance(each, Drawing))
    assert first.description == "Acceptability curves"


def with_harm():
    base, harm = drugs(), utility("Strokes", [3, "extra / 8000"], ["Drug"], criterion="Harm")
    criteria = *base.criteria, Criterion("Harm", "strokes", minimise=True, weight=None)
    return replace(base, nodes=(*base.nodes, harm), criteria=criteria)


def alone(cell, *parameters):
    return Diagram.of(utility("Gain", cell), parameters=parameters)


def choice(*cells):
    options = [f"option {n}" for n in range(len(cells))]
    nodes = decision("Pick", options), utility("Gain", cells, ["Pick"])
    return Diagram.of(*nodes, parameters=(normal("x", 1, 1),))


def uncertain_price():
    base = drugs("wtp")
    return replace(base, parameters=(*base.parameters[:2], normal("wtp", 20_000, 100)))


@pytest.mark.parametrize("draws", [1, 40, 500])
@pytest.mark.parametrize(
    ("diagram", "pair", "words"),
    [
        (two_normals(), NO_PAIR, "is the best choice on average"),
        (alone("x", normal("x", 5, 1)), NO_PAIR, "There is no choice"),
        (alone(3, normal("x", 5, 1)), NO_PAIR, "There is no choice"),
        (choice("x", "x"), NO_PAIR, "nothing was found to beat it"),
        (choice(*(f"x * {n} - {n * n / 10}" for n in range(12))), NO_PAIR, "Option"),
        (replace(drugs(), risk_tolerance=9000), NO_PAIR, "given the risk attitude"),
        (drugs(0), NO_PAIR, "At £0 a QALY"),
        (drugs(None), NO_PAIR, "Acceptability"),
        (uncertain_price(), NO_PAIR, "At the model’s uncertain price"),
        (with_harm(), NO_PAIR, "The curves by price leave out Harm"),
        (with_harm(), ("Cost", "Harm"), "Give a willingness to pay"),
    ],
)
def test_every_kind_of_model_is_told(diagram, pair, words, draws):
    case, review = computed(diagram, pair, draws)
    found = list(topic.findings(case, review))
    text = " ".join(each.text for each in found if isinstance(each, Text))
    assert words in text and ("too few draws" in text) == (draws < 64)
    cells = [
        str(c) for each in found if isinstance(each, Table) for r in each.sheet.rows for c in r
    ]
    assert not any("nan" in each for each in (text, *cells))
    json.dumps(topic.as_json(case, review), allow_nan=False)
    for chart in (each.chart(DARK) for each in found if isinstance(each, Drawing)):
        assert chart.x.start < chart.x.end and chart.y.start < chart.y.end and chart.x.ticks
        assert all(np.isfinite(line.points).all() for line in chart.lines)


def test_what_the_draws_cannot_vouch_for_is_said():
    study = engine.uncertainty(engine.load(EXAMPLES / "machine_replacement.meu"), 64)
    review = next(researched(reviewed(replace(study, wanted=100, unproved=3), NO_PAIR), ()))
    assert "among those followed" in sentences.lead(review)
    for words in ("In 3 of the draws", "followed", "the EVPI may be too high"):
        assert words in sentences.cautions(review)
    assert sentences.shortfall(review) == (
        "Only 64 of the 100 draws asked for were done. "
        "The analysis ended with 3 pieces of research not valued."
    )
    assert not sentences.cautions(computed(drugs())[1])


def test_the_ellipse_holds_most_of_a_skewed_cloud():
    draws = np.random.default_rng(0).lognormal(size=(2, 4000)).cumsum(0) * [[1], [1e6]]
    points, outline = shapes.cloud(draws, 100)
    edges, offsets = np.diff(outline)[..., None], draws[:, None] - outline[:, :-1, None]
    sides = np.sign(edges[0] * offsets[1] - edges[1] * offsets[0])
    assert (np.ptp(sides, axis=0) == 0).mean() == pytest.approx(0.95, abs=0.003)
    assert points.shape == (2, 100)


def test_the_price_line_falls_for_an_effect_that_is_avoided():
    review = computed(with_harm(), ("Cost", "Harm"), 100, price=500.0)[1]
    line = next(each for each in charts.cloud(review, DARK).lines if each.dashed)
    assert all(y == pytest.approx(-500 * x) for x, y in line.points)


def test_every_draw_is_written_and_text_stays_text(tmp_path):
    study = engine.uncertainty(drugs(options=("=old", "@new")), 600)
    save_draws(study, path := tmp_path / "draws.csv")
    with path.open(encoding="utf-8-sig", newline="") as file:
        headers, *rows = csv.reader(file)
    assert [float(row[1]) for row in rows] == study.parameters[headers[1]].tolist()
    assert not any(cell.startswith(("=", "@")) for row in (headers, *rows) for cell in row)


def test_an_export_that_ends_early_leaves_the_old_file(tmp_path):
    study, monitor = engine.uncertainty(drugs(), 600), Monitor()
    (path := tmp_path / "draws.csv").write_text("old")
    with pytest.raises(Cancelled):
        save_draws(study, path, stop=monitor, on_progress=lambda _: monitor.stop())
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]
    for unfit in (tmp_path, tmp_path / "none" / "draws.csv"):
        with pytest.raises(engine.FormatError, match="Cannot save"):
            save_draws(study, unfit)


def test_a_faulty_distribution_is_an_omission_that_names_it():
    diagram = alone("sqrt(x)", Parameter("x", 1, distribution="normal(1, 1)"))
    study = engine.analyze(diagram, engine.solve(diagram))
    assert study.as_json()["uncertainty"] is None
    assert any(each.startswith(topic.TITLE) and "“x”" in each for each in study.omissions)


def test_a_strategy_has_the_colour_of_the_option_that_it_opens_with():
    diagram = Diagram.of(
        decision("Act", ["wait", "build", "lease"]),
        decision("Then", ["keep", "sell"], "Act"),
        utility("U", parents=["Act", "Then"], formula='x * (Act = "lease") + (Then = "sell")'),
        parameters=(normal("x", 1, 2),),
    )
    _, review = computed(engine.recalculate(diagram), draws=100)
    legend = charts.totals(review, review.totals, DARK).legend
    colours = {name: colour for _, colour, name in legend}
    assert colours["Lease, then sell"] == DARK.series[2] and len(set(colours.values())) == 2
    assert strategy_colours(diagram, "Act", ["lease", "lease", None, "wait"], DARK) == [
        DARK.series[place] for place in (2, 3, 4, 0)
    ]
