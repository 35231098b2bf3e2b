"""The steps of the two longer tutorials, from an empty window, with mouse and key events.

Each yields the name of a picture wherever the tutorial has one.
"""

from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QApplication, QTabBar, QToolButton

from engine.model.condition_edits import Slot
from meugui.inspector.criterion_model import COLUMNS
from meugui.resources import DOCS
from meugui.tables.geometry import Cell
from tests.support import driving
from tests.support.canvas import click
from tests.support.driving import add_nodes, ask, click_node, draw_arc, enter, pause, press


def develop_a_drug(window):
    details = window.workspace.inspector
    fill_in(window, details.title, "Velatrin for migraine")
    fill_in(window, details.units, "$")
    paste_parameters_of(window, "tutorial-drug")
    add_nodes(
        window,
        ("decision", "Phase II", 70, 50), ("chance", "Efficacy", 230, 50),
        ("decision", "Next step", 390, 50), ("chance", "Approval", 550, 50),
        ("decision", "Market", 710, 50),
    )  # fmt: skip
    for name, states in {
        "Phase II": "fund, stop",
        "Efficacy": "success, failure",
        "Next step": "phase III, license, stop",
        "Approval": "approved, rejected",
        "Market": "launch, license",
    }.items():
        driving.type_states(window, name, states.split(", "))
    define(window, "Efficacy", "p_efficacy", "")
    define(window, "Approval", "p_approval", "")
    happens_only_if(window, "Efficacy", "Phase II", "fund")
    happens_only_if(window, "Next step", "Efficacy", "success")
    happens_only_if(window, "Approval", "Next step", "phase III")
    happens_only_if(window, "Market", "Approval", "approved")
    add_nodes(
        window,
        ("quantity", "Trial cost", 230, 140), ("quantity", "Peak sales", 80, 300),
        ("quantity", "Launch cost", 390, 230), ("calculation", "Profit", 250, 300),
        ("calculation", "Launch NPV", 560, 300), ("utility", "Funding", 80, 150),
        ("utility", "Development", 510, 150), ("utility", "Income", 710, 220),
    )  # fmt: skip
    define(window, "Trial cost", "$110M", "$150M", "$230M")
    define(window, "Peak sales", "$180M", "$420M", "$950M")
    define(window, "Launch cost", "$250M", "$350M", "$520M")
    define(window, "Profit", "Peak sales * margin")
    define(window, "Launch NPV", "annuity(rate, 10, Profit) / (1 + rate)^4 - Launch cost")
    for decision, name, *cells in (
        ("Phase II", "Funding", "-$35M", "0"),
        ("Next step", "Development", "-Trial cost", "early_deal", "0", "0"),
        ("Market", "Income", "Launch NPV", "late_deal", "0"),
    ):
        draw_arc(window, decision, name)
        define(window, name, *cells)
    click_node(window, "Launch NPV")
    yield "model"
    solve(window)
    ask(window, "How does it play out?")
    yield "tree"
    ask(window, "How risky is it?")
    yield "risk"


