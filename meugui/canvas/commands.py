"""The canvas's commands, and when each applies."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence

from engine.model.node_types import NodeType
from engine.model.submodels import key_of, split
from meugui.actions import Command, make_actions
from meugui.canvas.items import Role
from meugui.canvas.joining import join_selection
from meugui.canvas.operations import CanvasOperations
from meugui.canvas.pictures import Pictures
from meugui.canvas.scene import Scene
from meugui.canvas.scene_view import SceneView

_Key = QKeySequence.StandardKey
_ALIGNMENTS = {
    "align_left": ("&Left Edges", 0, -1),
    "align_centre": ("In a &Column", 0, 0),
    "align_right": ("&Right Edges", 0, 1),
    "align_top": ("&Top Edges", 1, -1),
    "align_middle": ("In a Ro&w", 1, 0),
    "align_bottom": ("&Bottom Edges", 1, 1),
}
_TYPES = {  # how a menu names each, and the key that adds one
    NodeType.CHANCE: ("&Chance", "C"),
    NodeType.DECISION: ("&Decision", "D"),
    NodeType.UTILITY: ("&Utility", "U"),
    NodeType.QUANTITY: ("&Quantity", "A"),
    NodeType.CALCULATION: ("C&alculation", "F"),
}

ADDING = (*(f"add_{kind}" for kind in NodeType), "add_note")
ALIGNING = (*_ALIGNMENTS, "distribute_across", "distribute_down")
KINDS = tuple(f"make_{kind}" for kind in NodeType)
JOINING = ("arc_to", "arc_from")
NESTING = ("group", "ungroup", "expand", "enter_submodel", "leave_submodel", "move_to")
TIMING = ("repeat", "stop_repeating", "add_earlier_arc")
# Their keys mean something else in a table or a text field.
NEEDING_FOCUS = ("cut", "copy", "paste", "duplicate", "delete", "select_all", "rename")
TOGGLES = {"snap": True, "show_beliefs": True, "show_recall": False}


def make_commands(
    view: SceneView, do: CanvasOperations, pictures: Pictures, apply_options: Callable[[bool], None]
) -> dict[str, QAction]:
    # fmt: off
    actions = make_actions(view, [
        Command("cut", "Cu&t", "Move the selection to the clipboard", do.cut, _Key.Cut, "cut"),
        Command("copy", "&Copy", "Copy the selection", do.copy, _Key.Copy, "copy"),
        Command("paste", "&Paste", "Paste copied nodes", do.paste, _Key.Paste, "paste"),
        Command("duplicate", "Dupl&icate", "Add a copy of the selection, with its incoming arcs",
                do.duplicate, "Ctrl+D", "duplicate"),
        # Not the standard key, which on X11 includes Ctrl+D.
        Command("delete", "&Delete", "Delete the selection", do.delete, "Del", "delete"),
        Command("select_all", "Select &All", "Select everything", do.select_all, _Key.SelectAll),
        Command("rename", "Re&name", "Rename it, or edit the note", do.rename, "F2", "rename"),
        *(Command(f"add_{kind}", f"{text} Node", f"Add a {kind} node",
                  partial(do.add, kind), f"Ctrl+Shift+{key}", kind.value)
          for kind, (text, key) in _TYPES.items()),
        Command("add_note", "Text &Note", "Add free text", partial(do.add, None),
                "Ctrl+Shift+X", "note"),
        *(Command(f"make_{kind}", text, f"Turn the selection into {kind} nodes",
                  partial(do.change_kind, kind), icon=kind.value)
          for kind, (text, _) in _TYPES.items()),
        Command("repeat", "Repeat &in Each Period", "Put the selected nodes in the frame",
                partial(do.set_repeating, True), "Ctrl+T", "repeat"),
        Command("stop_repeating", "Take O&ut of the Frame", "Let the selected nodes happen once",
                partial(do.set_repeating, False), "Ctrl+Shift+T"),
        Command("add_earlier_arc", "Arc from &the Previous Period",
                "Let a node depend on its own past, or on that of the node selected before it",
                do.add_earlier_arc, "Ctrl+Shift+P", "past"),
        Command("horizon", "Change Hori&zon", "Type the number of periods", do.edit_horizon),
        Command("arc_to", "Arc To…", "Draw an arc from the node, or move the arc’s head",
                partial(join_selection, view, outgoing=True), "Ctrl+J", "arc"),
        Command("arc_from", "Arc From…", "Draw an arc to the node, or move the arc’s tail",
                partial(join_selection, view, outgoing=False), "Ctrl+Shift+J"),
        Command("group", "&Group into a Submodel", "Gather the selection in one box",
                do.submodels.group, "Ctrl+G", "submodel"),
        Command("ungroup", "Ungroup", "Replace the submodel with its contents",
                do.submodels.ungroup, "Ctrl+Shift+G"),
        Command("expand", "E&xpand", "Show the submodel’s contents in place, or hide them again",
                do.submodels.toggle, "Ctrl+E"),
        Command("enter_submodel", "Enter Submodel", "Show only its contents", do.submodels.enter,
                "Alt+Right"),
        Command("leave_submodel", "Leave Submodel", "Go up one level", do.submodels.leave,
                "Alt+Left"),
        Command("move_to", "Move to Submodel…", "Put the selection in another submodel",
                do.submodels.move_to, "Ctrl+Shift+M"),
        Command("reverse_arc", "Re&verse Arc", "Turn it round by Bayes’ rule", do.reverse_arc),
        Command("reverse_decisions", "Reverse Decision &Order",
                "Swap the order in which the two selected decisions are taken",
                do.reverse_decisions),
        Command("clear_evidence", "Clear All &Evidence",
                "Retract all evidence, and release fixed decisions", do.clear_evidence),
        *(Command(name, text, f"Align the selected nodes: {text.replace('&', '').lower()}",
                  partial(do.align, axis, side))
          for name, (text, axis, side) in _ALIGNMENTS.items()),
        Command("distribute_across", "Distribute &Horizontally", "Make the gaps across equal",
                partial(do.distribute, 0)),
        Command("distribute_down", "Distribute &Vertically", "Make the gaps down equal",
                partial(do.distribute, 1)),
        Command("arrange", "A&rrange", "Lay out what is in view, from left to right", do.arrange,
                "Ctrl+L", "arrange"),
        Command("fit", "&Fit", "Show the whole diagram", view.fit, "Ctrl+0", "fit"),
        Command("zoom_in", "Zoom &In", "Magnify the diagram", partial(view.zoom_by, 1.25),
                _Key.ZoomIn, "zoom-in"),
        Command("zoom_out", "Zoom &Out", "Shrink the diagram", partial(view.zoom_by, 0.8),
                _Key.ZoomOut, "zoom-out"),
        Command("actual_size", "&Actual Size", "Zoom to 100%",
                lambda: view.zoom_by(1 / view.camera.zoom)),
        Command("snap", "&Snap", "Line dragged nodes up with their neighbours and the grid",
                apply_options, checkable=True),
        Command("show_beliefs", "&Belief Bars", "Show probabilities and expected values on nodes",
                apply_options, "Ctrl+B", "beliefs", checkable=True),
        Command("show_recall", "Arcs Implied by &Recall",
                "Draw faint arcs for what each decision remembers", apply_options,
                checkable=True),
        Command("copy_picture", "Copy as Pictur&e", "Copy the diagram as an image",
                pictures.copy, icon="image"),
        Command("export_picture", "Export &Picture…", "Save the diagram as PNG, SVG or PDF",
                pictures.export, icon="export"),
    ])
    # fmt: on
    zoom_keys = [*actions["zoom_in"].shortcuts(), QKeySequence("Ctrl+=")]
    actions["zoom_in"].setShortcuts(list({key.toString(): key for key in zoom_keys}.values()))
    for name in NEEDING_FOCUS:
        actions[name].setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
    view.addActions(list(actions.values()))
    return actions


def update_commands(commands: Mapping[str, QAction], scene: Scene) -> None:
    diagram, marks = scene.diagram, scene.marks
    (names, submodels), count = split(marks.nodes), len(marks.nodes)
    kinds = {NodeType.of(diagram[name]) for name in names}
    held = (node for name in submodels for node in scene.items.held.get(key_of(name), ()))
    repeating = {diagram[name].repeats for name in names} | {node.repeats for node in held}
    boxes = np.count_nonzero(scene.roles[scene.numbers(marks.nodes)] != Role.TAB)
    one_arc, one_submodel = len(marks.arcs) == 1 and not count, len(submodels) == count == 1
    expanded = one_submodel and not diagram.submodel(submodels[0]).collapsed
    commands["expand"].setText("Collapse" if expanded else "E&xpand")
    commands["arc_to"].setText("Move Head To…" if one_arc else "Arc To…")
    commands["arc_from"].setText("Move Tail To…" if one_arc else "Arc From…")
    enabled: dict[tuple[str, ...], object] = {
        ("cut", "copy", "duplicate", "group"): count or marks.notes,
        ("delete",): count or marks.notes or marks.arcs,
        ("rename",): count + len(marks.notes) == 1,
        ("select_all", "copy_picture", "export_picture"): scene.nodes or scene.notes,
        ("arrange",): scene.nodes,
        JOINING: one_arc or len(names) == count == 1,
        ("ungroup",): submodels,
        ("expand", "enter_submodel"): one_submodel,
        ("leave_submodel",): scene.inside,
        ("move_to",): (count or marks.notes) and diagram.submodels,
        ("reverse_arc",): len(marks.arcs) == 1 and all(map(diagram.is_drawn, min(marks.arcs))),
        ("repeat",): False in repeating,
        ("stop_repeating",): True in repeating,
        ("add_earlier_arc",): count in (1, 2) and not submodels,
        ("horizon",): diagram.repeats,
        ("reverse_decisions",): len(names) == 2 and kinds == {NodeType.DECISION} and scene.turns,
        ("clear_evidence",): any(node.finding or node.is_observed for node in diagram.nodes),
        ("show_recall",): diagram.recall == "perfect",
        tuple(_ALIGNMENTS): boxes > 1,
        ("distribute_across", "distribute_down"): boxes > 2,
        **{(f"make_{kind}",): kinds - {kind} for kind in NodeType},
    }
    for alike, applies in enabled.items():
        for name in alike:
            commands[name].setEnabled(bool(applies))
