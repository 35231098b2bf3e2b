"""A policy graph: a chart of all its states, and a card for each state of one decision."""

from functools import cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QWidget

from engine import Diagram, Kind, Solution
from engine.analysis.copies import origin
from engine.analysis.graph_outline import GraphOutline, Move, State, own_graph
from engine.wording import percent
from meugui import theme
from meugui.results.cards import Card, CardView
from meugui.results.chooser import NarrowBox
from meugui.results.lines import Line
from meugui.widgets.controls import text_button
from meugui.widgets.labels import paragraph, say
from meugui.widgets.layouts import hbox, vbox
from meugui.worker import Worker

if TYPE_CHECKING:  # these load Numba, which the window does not wait for
    from engine.narration.blocks import Drawing
    from meugui.analysis.chart_view import ChartView

_MOST_CARDS = 16
_CHART_HEIGHT = 250


class GraphPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.decisions = NarrowBox("Decision")
        self.previous = text_button("", "Previous decision", partial(self._step, -1))
        self.next = text_button("", "Next decision", partial(self._step, 1))
        self.previous.setArrowType(Qt.ArrowType.LeftArrow)
        self.next.setArrowType(Qt.ArrowType.RightArrow)
        self.views = [CardView(self) for _ in range(1 + _MOST_CARDS)]
        self._title, self._key = paragraph(bold=True), paragraph(0.9)
        self._more, self._note = paragraph(0.9), paragraph(0.9)
        self._answer: tuple[Diagram, Solution] | None = None
        self._outline: GraphOutline | None = None
        self._drawing: Drawing | None = None
        self._stale = False
        self._worker = Worker(self)
        chooser = hbox(spacing=4)
        chooser.addWidget(self.previous)
        chooser.addWidget(self.decisions, 1)
        chooser.addWidget(self.next)
        self._layout = layout = vbox(self, spacing=6)
        layout.addWidget(self._title)
        layout.addWidget(self._key)
        layout.addLayout(chooser)
        for widget in (*self.views, self._more, self._note):
            layout.addWidget(widget)
            widget.hide()
        layout.addStretch(1)
        self.decisions.currentIndexChanged.connect(self._show_states)
        self._worker.finished.connect(self._show_graph)

    @cached_property
    def chart(self) -> "ChartView":
        view: ChartView = import_module("meugui.analysis.chart_view").ChartView()
        view.setFixedHeight(_CHART_HEIGHT)
        view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._layout.insertWidget(self._layout.indexOf(self._key), view)
        return view

    def show_answer(self, diagram: Diagram, solution: Solution, stale: bool) -> None:
        self._stale = stale
        if self._answer != (diagram, solution) and (graph := own_graph(solution)):
            self._answer = diagram, solution
            self._worker.start(lambda _: _prepared(GraphOutline(diagram, graph)))
        self._show_states()

    def show_selection(self, names: tuple[str, ...]) -> None:
        if (outline := self._outline) and len(names) == 1:
            drawn = [origin(outline.diagram, each.turns[0].node)[0] for each in outline.stretches]
            if names[0] in drawn and drawn[self.decisions.currentIndex()] != names[0]:
                self.decisions.setCurrentIndex(drawn.index(names[0]))

    def _show_graph(self, prepared: tuple[GraphOutline, list[str], "Drawing | None"]) -> None:
        outline, titles, self._drawing = prepared
        self._outline, shown = None, self.decisions.currentText()
        self.decisions.clear()
        self.decisions.addItems(titles)
        self.decisions.setCurrentIndex(titles.index(shown) if shown in titles else 0)
        self._outline = outline
        self.chart.setVisible(self._drawing is not None)
        if self._drawing:
            self.chart.show_chart(self._drawing.chart)
        self._show_states()

    def _step(self, by: int) -> None:
        self.decisions.setCurrentIndex(self.decisions.currentIndex() + by)

    def _show_states(self) -> None:
        if (outline := self._outline) is None:
            return
        colours, place, drawing = theme.current(), self.decisions.currentIndex(), self._drawing
        grey, stretch = self._stale or self._worker.busy, outline.stretches[place]
        self.previous.setEnabled(place > 0)
        self.next.setEnabled(place + 1 < len(outline.stretches))
        self.chart.setEnabled(not grey)
        states = outline.states(stretch, _MOST_CARDS)
        cards = [_card(state) for state in states]
        if place == 0 and stretch.size > 1:
            cards.insert(0, Card("", Kind.DECISION, (Line("Start"), *_moves(*outline.opening))))
        for index, view in enumerate(self.views):
            if index < len(cards):
                view.show_card(cards[index], grey, False)
            view.setVisible(index < len(cards))
        more = f"The likeliest {len(states)} of {stretch.size:,} states. Export gives them all."
        say(self._more, more if len(states) < stretch.size else "", colours.muted)
        say(self._note, outline.note, colours.muted)
        say(
            self._title,
            drawing.description if drawing else "",
            colours.muted if grey else colours.text,
        )
        say(self._key, drawing.note if drawing else "", colours.muted)


def _prepared(outline: GraphOutline) -> tuple[GraphOutline, list[str], "Drawing | None"]:
    drawing = import_module("engine.narration.graph_views").graph_drawing(outline)
    return outline, [stretch.title for stretch in outline.stretches], drawing


def _card(state: State) -> Card:
    remark = "\n".join(filter(None, (state.belief, f"{percent(state.probability)} of the time")))
    heading = Line(f"State {state.number}", state.option, remark)
    return Card("", Kind.DECISION, (heading, *_moves(state.moves, state.has_more_moves)))


def _moves(moves: tuple[Move, ...], has_more: bool) -> list[Line]:
    ends = (f"→ next state {move.state}".replace(" ", "\N{NO-BREAK SPACE}") for move in moves)
    lines = [Line(f"{move.case} {end}".lstrip()) for move, end in zip(moves, ends, strict=True)]
    return lines + [Line("", remark="Export gives the other cases.")] * has_more
