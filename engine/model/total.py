"""The weighted sum that Solve optimises, as people read it: its name, units and direction."""

from dataclasses import dataclass, replace

from engine.model.criteria import Criterion
from engine.model.diagram import Diagram
from engine.model.node import Kind
from engine.units import is_money
from engine.wording import spoken


@dataclass(frozen=True, slots=True)
class Total:
    """The engine always maximises. A total of costs alone is shown with its sign turned."""

    name: str
    units: str
    minimised: bool = False

    @property
    def sign(self) -> int:
        return -1 if self.minimised else 1

    @property
    def bound_name(self) -> str:
        return "Lower bound" if self.minimised else "Upper bound"

    def shown(self, value: float) -> float:
        """A level of the total. A gain, a margin or a spread keeps its sign, and needs no call."""
        return self.sign * value + 0.0

    def text(self, value: float, digits: int | None = None) -> str:
        return spoken(self.shown(value), self.units, digits)


def total_of(diagram: Diagram) -> Total:
    if not diagram.criteria:
        return Total("Expected utility", diagram.units)
    priced = [each for each in criteria_in_use(diagram) if each.weight is not None]
    minimised = bool(priced) and all(each.minimise for each in priced)
    if (unit := numeraire(diagram)) is None:
        return Total("Weighted cost" if minimised else "Weighted total", diagram.units, minimised)
    units = unit.units or diagram.units
    if len(priced) == 1:
        is_word = unit.name[1:].islower()  # "QALYs" keeps its capitals
        name = f"Expected {unit.name.lower() if is_word else unit.name}"
    elif minimised or not any(each.minimise for each in priced):
        name = "Expected total cost" if minimised else "Expected total"
    else:
        converts = any(each.units != unit.units for each in priced)
        name = "Net monetary benefit" if is_money(units) and converts else "Net benefit"
    return Total(name, units, minimised)


def units_of(diagram: Diagram, utility: str) -> str:
    """Those of a utility that counts in the total."""
    criterion = diagram.criterion_of(utility)
    return diagram.units if criterion is None else criterion.units


def numeraire(diagram: Diagram) -> Criterion | None:
    """The criterion with a weight of 1, in whose units the others are priced."""
    ones = (each for each in criteria_in_use(diagram) if each.weight == 1)
    return min(ones, key=lambda each: (not is_money(each.units), not each.minimise), default=None)


def criteria_in_use(diagram: Diagram) -> tuple[Criterion, ...]:
    """Those that some utility counts toward."""
    if not diagram.criteria:
        return ()
    if (key := "criteria in use") not in diagram.memo:
        names = (node.name for node in diagram.of_kind(Kind.UTILITY))
        used = {diagram.criterion_of(name) for name in names if diagram.counts_in_total(name)}
        diagram.memo[key] = tuple(each for each in diagram.criteria if each in used)
    found: tuple[Criterion, ...] = diagram.memo[key]
    return found


def has_trade_off(diagram: Diagram) -> bool:
    """Whether there is a choice to make, and more than one criterion to make it by."""
    return len(criteria_in_use(diagram)) > 1 and any(node.has_choice for node in diagram)


def usual_pair(diagram: Diagram) -> tuple[Criterion, Criterion]:
    """The cost and the effect of a diagram that uses two criteria or more."""
    used = criteria_in_use(diagram)
    cost = min(used, key=lambda each: (not each.minimise, not each.weight))
    others = (each for each in used if each is not cost)
    return cost, min(others, key=lambda each: (each.minimise, each.weight == 0))


def lacks_price(diagram: Diagram) -> bool:
    """Whether nothing says what the effect is worth against the cost, so no strategy is best."""
    return has_trade_off(diagram) and any(each.weight is None for each in usual_pair(diagram))


def reweighted(diagram: Diagram, weights: dict[str, float]) -> Diagram:
    """Neutral to risk, with these weights by criterion. Any other criterion counts for nothing."""
    criteria = tuple(replace(each, weight=weights.get(each.name)) for each in diagram.criteria)
    return replace(diagram, criteria=criteria, risk_tolerance=None)


def evenly_weighted(diagram: Diagram) -> Diagram:
    """Neutral to risk, with every criterion at a weight of 1."""
    return reweighted(diagram, {each.name: 1.0 for each in diagram.criteria})
