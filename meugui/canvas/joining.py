"""An arc that has one end, and gets the other from a drag or from a list."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from engine import Diagram, EngineError, Node, arc_edits, edits
from engine.model import frame_edits
from engine.model.submodels import is_key, name_of
from meugui.canvas.marks import Arc
from meugui.canvas.scene_view import SceneView


@dataclass(frozen=True)
class Joining:
    fixed: str  # a node, or the key of the submodel in which it is still to be chosen
    outgoing: bool = True  # the fixed end is the tail
    earlier: bool = False  # from the previous period
    replaces: Arc | None = None

    @classmethod
    def again(cls, diagram: Diagram, arc: Arc, outgoing: bool) -> "Joining":
        fixed = diagram.drawn(arc[0] if outgoing else arc[1])
        return cls(fixed, outgoing, frame_edits.lag_of(diagram, arc[0]) > 0, arc)

    def ends(self, other: str) -> Arc:
        return (self.fixed, other) if self.outgoing else (other, self.fixed)

    def is_earlier(self, diagram: Diagram, other: str) -> bool:
        """Between repeating nodes, a new arc that would close a cycle is from the past."""
        parent, child = self.ends(other)
        if self.earlier or self.replaces or is_key(parent) or is_key(child):
            return self.earlier
        repeat = diagram[parent].repeats and diagram[child].repeats
        return repeat and (parent == child or parent in diagram.descendants(child))

    def is_as_before(self, diagram: Diagram, other: str) -> bool:
        return self.ends(other) == tuple(map(diagram.drawn, self.replaces or ()))

    def refusal(self, diagram: Diagram, other: str) -> str:
        if any(map(is_key, self.ends(other))) or self.is_as_before(diagram, other):
            return ""
        earlier = self.is_earlier(diagram, other)
        try:
            (frame_edits.check_earlier_arc if earlier else edits.check_arc)(
                diagram, *self.ends(other)
            )
        except EngineError as error:
            return str(error)
        return ""

    def finish(self, view: SceneView, other: str) -> None:
        """Where an end is a submodel, ask which of its nodes is meant."""
        diagram, held = view.document.diagram, view.scene.items.held
        if is_key(self.fixed):
            prompt = f"Arc from which node in “{name_of(self.fixed)}”?"
            _ask(
                view, prompt, held[self.fixed], lambda n: replace(self, fixed=n).finish(view, other)
            )
        elif is_key(other):
            prompt = f"Arc {'to' if self.outgoing else 'from'} which node in “{name_of(other)}”?"
            _ask(view, prompt, held[other], lambda name: self.finish(view, name))
        elif self.replaces is None:
            parent, child = self.ends(other)
            add = frame_edits.add_earlier_arc if self.is_earlier(diagram, other) else edits.add_arc
            in_view = [name for name in (child, parent) if view.scene.holds(name)]
            view.edit("Add Arc", lambda old: add(old, parent, child), in_view[:1])
        elif not self.is_as_before(diagram, other):
            self._reconnect(view, self.replaces, other)

    def _reconnect(self, view: SceneView, arc: Arc, other: str) -> None:
        move = arc_edits.move_head if self.outgoing else arc_edits.move_tail
        try:
            moved = move(view.scene.pinned(view.document.diagram), *arc, other)
        except EngineError as error:
            view.document.refused.emit(str(error))
            return
        child = moved.diagram.drawn(moved.arc[1])  # selected, so that its table shows
        view.edit("Reconnect Arc", lambda _: moved.diagram, [child] * view.scene.holds(child))
        view.say(moved.account)


def join_selection(view: SceneView, outgoing: bool) -> None:
    """Ask for the other end of a new arc at the selected node, or of the selected arc."""
    diagram = view.document.diagram
    if view.document.selection:
        joining = Joining(view.document.selection[0], outgoing)
    else:
        joining = Joining.again(diagram, min(view.scene.marks.arcs), outgoing)
    fixed = diagram[joining.fixed]
    joined = () if fixed.repeats else (*diagram.children[fixed.name], *fixed.parents, fixed.name)
    others = sorted(
        (n for n in diagram if n.name not in joined), key=lambda n: not view.scene.holds(n.name)
    )
    prompt = f"Arc from “{fixed.label}” to:" if outgoing else f"Arc to “{fixed.label}” from:"
    _ask(view, prompt, others, lambda name: joining.finish(view, name))


def _ask(view: SceneView, prompt: str, nodes: Iterable[Node], then: Callable[[str], None]) -> None:
    if options := {node.name: node.label for node in nodes}:
        view.choose(prompt, options, then)
    else:
        view.document.refused.emit("There is no node there that the arc could join.")
