"""Run by an installed wheel's Python, away from the checkout."""

import sys
from pathlib import Path

import engine
from meugui import theme
from meugui.cli import main
from meugui.resources import DOCS, EXAMPLES
from meugui.window.application import create
from meugui.window.main_window import MainWindow
from meugui.window.welcome import examples

assert Path(engine.__file__).is_relative_to(sys.prefix), engine.__file__
assert (DOCS / "tutorial.md").is_file()

app = create()
sys.excepthook = sys.__excepthook__
window = MainWindow.show_new()
assert len(examples()) >= 6
assert not theme.icon("solve").pixmap(16).isNull()
assert not app.windowIcon().isNull()
assert window.close()

wildcatter = EXAMPLES / "oil_wildcatter.meu"
assert abs(engine.solve(engine.load(wildcatter)).expected_utility - 22.5) < 1e-9
for name in ("report.html", "report.pdf", "report.xlsx"):
    assert main(["report", str(wildcatter), name]) == 0
assert b"Inter" in Path("report.pdf").read_bytes()
print("The wheel runs with its icons, examples, manual, font and reports.")
