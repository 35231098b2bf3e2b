import openpyxl
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import engine
from engine import Diagram, Parameter
from meugui.report.commands import ReportCommands
from meugui.report.sitting import Sitting
from tests.support import examples
from tests.support.dialogs import answering
from tests.support.solving import Bench


def opened(qtbot, diagram):
    bench = Bench(qtbot, diagram)
    return bench, ReportCommands(bench.document, bench.controller, bench)


def test_the_dialog_previews_and_saves_what_is_chosen(qtbot, tmp_path):
    bench, report = opened(qtbot, examples.oil_wildcatter())
    bench.solve()
    bench.update_node("Cost", table=[-5, 0])
    report.commands["report"].trigger()
    dialog = report.dialog
    bench.wait(lambda: len(dialog.preview.pages) > 2)
    bench.settle()
    assert "risk" in dialog.boxes and "scenarios" not in dialog.boxes
    for box in reversed(dialog.boxes.values()):
        box.click()
    QTest.keyClicks(dialog.fields["client"], "Acme")
    bench.wait(lambda: len(dialog.preview.pages) == 1)
    assert dialog.boxes["summary"].isChecked()  # the last cannot be unticked
    with answering("OK") as shown:
        dialog.findChild(Sitting).save(tmp_path / "absent" / "oil.pdf")
        bench.wait(lambda: shown)
    assert "could not be written" in shown[0]
    with answering(tmp_path / "oil.html"):
        QTest.mouseClick(dialog.buttons[".html"], Qt.MouseButton.LeftButton)
    dialog.reject()  # which must not cancel the save
    bench.wait((tmp_path / "oil.html").exists)
    page = (tmp_path / "oil.html").read_text("utf-8")
    assert "That is worth 27.5" in page and "for Acme" in page and 'id="risk"' not in page
    bench.document.reset(examples.umbrella())
    report.commands["report"].trigger()
    assert report.dialog.request.client == ""
    report.dialog.reject()


def test_the_dialog_says_why_a_model_has_no_report(qtbot):
    bench, report = opened(qtbot, Diagram.of(engine.chance("X", ["a", "b"], [0.5, 0.7])))
    report.commands["report"].trigger()
    bench.wait(lambda: "“X”" in report.dialog.preview.message)
    assert not any(button.isEnabled() for button in report.dialog.buttons.values())
    report.dialog.reject()


@pytest.mark.parametrize("value", [7, "seven?"])
def test_inputs_are_read_in_one_step_or_not_at_all(qtbot, tmp_path, value):
    before = Diagram(parameters=(Parameter("a", 1), Parameter("b", 2)))
    bench, report = opened(qtbot, before)
    book = openpyxl.Workbook()
    book.active.title = "Parameters"
    for row in (("Parameter", "Value"), ("a", 3), ("b", value)):
        book.active.append(row)
    book.save(tmp_path / "in.xlsx")
    with answering(tmp_path / "in.xlsx", "OK") as shown:
        report.commands["read_inputs"].trigger()
        bench.wait(lambda: shown)
    if value == 7:
        assert "a: 1 → 3.\nb: 2 → 7." in shown[0]
        assert bench.document.diagram.assumptions == {"a": 3, "b": 7}
        bench.document.undo_stack.undo()
    else:
        assert "Parameters!B3" in shown[0]
    assert bench.document.diagram is before
