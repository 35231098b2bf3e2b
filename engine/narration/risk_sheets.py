"""Risk profiles, options and shares as tables."""

from collections.abc import Sequence
from itertools import accumulate

from engine.analysis import summary
from engine.analysis.profiles import RiskProfile
from engine.analysis.risk import Alternative, Risk
from engine.model.diagram import Diagram
from engine.model.total import criteria_in_use, total_of
from engine.narration.advice import chosen_word, loss_name
from engine.narration.downside import total_noun
from engine.narration.sheets import (
    Cell,
    Number,
    ResultSheet,
    chance,
    checked_level,
    criterion_cells,
    criterion_names,
    level,
    number,
    written,
)
from engine.wording import rough_percent

_MOST_SIMULATED = 1000  # totals, into which the paths are pooled for export


def rivals(risk: Risk) -> dict[str, RiskProfile]:
    """The profile of each allowed option that the strategy does not always take."""
    return {
        each.option: each.profile
        for each in risk.alternatives
        if each.profile is not None and each.distinct and not each.forbidden
    }


def profiles(diagram: Diagram, risk: Risk) -> list[tuple[str, RiskProfile]]:
    """The strategy's profile, then those of its ``rivals``."""
    label = diagram[risk.decision].label if risk.decision else ""
    first = f"{label}: {risk.chosen}" if risk.chosen else "Strategy" if label else "Total"
    always = "" if risk.chosen and not diagram[risk.decision or ""].repeats else "always "
    others = [(f"{label}: {always}{option}", own) for option, own in rivals(risk).items()]
    return [(first, risk.profile), *others]


def statistics(diagram: Diagram, risk: Risk) -> ResultSheet:
    """A column for each profile."""
    total, columns = total_of(diagram), []
    for _, profile in profiles(diagram, risk):
        column = _spread(profile.signed(total.sign), total.units, total.name)
        extremes: dict[str, Cell] = {
            "CVaR (worst 5%)": _sampled(
                profile, total.shown(profile.cvar(5)), total.units, total.name
            )
        }
        if not total.minimised:
            extremes = {loss_name(diagram): chance_of_loss(profile)} | extremes
        cells = list(column.items())
        columns.append(dict([*cells[:2], *extremes.items(), *cells[2:]]))
    headers = ["", *(name for name, _ in profiles(diagram, risk))]
    return ResultSheet(headers, [(row, *(each[row] for each in columns)) for row in columns[0]])


def chance_of_loss(profile: RiskProfile) -> Number:
    share = profile.chance_of_loss
    return chance(share) if profile.exact else Number(share, rough_percent(share), kind="share")


def criterion_statistics(diagram: Diagram, risk: Risk) -> ResultSheet:
    """Under the strategy, with a column for each criterion; no rows unless there are several."""
    used = [each for each in criteria_in_use(diagram) if each.name in risk.criteria]
    columns = [_spread(risk.criteria[each.name], each.units) for each in used]
    rows = [(row, *(each[row] for each in columns)) for row in (columns[0] if columns else ())]
    return ResultSheet(["", *(each.name for each in used)], rows)


def _spread(profile: RiskProfile, units: str, measure: str = "") -> dict[str, Cell]:
    marks = {"5th percentile": 5, "Median": 50, "95th percentile": 95}
    return {
        "Mean": _sampled(profile, profile.mean, units, measure),
        "Standard deviation": _sampled(profile, profile.standard_deviation, units, measure),
        **{
            name: _sampled(profile, profile.percentile(p), units, measure)
            for name, p in marks.items()
        },
        "Profile": "exact" if profile.exact else "sampled",
    }


def _sampled(profile: RiskProfile, value: float, units: str, measure: str = "") -> Number:
    """Simulated paths tell a statistic to about a thousandth of the spread."""
    rough = profile.simulated and all(value != total for total, _ in profile.lumps)
    error = profile.standard_deviation / 300 if rough else None
    return number(value, units, error=error, measure=measure)


def curve(diagram: Diagram, risk: Risk) -> ResultSheet:
    """The value against the amount at which a decision is fixed."""
    fixed = f"{diagram[risk.decision].label} fixed to" if risk.decision else ""
    rows = [(number(setting), level(diagram, value)) for setting, value in risk.curve]
    return ResultSheet((fixed, summary.value_name(diagram)), rows)


def outcomes(diagram: Diagram, risk: Risk, most: int | None = None) -> ResultSheet:
    """For export only, so its cells have no text."""
    units = total_of(diagram).units
    rows: list[Sequence[Cell]] = [
        (name, written(total, "", units), *map(_unwritten, (probability, cumulative)), basis)
        for name, signed in profiles(diagram, risk)
        for profile in [signed.signed(total_of(diagram).sign)]
        for basis in ["exact" if profile.exact else "sampled"]
        for pooled in [profile.outcomes(_MOST_SIMULATED if profile.simulated else most)]
        for (total, probability), cumulative in zip(
            pooled, accumulate(chance for _, chance in pooled), strict=True
        )
    ]
    noun = total_noun(diagram).capitalize()
    return ResultSheet(("Strategy", noun, "Probability", "Cumulative", "Profile"), rows)


def _unwritten(probability: float) -> Number:
    return Number(min(1.0, probability), "", kind="share")


def alternatives(diagram: Diagram, risk: Risk) -> ResultSheet:
    rows: list[Sequence[Cell]] = [
        (
            each.option,
            *criterion_cells(diagram, each.criteria),
            checked_level(diagram, each.value, each),
            number(
                None if each.value is None else each.shortfall,
                total_of(diagram).units,
                error=each.error,
            ),
            chosen_word(diagram) if each.option == risk.chosen else _verdict(each),
        )
        for each in risk.alternatives
    ]
    fixed = f"{diagram[risk.decision].label} fixed to" if risk.decision else ""
    headers = (
        fixed,
        *criterion_names(diagram),
        summary.value_name(diagram),
        "Loss against the best",
        "Note",
    )
    return ResultSheet(headers, rows).without_blank_columns()


def _verdict(alternative: Alternative) -> str:
    return "ruled out" if alternative.forbidden else alternative.reason


def shares(diagram: Diagram, risk: Risk) -> ResultSheet:
    units = diagram.units if diagram.combination == "sum" else ""
    weighted = any(part.weight != 1 for part in risk.parts)
    # Where gains and losses offset each other, a share of what is left means nothing.
    has_shares = all(part.share is None or part.share >= 0 for part in risk.parts)
    rows = [
        (
            diagram[name].label,
            criterion.name if criterion else "",
            number(weight, digits=6) if weighted else "",
            number(value, criterion.units if criterion else units),
            chance(share) if has_shares and share is not None else "",
        )
        for name, weight, value, share, criterion in risk.parts
    ]
    whole = "its criterion" if diagram.criteria else "the total"
    headers = (
        "Utility",
        "Criterion",
        "Weight",
        "Expected, with weight" if weighted else "Expected",
        f"Share of {whole}",
    )
    return ResultSheet(headers, rows).without_blank_columns()
