"""Where each command goes in the menus and on the toolbar."""

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QMenu, QMenuBar, QSizePolicy, QToolBar, QToolButton, QWidget

from engine.narration.registry import ANALYSES
from meugui.canvas.commands import ADDING, ALIGNING, JOINING, KINDS, NESTING, TIMING
from meugui.document import recent
from meugui.text import menu_text
from meugui.widgets.controls import action_button
from meugui.widgets.layouts import hbox
from meugui.window.opening import Opening
from meugui.window.welcome import examples

Commands = Mapping[str, QAction]
# A command's name, "-" for a separator, or a submenu as its title and its entries.
Entry = str | tuple[str, Sequence["Entry"]]

_RECENT, _EXAMPLES = "Open &Recent", "Open E&xample"
_ANALYSES = "*"  # stands for those that are registered when the window is made
_PLACES = ("show_model", "show_analysis", "show_solver")
# fmt: off
_MENUS: dict[str, Sequence[Entry]] = {
    "&File": (
        "new", "template", "new_window", "-",
        "open", (_RECENT, ()), (_EXAMPLES, ()), "-",
        "save", "save_as", "export_model", "export_picture", "read_inputs", "-",
        "close", "quit",
    ),
    "&Edit": (
        "undo", "redo", "-",
        "cut", "copy", "copy_picture", "paste", "duplicate", "delete", "-",
        "select_all", "find", "rename",
    ),
    "&View": (
        *_PLACES, "-",
        "zoom_in", "zoom_out", "actual_size", "fit", "-",
        "show_beliefs", "show_recall", "snap", "-",
        "show_table", "show_parameters", "show_criteria", "show_problems", "show_details",
        "show_results", "-",
        ("Pa&nels", ("toggle_sidebar", "toggle_aside", "toggle_bottom", "-", "detach")),
        ("T&heme", ("theme_system", "theme_light", "theme_dark")),
        "reset_layout",
    ),
    "&Diagram": (
        ("&Add", ADDING), ("Change &Kind", KINDS), "reverse_arc", "reverse_decisions", "-",
        *JOINING, ("&Submodel", NESTING), "-", *TIMING, "horizon", "-",
        "arrange", ("A&lign", ALIGNING), "-",
        "perfect_recall", "limited_recall", "-", "fixed_order", "free_order", "-",
        "cost_and_effect", "-", "clear_evidence",
    ),
    "&Table": (
        "normalise", "complement", "uniform", "fill", "stay", "multiply", "-",
        "add_state", "rename_state", "remove_state", "state_up", "state_down", "paste_states",
        "state_numbers", "counts", "-",
        "copy_with_headers", "transpose", "remove_policy",
    ),
    "&Solve": (
        "solve", "stop", "keep_searching", "live", "-",
        "pause", "step", "show_convergence", "show_junction", "compare", "-",
        "settings",
    ),
    "&Analyze": ("show_strategy", _ANALYSES, "-", "report"),
    "&Help": ("tutorial", "tutorial-drug", "tutorial-cost-effectiveness", "manual", "-", "about"),
}
_TOOLBAR = (
    "-", "new", "open", "save", "-", "undo", "redo", "-", "repeat", "arrange", "fit",
    "show_beliefs", "-", "solve", "stop", "live", "-",
)
# fmt: on
_LABELLED = {"arrange", "solve", "live", "report"}
WELCOME = {
    "New Diagram": "new",
    "Open a File…": "open",
    "New From Template…": "template",
    "Five-Minute Tutorial": "tutorial",
}


def fill_menu_bar(bar: QMenuBar, commands: Commands, opening: Opening) -> dict[str, QMenu]:
    """Returns every menu and submenu by its title."""
    menus: dict[str, QMenu] = {}

    def add(parent: QMenu | QMenuBar, entries: Sequence[Entry]) -> None:
        for entry in entries:
            if not isinstance(entry, str):
                menus[entry[0]] = menu = QMenu(entry[0], parent)
                parent.addMenu(menu)
                add(menu, entry[1])
            elif entry == "-":
                parent.addSeparator()
            elif entry == _ANALYSES:
                add(parent, [f"show_{analysis.name}" for analysis in ANALYSES])
            else:
                parent.addAction(commands[entry])

    add(bar, list(_MENUS.items()))
    menus[_RECENT].aboutToShow.connect(partial(_list_recent, menus[_RECENT], opening))
    _list_recent(menus[_RECENT], opening)
    for path, diagram in examples().items():
        action = menus[_EXAMPLES].addAction(diagram.title, partial(opening.open_example, path))
        action.setStatusTip(diagram.note)
    return menus


def _list_recent(menu: QMenu, opening: Opening) -> None:
    menu.clear()
    paths = recent.files()
    for path in paths:
        text = menu_text(f"{path.name}  –  {path.parent.name}")
        menu.addAction(text, partial(opening.open, path)).setStatusTip(str(path))
    menu.addSeparator()
    menu.addAction("&Clear the List" if paths else "None Yet", recent.clear).setEnabled(bool(paths))


def toolbar(commands: Commands, *settings: QWidget) -> QToolBar:
    bar = QToolBar()
    bar.setObjectName("main_toolbar")
    bar.setMovable(False)
    bar.setIconSize(QSize(20, 20))

    def add(name: str) -> None:
        bar.addAction(commands[name])
        if name in _LABELLED and isinstance(
            button := bar.widgetForAction(commands[name]), QToolButton
        ):
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)

    inset = QWidget()
    inset.setFixedSize(4, 34)
    bar.addWidget(inset)
    bar.addWidget(_places(commands))
    for name in _TOOLBAR:
        if name == "-":
            bar.addSeparator()
        else:
            add(name)
    for box in settings:
        bar.addWidget(box)
    spacer = QWidget()
    spacer.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
    bar.addWidget(spacer)
    add("report")
    return bar


def _places(commands: Commands) -> QFrame:
    frame = QFrame()
    frame.setObjectName("places")
    frame.setAccessibleName("Places")
    frame.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
    row = hbox(frame, margins=(2, 2, 2, 2), spacing=1)
    for name in _PLACES:
        button = action_button(commands[name])
        button.setIconSize(QSize(18, 18))
        row.addWidget(button)
    return frame
