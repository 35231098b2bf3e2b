"""Numbers and lists as the window, the command line and the report all write them.

``spoken`` is for reading, ``amount`` for all the digits, ``alike`` for a column or a comparison,
and ``about`` and ``within`` for what is approximate.
"""

import decimal
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median_low

from engine.units import Units, parsed

FINEST = 1e-5  # of an estimate: nobody reads further
_DIGITS = 4  # that people take in
_BARE_DIGITS = 6  # of a number without units, which may be checked against a paper's
_MOST_DIGITS = 11  # beyond which values differ only by rounding
_SCALES = ((1e12, "T"), (1e9, "B"), (1e6, "M"))
# From this size, no finer error is written. The first holds for anything, and the rest for money.
_FINEST_ERRORS = (1e7, 1e4), (1e3, 1), (1, 0.01)
_SMALLEST, _LARGEST = 1e-4, 1e15  # beyond these, a power of ten is written
_SPREAD = 1e3  # a value this many times the usual one, or as far below it, is written on its own


@dataclass(frozen=True, slots=True)
class Notation:
    """A scale and a number of decimals. Its methods take values in the model's own units."""

    units: Units
    places: int
    size: float = 1
    letter: str = ""

    @classmethod
    def down_to(
        cls, step: int, largest: float, units: Units, thousands: bool = False
    ) -> "Notation":
        """The shortest that shows the digit of 10**step, both being in whole units."""
        for size, letter in (*_SCALES, *[(1e3, "k")] * thousands) if units.abbreviates else ():
            if size <= largest and (places := _power(size) - step) <= 2:
                return cls(units, max(0, places), size, letter)
        places = max(0, -step)
        return cls(units, places + (units.is_money and places in (1, 3)))

    def figure(self, value: float) -> str:
        """Without its sign and units."""
        scaled = abs(value) * self.units.factor / self.size
        return f"{scaled:,.{self.places}f}{self.letter}" if value else "0"

    def text(self, value: float) -> str:
        return self.units.around(self.figure(value), value < 0)


def amount(value: float, units: str = "", digits: int = _BARE_DIGITS) -> str:
    """22.5, −1,250, $3,400,000 or 0.75 QALY. Whole units are never rounded away below 1e15."""
    own = parsed(units)
    if not _is_ordinary(size := abs(value) * own.factor):
        return "–" if math.isnan(value) else own.around(f"{size:.{digits}g}", value < 0)
    step = _needed([size], min(0, _last_digit(size, digits, own)))
    return Notation.down_to(step, 0, own).text(
        math.copysign(round(size, -step), value) / own.factor
    )


def spoken(value: float, units: str = "", digits: int | None = None) -> str:
    """As people say it: $190.6M, £38,772 or 8.937 years. Over six ``digits`` are all kept."""
    own = parsed(units)
    size = abs(value) * own.factor
    if not (own.abbreviates and 999_999.5 <= size < _LARGEST):
        return amount(value, units, digits or (_DIGITS if units else _BARE_DIGITS))
    step = _last_spoken(size, digits or _DIGITS, own)
    return Notation.down_to(_needed([size], step), round(size, -step), own).text(value)


def brief(value: float, units: str = "", digits: int = _DIGITS) -> str:
    """Short enough for a node or a label: 22.5, 1,250, $340k, 190.6M."""
    own = parsed(units)
    size = significant(abs(value) * own.factor, digits)
    if not (own.abbreviates and 1e5 <= size < 1e6):
        return spoken(value if size < 1e5 else significant(value, digits), units, digits)
    step = _needed([size], _last_digit(size, digits, own))
    return Notation.down_to(step, size, own, thousands=True).text(value)


def in_full(value: float, units: str = "") -> str:
    """For a hover: every digit that is not rounding noise, and no less than a cent."""
    own = parsed(units)
    size = abs(value) * own.factor
    digits = min(15, _power(size) + 3) if own.is_money and 100 <= size < _LARGEST else 10
    return amount(value, units, max(digits, _BARE_DIGITS + 1) if size >= 1e4 else digits)


