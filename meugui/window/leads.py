"""Taking the user to the field in which a problem is mended, or something is entered."""

import math
import re
from typing import TYPE_CHECKING, cast

from engine import Kind, Problem
from engine.model import condition_edits
from engine.model.condition_edits import Slot
from meugui.window.workspace import Workspace

if TYPE_CHECKING:  # the window need not wait for them
    from meugui.inspector.criteria import CriteriaPanel
    from meugui.inspector.parameters import ParametersPanel

# The problems that are mended among the settings of time.
_OF_TIME = re.compile(
    "period weights|length of a period|discount rate|fewer periods|first-period definition, or"
    "|Start it earlier|in the frame|held to one policy"
)


def open_node(workspace: Workspace, name: str) -> None:
    document = workspace.canvas.document
    document.select([name])
    if document.diagram[name].kind is Kind.DECISION:
        workspace.show_tab("details")
    workspace.show_tab("table").setFocus()


def go_to(workspace: Workspace, problem: Problem) -> None:
    _go_to_node(workspace, problem)
    _go_to_field(workspace, problem)


def _go_to_node(workspace: Workspace, problem: Problem) -> None:
    document = workspace.canvas.document
    if problem.node is not None and problem.node in document.diagram:
        document.select([problem.node])
        workspace.canvas.reveal(problem.node)
        node = document.diagram[problem.node]
        node = (node.opening or node) if problem.in_first else node
        in_cells = problem.cell is not None or problem.period is not None
        if in_cells or node.is_quantity or node.formula or node.between:
            workspace.show_tab("table")
            workspace.table.show_cell(node.name, problem.cell, problem.span)
            if problem.period is not None:
                workspace.table.tables.periods.period.setValue(problem.period)


def _go_to_field(workspace: Workspace, problem: Problem) -> None:
    """For a problem that lies in no table's cell."""
    document = workspace.canvas.document
    diagram = document.diagram
    if problem.node is None:
        if problem.parameter is not None:
            cast("ParametersPanel", workspace.show_tab("parameters")).go_to(problem.parameter)
        elif diagram.criteria and "the criterion “" in problem.message:
            workspace.show_tab("criteria")
        elif (diagram.risk_tolerance is not None and "risk tolerance" in problem.message) or (
            diagram.repeats and _OF_TIME.search(problem.message)
        ):
            document.select([])
            workspace.show_tab("details")
    elif problem.node in diagram and problem.cell is None:
        node = diagram[problem.node]
        slots = condition_edits.slots(node)
        if faulty := [slot for slot in slots if condition_edits.fault(diagram, slot, [problem])]:
            enter_condition(workspace, faulty[0])
        elif (
            math.isnan(node.weight)
            or (node.is_observed and "evidence" in problem.message)
            or node.available
            or node.revealed
            or (diagram.repeats and _OF_TIME.search(problem.message))
        ):
            workspace.show_tab("details")


def add_cost_and_effect(workspace: Workspace) -> None:
    cast("CriteriaPanel", workspace.show_tab("criteria")).add_pair()


def enter_likelihood(workspace: Workspace) -> None:
    workspace.show_tab("details")
    workspace.inspector.evidence.edit_likelihood()


def enter_condition(workspace: Workspace, slot: Slot) -> None:
    workspace.canvas.document.select([slot.node])
    workspace.show_tab("details")
    workspace.inspector.conditions.open(slot)
