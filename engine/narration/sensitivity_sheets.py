"""The tornado and the one-way plot as tables."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from engine.analysis import summary
from engine.analysis.one_way import OneWay
from engine.analysis.rule_sentences import UNSAID
from engine.analysis.sensitivity import Bar, End
from engine.model.diagram import Diagram
from engine.model.total import total_of
from engine.narration.advice import labels, marked
from engine.narration.sheets import (
    Cell,
    ResultSheet,
    checked_level,
    criterion_cells,
    criterion_names,
    level,
    number,
)
from engine.narration.switches import bound_cells, setting_cells


def tornado(diagram: Diagram, bars: Iterable[Bar]) -> ResultSheet:
    def ends(bar: Bar) -> Iterable[tuple[str, End]]:
        """Each with its name, or one for both if the same is to be said of them."""
        if note("", bar.low) == note("", bar.high):
            return [("both ends", bar.low)]
        return ("low", bar.low), ("high", bar.high)

    def note(side: str, end: End) -> str:
        if end.option:
            first, others = labels(diagram, end.changed[:1]), labels(diagram, end.changed[1:])
            change = f"choose “{end.option}” for {first}" + f", and rethink {others}" * bool(others)
            return f"At {side}, {marked(change, end.sound)}."
        if end.changed:
            verb = "changes" if len(end.changed) == 1 else "change"
            return f"At {side}, {marked(f'{labels(diagram, end.changed)} {verb}', end.sound)}."
        if end.value is not None and not end.sound:
            return f"At {side}, not proved."
        return f"At {side}: {end.reason}" if end.reason else ""

    def between(bar: Bar) -> str:
        if bar.supposed:
            return "It follows from a decision, so the strategy is kept."
        if bar.inside is not None:
            return note(bar.input.texts(diagram, [bar.inside.setting])[0], bar.inside)
        return ""

    rows: list[Sequence[Cell]] = [
        (
            bar.label,
            *setting_cells(diagram, bar.input, bar.low.setting, bar.setting, bar.high.setting),
            *(checked_level(diagram, end.value, end) for end in (bar.low, bar.high)),
            " ".join(filter(None, (*(note(*each) for each in ends(bar)), between(bar)))),
        )
        for bar in bars
    ]
    what = "Cost" if total_of(diagram).minimised else "Value"
    headers = ("Input", "Low", "Base", "High", f"{what} at low", f"{what} at high", "Note")
    return ResultSheet(headers, rows).without_blank_columns()


def criteria_at_ends(diagram: Diagram, bars: Iterable[Bar]) -> ResultSheet:
    """The tornado's ends in each criterion's own units."""
    rows: list[Sequence[Cell]] = []
    for bar in bars:
        low, high = (criterion_cells(diagram, end.criteria) for end in (bar.low, bar.high))
        rows.append((bar.label, *(cell for pair in zip(low, high, strict=True) for cell in pair)))
    ends = (f"{name} at {end}" for name in criterion_names(diagram) for end in ("low", "high"))
    return ResultSheet(("Input", *ends), rows)


def one_way(diagram: Diagram, sweep: OneWay) -> ResultSheet:
    kept = dict(sweep.kept)
    curves = [(dict(each.points), each.sound) for each in sweep.options.values()]
    notes = {
        s.setting: f"{labels(diagram, s.changed)} switch{'es' * (len(s.changed) < 2)} here."
        for s in sweep.switches
    }
    rows: list[Sequence[Cell]] = [
        (
            number(setting, sweep.input.units(diagram)),
            level(diagram, value, sweep.sound),
            level(diagram, kept.get(setting)),
            *(level(diagram, at.get(setting), sound) for at, sound in curves),
            marked(notes.get(setting, ""), sweep.sound).strip(),
        )
        for setting, value in sweep.best
    ]
    options = (f"{diagram[sweep.decision or ''].label} = {option}" for option in sweep.options)
    return ResultSheet((sweep.label, "Solved again", "Strategy kept", *options, "Note"), rows)


def stretches(diagram: Diagram, sweep: OneWay) -> ResultSheet:
    """Which strategy is best over which part of the range."""
    rows = []
    limits = pairwise(bound_cells(diagram, sweep))
    for stretch, switch, ends in zip(sweep.stretches, (None, *sweep.switches), limits, strict=True):
        strategy = summary.strategy_sentence(diagram, stretch.solution)
        strategy = "" if strategy.startswith(UNSAID) else marked(strategy, sweep.sound)
        rows.append((*ends, strategy, labels(diagram, switch.changed) if switch else ""))
    return ResultSheet(
        ("From", "To", "Best strategy", "What changes"), rows
    ).without_blank_columns()
