"""How the total is distributed, under the strategy and under each option of the first decision."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from typing import Any

from engine.analysis.price import break_even
from engine.analysis.profiles import RiskProfile
from engine.analysis.risk import Risk, risk
from engine.analysis.shares import parts
from engine.model.total import total_of
from engine.narration import advice, risk_charts, risk_sheets, sheets
from engine.narration.blocks import Drawing, Finding, Table, Text, paragraph
from engine.narration.case import Case
from engine.narration.downside import total_noun
from engine.narration.records import without_blank_error

TITLE = "Risk"

_ONE_COURSE = "This is the spread between single courses of events, not doubt about their mean."
_PERCENTILES = (5, 10, 25, 50, 75, 90, 95)
_SAMPLED_OUTCOMES = 1000  # listed in JSON for a sampled profile
_MOST_OUTCOMES = 12  # listed on a page
_MOST_COLUMNS = 5


def compute(case: Case, **options: Any) -> Risk:
    return risk(case.diagram, case.solution, **options)


def findings(case: Case, found: Risk) -> Iterator[Finding]:
    diagram, solution, profile = case.diagram, case.solution, found.profile
    if not solution.utilities:
        return
    total, noun = total_of(diagram), total_noun(diagram)
    profiles, subject = risk_sheets.profiles(diagram, found), f"How the {noun} is distributed"
    if found.decision is not None and len(profiles) > 1:
        subject += (
            f" under the {advice.chosen_word(diagram)} strategy, and if one option is imposed for "
            f"{advice.labels(diagram, (found.decision,))}"
            f"{' wherever it is available' * bool(diagram[found.decision].available)}"
            f"{', with the other decisions adapted to it' * (len(diagram.decisions) > 1)}"
        )
    single = _ONE_COURSE * diagram.repeats
    yield paragraph(
        f"{subject}.", single, advice.exactness(profile), advice.attitude(diagram, solution)
    )
    histogram = partial(risk_charts.histogram, diagram, found)
    yield Drawing(histogram, f"Histogram of the {noun}", detail=bool(found.criteria))
    yield Drawing(
        partial(risk_charts.cumulative, diagram, found), f"Cumulative chance of the {noun}"
    )
    yield from map(Table, risk_sheets.statistics(diagram, found).in_parts(1, _MOST_COLUMNS))
    yield Text(f"CVaR is the mean {noun} over the worst 5% of cases.", "note")
    if profile.exact and 1 < len(profile.totals) <= _MOST_OUTCOMES:
        outcomes = profile.signed(total.sign).outcomes()
        rows = [(sheets.number(t, total.units), sheets.chance(p)) for t, p in outcomes]
        yield Table(sheets.ResultSheet((noun.capitalize(), "Probability"), rows))
    if found.criteria:
        yield Text("Each criterion under the strategy", "heading")
        tables = risk_sheets.criterion_statistics(diagram, found).in_parts(1, _MOST_COLUMNS)
        yield from (Table(part, detail=True) for part in tables)
    if found.alternatives:
        yield Text("The cost of deciding otherwise", "heading")
        yield Table(risk_sheets.alternatives(diagram, found))
    if len(found.curve) > 1:
        yield Text("The cost of deciding otherwise", "heading")
        yield Drawing(partial(risk_charts.curve, diagram, solution, found), "The value by amount")
        yield Table(risk_sheets.curve(diagram, found), whole=True)
    if len(found.parts) > 1:
        yield Text("Where the value comes from", "heading")
        yield Table(risk_sheets.shares(diagram, found), ranked=True)
    if case.unabridged:
        yield Text(f"Each {noun}, with neighbours pooled past {_SAMPLED_OUTCOMES:,}", "heading")
        yield Table(risk_sheets.outcomes(diagram, found, _SAMPLED_OUTCOMES))


def as_json(case: Case, found: Risk | None) -> dict[str, Any]:
    price = found and break_even(case.diagram, case.solution, found)
    shares = found.parts if found else parts(case.diagram, case.solution)
    return {
        **_profile_json(found.profile if found else None),
        "first_decision": found and found.decision,
        "options": [
            {"option": each.option, "value": each.value, "proved": each.proved}
            | ({"criteria": dict(each.criteria)} if each.criteria else {})
            | ({} if each.error is None else {"error": each.error})
            | ({} if each.available else {"available": False})
            | (_profile_json(each.profile) if each.profile else {"reason": each.reason})
            for each in (found.alternatives if found else ())
        ],
        **({"value_by_amount": found.curve} if found and found.curve else {}),
        "break_even": price and without_blank_error(asdict(price)),
        "utilities": {part.name: {"expected": part.value, "share": part.share} for part in shares},
    }


def _profile_json(profile: RiskProfile | None) -> dict[str, Any]:
    if profile is None:
        return {"standard_deviation": None, "risk_profile": None}
    return {
        "standard_deviation": profile.standard_deviation,
        "risk_profile": profile.outcomes(None if profile.exact else _SAMPLED_OUTCOMES),
        "risk_profile_exact": profile.exact,
        "risk_profile_samples": profile.samples,
        "standard_deviation_exact": profile.moments_exact,
        "mean": profile.mean,
        "percentiles": {str(percent): profile.percentile(percent) for percent in _PERCENTILES},
        "chance_of_loss": profile.chance_of_loss,
        "cvar_5": profile.cvar(5),
        **({"lumps": profile.lumps} if profile.simulated else {}),
    }