def alike(values: Sequence[float], units: str = "", apart: bool = True) -> list[str]:
    """In one scale and with the same decimals. ``apart`` adds digits until no two read the same.

    A value far from the others, such as a penalty, is left to its own scale.
    """
    own = parsed(units)
    sizes = {value: size for value in values if _is_ordinary(size := abs(value) * own.factor)}
    usual = median_low(sizes.values()) if sizes else 0
    near = {value: size for value, size in sizes.items() if 1 / _SPREAD < size / usual < _SPREAD}
    texts = {value: spoken(value, units) for value in {*values} - {*near}}
    if near:
        largest, least = max(near.values()), min(near.values())
        # The scale is that of the usual value, so $250M is not written $0.25B for the sake of one.
        ceiling = 999 * 1000 ** (_power(max(usual, largest / 30)) // 3)
        typical = min(largest, ceiling) if usual >= 1e6 else largest
        step = min(_last_spoken(typical, _DIGITS, own), _last_digit(least, 2, own))
        signed = {value * own.factor for value in near}
        distinct = len({significant(value, _MOST_DIGITS) for value in signed}) if apart else 0
        finest = _power(largest) - _MOST_DIGITS
        while step > finest and len({round(value, -step) for value in signed}) < distinct:
            step -= 1
        notation = Notation.down_to(_needed(list(near.values()), step), round(typical, -step), own)
        # Values that differ only by rounding must not fall on either side of a half.
        texts |= {value: notation.text(significant(value, _MOST_DIGITS + 1)) for value in near}
    return [texts[value] for value in values]


def graduated(values: Sequence[float], step: float, units: str = "") -> list[str]:
    """The multiples of a round step, for an axis: $0, $20k, $40k."""
    own = parsed(units)
    largest, step = max(map(abs, values), default=0) * own.factor, step * own.factor
    if not (_is_ordinary(largest) and step >= _SMALLEST / 100):
        return [amount(rounded_to(value, step / own.factor), units, 15) for value in values]
    notation = Notation.down_to(_power(step), largest * (1 + 1e-9), own, thousands=step >= 1e4)
    return list(map(notation.text, values))


def compared(values: Sequence[float], units: str = "", digits: int | None = None) -> list[str]:
    """For a sentence: each as it is spoken, with more digits where two would read the same."""
    texts = [spoken(value, units, digits) for value in values]
    exact = [significant(value, _MOST_DIGITS) for value in values]
    for more in range((digits or _DIGITS) + 1, _MOST_DIGITS + 1):
        meanings = Counter(text for text, _ in set(zip(texts, exact, strict=True)))
        if max(meanings.values(), default=1) == 1:
            break
        texts = [
            text if meanings[text] == 1 else spoken(value, units, more)
            for value, text in zip(values, texts, strict=True)
        ]
    return texts


def about(value: float, units: str, error: float | None, digits: int = _DIGITS) -> str:
    """As in "about $36M"; an error of None means that the value is not approximate."""
    if error is None:
        return spoken(value, units, digits)
    return f"about {spoken(earned(significant(value, digits), error), units, digits)}"


def within(value: float, error: float, units: str = "", briefly: bool = False) -> str:
    """An estimate and its error, as "−35.100 ± 0.001": both end at the error's one digit.

    If ``briefly``, the error of tens of millions is left out where it is under half a digit.
    """
    own = parsed(units)
    if not 0 < error < math.inf:
        return spoken(value, units)
    size = abs(value) * own.factor
    least, floor = _FINEST_ERRORS[0]
    is_unseen = briefly and size >= least and error * own.factor < floor / 2
    floors = (floor for least, floor in _FINEST_ERRORS[: 1 + 2 * own.is_money] if size >= least)
    error = rounded_up(max(error, next(floors, 0) / own.factor), 1)
    value = rounded_to(value, error)
    largest = max(abs(value), error) * own.factor
    notation = Notation.down_to(_power(error * own.factor), largest * (largest < _LARGEST), own)
    return own.around(
        notation.figure(value) + f" ± {notation.figure(error)}" * (not is_unseen), value < 0
    )


def with_error(value: float, units: str, error: float) -> str:
    """``within``, for a gain: one of 0 stands for any that is within the error."""
    if not value:
        return f"about 0 ± {spoken(rounded_up(error, 1), units)}" if error else "about 0"
    return within(value, max(error, FINEST * abs(value)), units)


def earned(value: float, error: float | None) -> float:
    """Rounded at the error's first digit, but not so far that nothing is left of the value."""
    if not (error and value and math.isfinite(error)):
        return value
    return rounded_to(value, min(error, abs(value) / 10))


def significant(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def rounded_to(value: float, step: float) -> float:
    """To a multiple of the largest power of ten within the step."""
    return round(float(value), -_power(step)) + 0.0 if step > 0 else float(value)


def rounded_up(value: float, digits: int) -> float:
    """A bound must still hold once it is shortened. The last bits are noise, and are left out."""
    context = decimal.Context(digits, rounding=decimal.ROUND_CEILING)
    return float(context.create_decimal(f"{value:.12g}"))


def _is_ordinary(size: float) -> bool:
    return _SMALLEST <= size < _LARGEST


def _power(size: float) -> int:
    """That of the first digit."""
    return math.floor(math.log10(size) + 1e-12)


def _last_digit(size: float, digits: int, units: Units) -> int:
    """Its power of ten. For reading, money ends at the cent, and from a thousand at the whole."""
    step = _power(size) + 1 - digits
    if not units.is_money or digits > _BARE_DIGITS:
        return step
    if size >= 1000:
        return max(step, 0)
    return -2 if size >= 0.1 and (step < 0 or digits >= _DIGITS) else max(step, _power(size) - 1)


def _last_spoken(size: float, digits: int, units: Units) -> int:
    """Millions and more have two decimals at most, and anything less keeps its whole units."""
    step = _last_digit(size, digits, units)
    if not units.abbreviates or round(size) < 1e6:
        return min(0, step)
    return step if digits > _BARE_DIGITS else max(step, _power(size) // 3 * 3 - 2)


def _needed(sizes: Sequence[float], step: int) -> int:
    """The step, raised past the zeros in which all of these end."""
    rounded = [round(size, -step) for size in sizes]
    top = _power(max(rounded))
    while step < top and all(round(size, -step - 1) == size for size in rounded):
        step += 1
    return step


def percent(probability: float) -> str:
    """61% or 0.4%; only the impossible reads 0%, and only the certain 100%."""
    if 0 < probability < 0.0005:
        return "<0.1%"
    if 0.9995 <= probability < 1 - 1e-12:
        return ">99.9%"
    return f"{100 * probability:z,.1f}".removesuffix(".0").replace("-", "−") + "%"


def rough_percent(probability: float) -> str:
    """For an estimate: in whole points, but for one that is near to never or to always."""
    return percent(round(probability, 2) if 0.05 < probability < 0.95 else probability)


def named(name: str, text: str, between: str = ": ") -> str:
    """As in "Cost: £50,600", but just "8.937 life years" where the units repeat the name."""
    return text if text.casefold().endswith(f" {name.casefold()}") else f"{name}{between}{text}"


def counted(count: int, noun: str, plural: str = "") -> str:
    """1 row or 1,200 rows."""
    return f"1 {noun}" if count == 1 else f"{count:,} {plural or noun + 's'}"


def listed(items: Sequence[str], joiner: str = "and", most: int | None = None) -> str:
    """As in "A, B and C", or with ``most`` 2, "A, B and 7 more"."""
    if most is not None and len(items) > most + 1:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return f"{', '.join(items[:-1])} {joiner} {items[-1]}" if len(items) > 1 else "".join(items)


def quoted_list(names: Iterable[str], most: int = 3) -> str:
    """As in "“A”, “B”, “C” and 4 more"."""
    return listed([f"“{name}”" for name in names], most=most)
