"""The tornadoes of the margin and of the ICER, in words, as a table and as JSON."""

from collections.abc import Iterator, Sequence
from typing import Any

from engine.analysis.frontier import Frontier
from engine.analysis.margin_tornado import Lead, MarginBar, Margins
from engine.model.diagram import Diagram
from engine.model.total import lacks_price, total_of
from engine.narration.advice import labels, marked
from engine.narration.frontier import price_text
from engine.narration.records import without_blank_error
from engine.narration.sheets import Cell, ResultSheet, lead, number
from engine.narration.switches import setting_cells
from engine.wording import about, counted, listed

OFF_THE_SCALE = {
    "dominant": "dominates",
    "dominated": "dominated",
    "reversed": "cheaper, less effective",
    "same": "no difference",
}


def margin_verdict(diagram: Diagram, found: Margins) -> str:
    base, units = found.base, total_of(diagram).units
    assert base.margin is not None
    size = about(base.margin, units, base.error)
    stands = f"leads “{base.rival}” by {size}" if base.margin > 0 else f"ties with “{base.rival}”"
    if base.changed:
        stands = f"trails “{base.rival}” by {about(-base.margin, units, base.error)}"
    first = marked(
        f"For {labels(diagram, (found.decision,))}, “{found.option}” {stands}", base.sound
    )
    return f"{first}. {first_decision_verdict(found)}".strip()


def first_decision_verdict(found: Margins, choice: str = "that choice") -> str:
    """Which inputs can make another option of the first decision better."""
    ends = [end for bar in found.bars for end in (bar.low, bar.high)]
    gaps = [end.reason for end in ends if end.margin is None]
    if names := [bar.label for bar in found.bars if bar.changes_decision]:
        own, can = ("their ranges", "can each") if len(names) > 1 else ("its range", "can")
        second = f"Within {own}, {listed(names, most=3)} {can} change {choice}"
    else:
        where = "every end that was solved" if gaps else "both ends of each input’s range"
        second = f"{choice[0].upper()}{choice[1:]} holds at {where}"
    second = marked(second, all(end.sound for end in ends if end.margin is not None))
    missing = (
        f" No margin for {len(gaps):,} of {counted(len(ends), 'end')}: {gaps[0]}" if gaps else ""
    )
    return f"{f'{second}.' * (len(gaps) < len(ends))}{missing}".strip()


def icer_verdict(found: Margins) -> str:
    icer, ratio = found.icer, found.base.icer
    assert icer is not None and ratio is not None
    pair = Frontier(icer.cost, icer.effect, (), False, found.base.proved, "")
    size = "about " * (found.base.error is not None) + price_text(pair, ratio)
    text = f"The ICER of “{icer.option}” against “{icer.comparator}” is {size}"
    if icer.price is not None:
        text += f", and the willingness to pay is {price_text(pair, icer.price, False)}"
    ends = (end.increment for bar in found.bars for end in (bar.low, bar.high))
    others = sum(each is not None and each.icer is None for each in ends)
    note = (
        f" At {counted(others, 'end')} “{icer.option}” is not both dearer and more effective, so "
        "no ratio is given."
    )
    return f"{marked(text, found.base.sound)}.{note * bool(others)}"


def sheet(diagram: Diagram, found: Margins, bars: Sequence[MarginBar]) -> ResultSheet:
    priced, units = not lacks_price(diagram), total_of(diagram).units

    def cells(bar: MarginBar) -> Iterator[Cell]:
        ends = bar.low, bar.high
        yield bar.label
        yield from setting_cells(diagram, bar.input, bar.low.setting, bar.high.setting)
        for end in ends if priced else ():
            yield lead(end.margin, units, end.sound or not end.margin, end.error)
        for end in ends if found.icer else ():
            step = end.increment
            if step and step.icer is None:
                yield marked(OFF_THE_SCALE[step.quadrant], end.sound)
            elif found.icer:
                yield number(end.icer, found.icer.cost.units, end.sound, measure="ICER")
        sides = zip(("low", "high"), ends, strict=True)
        yield " ".join(
            f"At {side}, “{e.rival}” is better." for side, e in sides if e.changed and priced
        )

    kinds = ["Margin"] * priced + ["ICER"] * bool(found.icer)
    headers = (f"{kind} at {side}" for kind in kinds for side in ("low", "high"))
    rows = [list(cells(bar)) for bar in bars]
    return ResultSheet(("Input", "Low", "High", *headers, "Note"), rows).without_blank_columns()


def as_json(found: Margins) -> dict[str, Any]:
    icer = found.icer
    base = _lead_json(found.base)
    del base["setting"]
    return {
        "decision": found.decision,
        "option": found.option,
        "icer_of": icer
        and {"option": icer.option, "against": icer.comparator, "price": icer.price},
        "base": base,
        "bars": [
            {
                "input": b.label,
                "swing": b.swing,
                "low": _lead_json(b.low),
                "high": _lead_json(b.high),
            }
            for b in found.bars
        ],
    }


def _lead_json(end: Lead) -> dict[str, Any]:
    record = without_blank_error(dict(vars(end)))
    if step := record.pop("increment"):
        record["increment"] = vars(step) | {"icer": step.icer}
    return record
