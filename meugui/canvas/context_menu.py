"""The commands that a right click offers."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from engine import Kind, Node
from engine.model.condition_edits import Slot
from engine.model.frame_edits import lag_of
from engine.model.node_types import NodeType
from meugui import theme
from meugui.canvas import clipboard
from meugui.canvas.commands import ADDING, ALIGNING, JOINING, KINDS, NESTING, TIMING
from meugui.canvas.operations import CanvasOperations
from meugui.canvas.scene_view import SceneView
from meugui.text import menu_text

_MOST_STATES_IN_MENU = 40
_LAGS_IN_MENU = 12


def context_menu(
    view: SceneView, commands: Mapping[str, QAction], do: CanvasOperations, at: QPointF
) -> QMenu:
    """For the selection, or for the bare canvas at this pixel if nothing is selected."""
    menu, marks = QMenu(view), view.scene.marks
    names = view.document.selection
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def offer(into: QMenu, *names: str) -> None:
        into.addActions([commands[name] for name in names if commands[name].isEnabled()])
        into.addSeparator()

    if not (marks.nodes or marks.arcs or marks.notes):
        for name, kind in zip(ADDING, (*NodeType, None), strict=True):
            model = commands[name]
            menu.addAction(model.icon(), f"Add {model.text()}", partial(do.add, kind, at))
        menu.addSeparator()
        if clipboard.holds_fragment():
            menu.addAction(theme.icon("paste"), "&Paste Here", partial(do.paste, at))
        offer(menu, "select_all", "clear_evidence")
        offer(menu, "arrange", "fit", "leave_submodel")
        offer(menu, "copy_picture", "export_picture")
        return menu
    if len(marks.nodes) == len(names) == 1:
        node = view.scene.diagram[names[0]]
        texts = {
            NodeType.DECISION: "&Edit Range" if node.between else "&Edit Options",
            NodeType.QUANTITY: "&Edit Distribution",
            NodeType.CALCULATION: "&Edit Formula",
        }
        text = texts.get(NodeType.of(node), "&Edit Table")
        menu.addAction(theme.icon("table"), text, partial(view.open_requested.emit, node.name))
        if node.states:
            _add_findings(menu, view, do, node)
        elif node.kind is not Kind.UTILITY:
            menu.addAction(
                "&Fix To…" if node.between else "E&vidence…", partial(do.enter_value, node.name)
            )
            if node.finding is not None:
                text = "Free to Choose" if node.between else "C&lear Evidence"
                menu.addAction(text, partial(do.set_finding, node.name, None))
        if node.kind is Kind.DECISION:
            text = "Decide Among &Options" if node.between else "Decide an A&mount"
            menu.addAction(text, partial(do.switch_decision, node.name))
        ask = partial(view.condition_requested.emit, Slot(node.name, "when"))
        menu.addAction("&Happens Only When…", ask)
    elif not marks.nodes and len(marks.arcs) == 1:
        parent, child = min(marks.arcs)
        if view.scene.diagram[child].kind is Kind.DECISION:
            ask = partial(view.condition_requested.emit, Slot(child, "seen_when", parent))
            menu.addAction("&Seen Only When…", ask)
        if lag := lag_of(view.scene.diagram, parent):
            lags = menu.addMenu("&Periods Back")
            for each in range(1, _LAGS_IN_MENU + 1):
                _add_choice(lags, str(each), partial(do.set_lag, parent, child, each), each == lag)
    offer(menu, "rename", "reverse_arc", "reverse_decisions", *JOINING)
    offer(menu, *(name for name in NESTING if name != "leave_submodel"))
    offer(menu, *TIMING)
    diagram = view.scene.diagram
    if diagram.criteria and names and all(map(diagram.counts_in_total, names)):
        criteria, own = menu.addMenu("Counts &Toward"), set(map(diagram.criterion_of, names))
        for criterion in diagram.criteria:
            choose = partial(do.set_criterion, criterion.name)
            _add_choice(criteria, menu_text(criterion.name), choose, own == {criterion})
    if names:
        offer(menu.addMenu("Change &Kind"), *KINDS)
    if commands["align_left"].isEnabled():
        offer(menu.addMenu("A&lign"), *ALIGNING)
    menu.addSeparator()
    offer(menu, "cut", "copy", "duplicate", "delete")
    return menu


def _add_findings(parent: QMenu, view: SceneView, do: CanvasOperations, node: Node) -> None:
    decides = node.kind is Kind.DECISION
    menu = parent.addMenu("&Fix To" if decides else "E&vidence")

    uncertain = node.likelihood is not None
    nothing = "Free to Choose" if decides else "Not Observed"
    find = partial(do.set_finding, node.name)
    _add_choice(menu, nothing, partial(find, None), not (node.finding or uncertain))
    if not decides:
        _add_choice(menu, "Uncertain…", view.likelihood_requested.emit, uncertain)
    menu.addSeparator()
    for state in node.states if decides else node.outcomes:
        if len(menu.actions()) % _MOST_STATES_IN_MENU == _MOST_STATES_IN_MENU - 1:
            menu = menu.addMenu("More")
        _add_choice(menu, menu_text(state), partial(find, state), state == node.finding)


def _add_choice(menu: QMenu, text: str, run: Callable[[], object], chosen: bool) -> None:
    action = menu.addAction(text, run)
    action.setCheckable(True)
    action.setChecked(chosen)
