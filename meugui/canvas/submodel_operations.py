"""What the commands for submodels do to the document and the view."""

from engine import Diagram, submodel_edits
from engine.layout import nesting
from engine.layout.spreading import beside
from engine.model import levels
from engine.model.fresh_names import FreshNames
from engine.model.submodels import key_of, split
from meugui.canvas.breadcrumb import TOP_LEVEL
from meugui.canvas.drops import called
from meugui.canvas.scene_view import SceneView
from meugui.canvas.text_entry import TextEntry
from meugui.figures import AS_DRAWN


class SubmodelOperations:
    def __init__(self, view: SceneView, text_entry: TextEntry) -> None:
        self._view, self._text_entry = view, text_entry

    def group(self) -> None:
        """Grouping and naming the group are one undo step."""
        view = self._view
        name = FreshNames(each.name for each in view.document.diagram.submodels).fresh("Submodel")
        chosen = *split(view.selection), view.scene.marks.notes

        def grouped(diagram: Diagram) -> Diagram:
            diagram = submodel_edits.group(diagram, name, *chosen)
            return beside(
                diagram, key_of(name), diagram.submodel(name).position or (0, 0), AS_DRAWN
            )

        if view.edit("Group", grouped, []):
            view.enter_level_of(key_of(name))
            view.select([key_of(name)])
            self._text_entry.rename(key_of(name), replacing="Group")

    def ungroup(self) -> None:
        view, (nodes, names) = self._view, split(self._view.selection)
        freed = [levels.directly_in(view.document.diagram, name) for name in names]

        def ungrouped(diagram: Diagram) -> Diagram:
            for name in names:
                diagram = nesting.ungroup(diagram, name, AS_DRAWN)
            return diagram

        if view.edit("Ungroup", ungrouped):
            keys = filter(view.scene.holds, (key for each in freed for key in each.keys))
            notes = {index for each in freed for index in each.notes}.intersection(view.scene.notes)
            view.select(dict.fromkeys((*nodes, *keys)), notes=notes)
            view.reveal_selection()

    def toggle(self) -> None:
        """Expand the selected submodel, or collapse it."""
        view, name = self._view, self._selected()
        collapse = not view.document.diagram.submodel(name).collapsed
        text = "Collapse" if collapse else "Expand"
        view.edit(text, lambda old: nesting.set_collapsed(old, name, collapse, AS_DRAWN))
        view.select([key_of(name)])
        view.reveal_selection()

    def enter(self) -> None:
        self._view.go_to(self._selected())

    def leave(self) -> None:
        scene = self._view.scene
        if scene.inside:
            around = scene.diagram.submodel(scene.inside).inside
            self._view.go_to(levels.plane_of(scene.diagram, around))

    def move_to(self) -> None:
        view, diagram = self._view, self._view.document.diagram
        keys, notes = view.selection, view.scene.marks.notes
        own, _ = levels.with_contents(diagram, keys)
        options = {"": TOP_LEVEL} | {
            each.name: " › ".join(levels.path_to(diagram, each.name)[-2:])
            for each in diagram.submodels
            if each.key not in own
        }
        homes = {levels.home_of(diagram, key) for key in keys}
        homes.update(diagram.text_notes[index].submodel for index in notes)
        if len(homes) == 1:
            del options[homes.pop()]

        def move(name: str) -> None:
            if view.edit(
                "Move to Submodel",
                lambda old: nesting.move_into(old, name, keys, notes, AS_DRAWN),
                [],
            ):
                view.say(f"Moved to {called(name)}.")

        if options:
            view.choose("Move the selection to:", options, move)
        else:
            view.document.refused.emit("There is no other submodel to move it to.")

    def _selected(self) -> str:
        return split(self._view.selection)[1][0]