def compare_treatments(window):
    fill_in(window, window.workspace.inspector.title, "Testing for liver fibrosis")
    fill_in(window, window.workspace.inspector.units, "£")
    paste_parameters_of(window, "tutorial-cost-effectiveness")
    add_nodes(
        window,
        ("decision", "Test", 70, 60), ("chance", "Result", 70, 180), ("chance", "Disease", 70, 290),
        ("utility", "Test cost", 250, 60), ("decision", "Treat", 250, 180),
        ("calculation", "Risk", 250, 290), ("chance", "Health", 460, 230),
        ("utility", "Drug cost", 660, 90), ("utility", "Care cost", 660, 190),
        ("utility", "QALYs", 660, 280),
    )  # fmt: skip
    driving.type_states(window, "Disease", ["present", "absent"])
    driving.type_states(window, "Result", ["positive", "negative"])
    driving.type_states(window, "Health", ["stable", "cirrhosis", "dead"])
    draw_arc(window, "Disease", "Result")
    draw_arc(window, "Result", "Treat")
    define(window, "Disease", "prevalence", "")
    define(window, "Result", "sensitivity", "", "1 - specificity", "")
    happens_only_if(window, "Result", "Test", "yes")
    define(window, "Risk", 'if(Disease = "present", progression * if(Treat = "yes", rr, 1), 0)')

    driving.repeat_all_between(window, (370, 20), (770, 335))
    driving.type_horizon(window, "20 years")
    click_node(window, "Health")
    press(window, "Ctrl+Shift+P")
    grid = window.workspace.table.grid
    for cell, text in {Cell(0, 1): "Risk", Cell(0, 2): "0.015", Cell(1, 2): "0.12"}.items():
        click(grid.viewport(), grid.places.rect(cell).center())
        enter(window, text)
    for parents, name, *cells in (
        (["Test"], "Test cost", "test_cost", "0"),
        (["Treat", "Health"], "Drug cost", "drug_cost", "0", "0", "0", "0", "0"),
        (["Health"], "Care cost", "0", "care_cost", "0"),
        (["Health"], "QALYs", "0.85", "0.6", "0"),
    ):
        for parent in parents:
            draw_arc(window, parent, name)
        define(window, name, *cells)

    criteria = open_tab(window, "criteria")
    click_command(criteria, "cost_and_effect")
    for row, column, text in (0, "discount", "3.5%"), (1, "discount", "3.5%"), (1, "weight", "20k"):
        cell = criteria.model.index(row, list(COLUMNS).index(column))
        click(criteria.view.viewport(), criteria.view.visualRect(cell).center())
        enter(window, text)
    open_tab(window, "table")
    click_node(window, "Health")
    yield "model"
    solve(window)
    ask(window, "Is it worth the cost?")
    yield "frontier"
    click_tab(ask(window, "How sure are we?").views, "Acceptability curves")
    yield "curves"


def open_report(window):
    """Returns the dialog, once it shows the pages."""
    driving.click_tool(window, "report")
    dialog = QApplication.activeModalWidget()
    driving.wait_until(lambda: dialog.preview.pages)
    return dialog


def click_on(widget):
    click(widget, widget.rect().center())
    pause()


def click_command(panel, name):
    buttons = panel.findChildren(QToolButton)
    click_on(next(each for each in buttons if each.defaultAction() is panel.commands[name]))


def click_tab(tabs: QTabBar, title):
    index = [tabs.tabText(each) for each in range(tabs.count())].index(title)
    click(tabs, tabs.tabRect(index).center())
    pause()


def open_tab(window, name):
    click_tab(window.workspace.model.bottom.tabBar(), name.title())
    return window.workspace.model.page(name)


def fill_in(window, field, text):
    click_on(field)
    enter(window, text)


def define(window, name, *entries):
    """Enter leads from a node to its first cell, its first percentile or its formula."""
    click_node(window, name)
    for text in ("", *entries):
        enter(window, text)


def paste_parameters_of(window, page):
    """Those that the reader is told to copy, as the page shows them."""
    shown = QTextDocument()
    shown.setMarkdown((DOCS / f"{page}.md").read_text(encoding="utf-8"))
    rows = [line for line in shown.toPlainText().splitlines() if "\t" in line]
    QApplication.clipboard().setText("\n".join(rows))
    click_command(open_tab(window, "parameters"), "paste")
    open_tab(window, "table")


def happens_only_if(window, name, *state):
    click_node(window, name)
    conditions = window.workspace.inspector.conditions
    click_on(conditions.rows[Slot(name, "when")].button)
    ticks = conditions.editor.ticks
    click(ticks.tree.viewport(), ticks.tree.visualItemRect(ticks.boxes()[state]).center())


def solve(window):
    press(window, "F5")
    driving.settle(window)
