"""Every chart is legible at every size, says what is under the pointer, and can be taken away."""

import csv
import random
from functools import cache, partial
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QFont, QImage, QMouseEvent
from PySide6.QtWidgets import QApplication, QToolTip

import engine
from engine import Criterion, Diagram, Parameter, chance, decision, utility
from engine.narration import risk_charts
from engine.narration.blocks import Drawing
from engine.narration.chart import Axis, Chart, Dot, Line
from engine.narration.plotting.layout import laid_out
from engine.narration.plotting.picture import Discs, Stroke
from meugui.analysis.chart_view import ChartView
from meugui.plots.painting import lettering
from meugui.resources import EXAMPLES
from meugui.theme import LIGHT
from tests.support import markov
from tests.support.pictures import faults

SIZES = (800, 480, 14), (420, 300, 14), (660, None, 12)  # a page, half of one, and the report's
WORDS = ["Northern", "licence", "W" * 6, "phase", "review", "<b>&", "second-line", "of", "therapy"]


def awkward(seed):
    """A test and a treatment, with names of 40 characters and amounts of any size."""
    rng = random.Random(seed)

    def names(count):
        return [f"{i} {' '.join(rng.choices(WORDS, k=12))}"[:39] + "x" for i in range(count)]

    def chances(count):
        weights = np.array([rng.random() ** 3 + 1e-3 for _ in range(count)])
        return (weights / weights.sum()).tolist()

    size, states, options = 10 ** rng.uniform(-5, 11), rng.choice([2, 5]), rng.choice([2, 4, 9])
    level = rng.choice([0, 0, 1000]) * size
    gains = [[level + size * rng.uniform(-1, 1) for _ in range(options)] for _ in range(states)]
    units, titles = rng.choice(["", "$", "$M", "£k", "tonnes of carbon dioxide a year"]), names(4)
    nodes = [
        chance("X", names(states), chances(states), title=titles[0]),
        decision("D", names(options), title=titles[1]),
        utility("U", gains, ["X", "D"], title=titles[2]),
    ]
    if seed % 3:
        return Diagram.of(*nodes, units=units)
    effects = [f"{rng.uniform(1, 2):.2f} * {rng.choice(['a', 'b'])}" for _ in range(options)]
    return Diagram.of(
        *nodes,
        utility("E", effects, ["D"], title=titles[3], criterion="Effect"),
        parameters=tuple(Parameter(name, 1, distribution="normal(1, 0.2)") for name in "ab"),
        criteria=(Criterion("Cost", units, minimise=True), Criterion("Effect", weight=size)),
    )


@cache
def studied(model):
    if isinstance(model, int):
        diagram = awkward(model)
    else:
        diagram = markov.hiv() if model == "hiv" else engine.load(EXAMPLES / f"{model}.meu")
    return engine.analyze(diagram, engine.solve(diagram), draws=200, time_limit=600)


def font_of(pixels):
    font = QFont(QApplication.font())
    font.setPixelSize(pixels)
    return lettering(font)


@pytest.mark.parametrize("model", ["oil_wildcatter", "texaco_pennzoil", "hiv", *range(7)])
def test_no_label_is_clipped_or_covers_another(qapp, model):
    drawings = [each for each in studied(model).findings if isinstance(each, Drawing)]
    assert drawings
    for drawing in drawings:
        chart = drawing.chart(LIGHT)
        for width, height, pixels in SIZES:
            picture = laid_out(chart, LIGHT, font_of(pixels), width, height)
            assert not faults(chart, picture), (drawing.description, width)


def test_what_another_series_would_cover_is_drawn_larger(qapp):
    axis, points = Axis.numbers("", 0, 1), [(0, 0), (1, 1)]
    lines = [Line(points, colour) for colour in LIGHT.series[:3]]
    dots = [Dot(0.5, 0.5, colour, "", "") for colour in LIGHT.series[:2]]
    picture = laid_out(Chart(axis, axis, lines=lines, dots=dots), LIGHT, font_of(12), 400, 300)
    widths = [s.width for s in picture.shapes if isinstance(s, Stroke) and s.width > 1]
    radii = [s.radius for s in picture.shapes if isinstance(s, Discs)]
    assert widths[0] > widths[1] > widths[2] and radii[0] > radii[1]


@pytest.fixture
def view(qtbot):
    view, study = ChartView(), studied("oil_wildcatter")
    qtbot.addWidget(view)
    view.show_chart(partial(risk_charts.histogram, study.diagram, study.risk))
    view.show()
    qtbot.waitUntil(lambda: view.picture is not None)
    return view


def test_a_chart_reads_out_and_describes_itself(view):
    at = QPointF(*view.picture.frame.pixel(200, 0.1))
    buttons = Qt.MouseButton.NoButton, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    QApplication.sendEvent(view, QMouseEvent(QEvent.Type.MouseMove, at, at, *buttons))
    assert "Total: 200" in QToolTip.text() and "Test: no: 20%" in QToolTip.text()
    QToolTip.hideText()
    assert view.accessibleName() == "Chart of Probability by Total"
    assert "Test: yes" in view.accessibleDescription()


def test_a_chart_is_copied_and_saved_with_its_data(view, tmp_path):
    view.share.copy_picture()
    assert QApplication.clipboard().image().width() == 1520
    view.share.copy_data()
    assert "Test: no\t-70\t0.5" in QApplication.clipboard().text().replace(".0\t", "\t")
    for suffix in ("png", "svg", "csv"):
        view.share.save(tmp_path / f"chart.{suffix}")
    assert QImage(str(tmp_path / "chart.png")).width() == 1520
    assert "41%" in ElementTree.parse(tmp_path / "chart.svg").getroot().itertext()
    rows = list(csv.DictReader((tmp_path / "chart.csv").read_text("utf-8-sig").splitlines()))
    own = [row for row in rows if row["Series"] == "Test: yes"]
    assert sum(float(r["Total"]) * float(r["Probability"]) for r in own) == pytest.approx(22.5)
