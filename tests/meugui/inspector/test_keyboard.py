"""Tab reaches every control of the editors, none keeps it, and each has a name to be read out."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QHeaderView,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QSlider,
    QTabBar,
    QWidget,
)

from engine import Series, edits, parameter_edits
from meugui.definitions.panel import DefinitionPanel
from meugui.definitions.thresholds import ThresholdsDialog
from meugui.document.document import Document
from meugui.inspector.criteria import CriteriaPanel
from meugui.inspector.panel import Inspector
from meugui.inspector.parameters import ParametersPanel
from meugui.templates.dialog import TemplateDialog
from meugui.widgets.layouts import vbox
from tests.support import asymmetric, continuous, criteria, examples, markov, uncertain

CONTROLS = (
    *(QAbstractButton, QAbstractItemView, QAbstractSpinBox, QComboBox),
    *(QLineEdit, QPlainTextEdit, QSlider, QTabBar),
)
MOST_TABS = 150


@pytest.fixture
def shown(qtbot):
    """A panel beside a button, so that the focus has somewhere else to go."""

    def show(make, diagram):
        document, frame = Document(), QWidget()
        document.reset(diagram)
        rows, panel = vbox(frame), make(document)
        rows.addWidget(QPushButton("Elsewhere"))
        rows.addWidget(panel)
        qtbot.addWidget(frame)
        frame.resize(1200, 600)
        activate(qtbot, frame)
        frames.append(frame)
        return document, panel

    frames = []
    return show


def activate(qtbot, window):
    with qtbot.waitActive(window):
        window.show()
        window.activateWindow()


def controls(window):
    """Without the parts of other controls, and lists that are only to be read."""
    return {
        each
        for each in window.findChildren(QWidget)
        if isinstance(each, CONTROLS)
        and each.isVisible()
        and each.isEnabled()
        and not isinstance(each, QHeaderView)
        and not isinstance(each.parentWidget(), CONTROLS)
        and each.accessibleName() != "Values of the formula"
    }


def name_of(widget):
    seen = QAccessible.queryAccessibleInterface(widget)
    if isinstance(widget, QComboBox):  # on Linux, Qt gives its text as its name
        labels = seen.relations(QAccessible.RelationFlag.Label)
        return widget.accessibleName() or "".join(a.text(QAccessible.Text.Name) for a, _ in labels)
    return seen.text(QAccessible.Text.Name)


def faults(qtbot, window, where):
    QApplication.processEvents()
    found = []
    for key in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab):
        start = next(
            b
            for b in window.findChildren(QPushButton)
            if b.text() in ("Elsewhere", "Cancel", "&Cancel")
        )
        start.setFocus()
        reached = [start]
        for _ in range(MOST_TABS):
            qtbot.keyClick(reached[-1], key)
            if (focus := QApplication.focusWidget()) is start:
                break
            reached.append(focus)
        else:
            found.append(("keeps the focus", reached[-1]))
        found += [("is not reached", each) for each in controls(window) - set(reached)]
        found += [("has no name", each) for each in reached if not name_of(each)]
    return {
        f"{where}: {type(each).__name__} “{name_of(each) or each.toolTip()}” "
        f"in {type(each.parentWidget()).__name__} {fault}"
        for fault, each in found
    }


MODELS = {
    "conditions": asymmetric.permit,
    "likelihood": lambda: edits.set_likelihoods(examples.oil_wildcatter(), {"Oil": [1, 2, 3]}),
    "quantities": continuous.newsvendor,
    "criteria": criteria.therapies,
    "time": markov.hiv,
}


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("make", [DefinitionPanel, Inspector])
def test_the_editors_of_each_node(qtbot, shown, make, model):
    document, panel = shown(make, diagram := MODELS[model]())
    found = faults(qtbot, panel.window(), "the model")
    for node in diagram:
        document.select([node.name])
        panel.refresh()
        found |= faults(qtbot, panel.window(), node.name)
        for slot in list(panel.conditions.rows)[:2] if make is Inspector else ():
            panel.conditions.open(slot)
            found |= faults(qtbot, panel.window(), slot)
    assert not found, "\n".join(sorted(found))
    assert document.diagram is diagram


def test_parameters_with_their_series_distributions_and_correlations(qtbot, shown):
    life = Series("life", (0.0, 1.0), (0.1, 0.2))
    diagram = parameter_edits.set_series(uncertain.two_normals(), life)
    document, panel = shown(ParametersPanel, diagram)
    found = faults(qtbot, panel.window(), "parameters")
    panel.go_to("life")
    found |= faults(qtbot, panel.window(), "series")
    panel.go_to(diagram.parameters[0].name)
    panel.commands["distribution"].trigger()
    found |= faults(qtbot, panel.window(), "distribution")
    panel.view.selectAll()
    found |= faults(qtbot, panel.window(), "correlations")
    assert not found, "\n".join(sorted(found))
    assert document.diagram is diagram


def test_criteria(qtbot, shown):
    _, panel = shown(CriteriaPanel, criteria.therapies())
    assert not faults(qtbot, panel.window(), "criteria")


def test_dialogs(qtbot):
    templates = TemplateDialog()
    qtbot.addWidget(templates)
    activate(qtbot, templates)
    found = set()
    for page, form in enumerate(templates.forms):
        templates.tabs.setCurrentIndex(page)
        found |= faults(qtbot, templates, form.title)
    templates.reject()
    document = Document()
    document.reset(edits.add_nodes(continuous.newsvendor(), examples.oil_wildcatter()["Oil"]))
    thresholds = ThresholdsDialog(document, document.diagram["Oil"], templates)
    activate(qtbot, thresholds)
    found |= faults(qtbot, thresholds, "thresholds")
    thresholds.reject()
    assert not found, "\n".join(sorted(found))
