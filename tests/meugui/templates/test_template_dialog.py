import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog

import engine
from engine import Diagram, Kind, chance
from meugui.templates.dialog import TemplateDialog


@pytest.fixture
def dialog(qtbot):
    dialog = TemplateDialog()
    qtbot.addWidget(dialog)
    dialog.show()
    yield dialog
    dialog.reject()


def open_tab(qtbot, dialog, index):
    qtbot.mouseClick(
        dialog.tabs, Qt.MouseButton.LeftButton, pos=dialog.tabs.tabRect(index).center()
    )
    return dialog.forms[index].fields


def type_in(qtbot, box, text):
    box.selectAll()
    qtbot.keyClicks(box, text)


def create(qtbot, dialog):
    with qtbot.waitSignal(dialog.accepted):
        qtbot.mouseClick(dialog.create_button, Qt.MouseButton.LeftButton)
    return dialog.diagram


def test_create_waits_for_the_diagram_that_was_just_typed(qtbot, dialog):
    qtbot.waitUntil(lambda: dialog.preview.image is not None)
    fields = dialog.forms[0].fields
    type_in(qtbot, fields["rows"], "4")
    type_in(qtbot, fields["seed"], "7")
    expected = engine.sensor_network(4, 3, signals="chain", seed=7)
    assert create(qtbot, dialog) == expected
    assert dialog.status.text() == "89 nodes: 41 chance, 24 decision, 24 utility"


def test_a_random_limid_arrives_laid_out(qtbot, dialog):
    fields = open_tab(qtbot, dialog, 1)
    type_in(qtbot, fields["decision_share"], "100")
    diagram = create(qtbot, dialog)
    assert not diagram.of_kind(Kind.CHANCE)
    assert len({node.position for node in diagram}) == 20


def test_too_large_is_refused_until_it_is_put_right(qtbot, dialog):
    fields = open_tab(qtbot, dialog, 1)
    type_in(qtbot, fields["states"], "20")
    type_in(qtbot, fields["max_parents"], "12")
    qtbot.waitUntil(lambda: "fewer nodes, states or parents" in dialog.preview.message)
    assert not dialog.create_button.isEnabled()
    type_in(qtbot, fields["max_parents"], "1")
    assert len(create(qtbot, dialog)) == 20


def test_a_diagnosis_needs_a_bayesian_network(qtbot, dialog, tmp_path, monkeypatch):
    path = tmp_path / "R&D.meu"
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_, **__: (str(path), ""))
    button = open_tab(qtbot, dialog, 2)["path"]
    qtbot.waitUntil(lambda: "Choose a file" in dialog.preview.message)
    engine.save(engine.random_limid(), path)
    qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(lambda: "starts from a Bayesian network" in dialog.preview.message)
    cause = chance("Cause", ["no", "yes"], [0.5, 0.5])
    engine.save(Diagram.of(cause, chance("Sign", ["no", "yes"], [1, 0, 0, 1], "Cause")), path)
    qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
    assert [node.kind for node in create(qtbot, dialog)] == [Kind.DECISION, Kind.UTILITY]


def test_cancel_leaves_no_diagram(qtbot, dialog):
    qtbot.keyClick(dialog, Qt.Key.Key_Escape)
    assert (dialog.result(), dialog.diagram) == (QDialog.DialogCode.Rejected, None)
