"""Numbers as people type them and spreadsheets show them. Free of Qt."""

import math
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from engine import ModelError, expressions
from engine.arrays import Floats
from engine.expressions.tokens import POWERS_OF_TEN, TOKEN
from engine.model.calculated import formula_of
from engine.wording import amount

_CURRENCY = r"(?:[A-Z]{0,2}[$£¥€₹₩₽₺₪₫฿]|USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|INR|kr\.?|zł|Kč|円|元)"
_SCALE = "|".join(filter(str.isalpha, POWERS_OF_TEN))
_DRESSED = re.compile(
    rf"""(?P<before>[-+(]?\ *(?:{_CURRENCY}\ *)?[-+(]?)\ *
    (?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?[.,]?)(?P<exponent>[eE][-+]?[0-9]{{1,4}})?
    (?:\ */\ *(?P<divisor>[0-9]+)|\ ?(?P<scale>{_SCALE})(?!\ *%))?
    \ *(?P<after>[-)]?\ *(?:%|{_CURRENCY})?\ *\)?)""",
    re.VERBOSE,
)
_ACCOUNTING_ZERO = re.compile(rf"{_CURRENCY} *-|- *{_CURRENCY}")
_DIGITS = {
    # Groups of three, or India's 12,34,567; the first never starts with 0.
    mark: re.compile(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?P<gap>[{other}' ])(?:[0-9]{{2,3}}(?P=gap))*[0-9]{{3}})"
        rf"(?:[{mark}][0-9]*)?"
    )
    for mark, other in (".,", ",.")
}
_LOOKALIKES = str.maketrans("−–‒’", "---'", "\u200e\u200f\ufeff")
_PLAIN = re.compile(r"[-+0-9.eE\n]*")
THREE_DECIMALS = re.compile(r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}")  # or thousands, in German


class AmbiguousNumber(ModelError):
    """A number such as 1,250. ``readings`` gives its value for each decimal mark."""

    def __init__(self, text: str, readings: dict[str, float]) -> None:
        self.readings = readings
        first, second = (editable(value) for value in readings.values())
        super().__init__(f"“{text}” could mean {first} or {second}.")


def readings(text: str) -> dict[str, float]:
    """The value of a number for each decimal mark, "." or ",", under which it is one."""
    # Normalising unifies full-width digits and kinds of space, but would make 10² into 102.
    if any(map("²³¹⁰⁴⁵⁶⁷⁸⁹½¼¾⅓⅔".__contains__, text)):
        return {}
    text = unicodedata.normalize("NFKC", text).translate(_LOOKALIKES).strip().removeprefix("'")
    if _ACCOUNTING_ZERO.fullmatch(text):
        return {".": 0.0, ",": 0.0}
    if not (match := _DRESSED.fullmatch(text)):
        return {}
    around = match["before"] + match["after"]
    signs = sum(map(around.count, "-+("))
    divisor = float(match["divisor"] or 1)
    if signs > 1 or around.count("(") != around.count(")") or not divisor:
        return {}
    exponent = int((match["exponent"] or "e0")[1:]) - 2 * ("%" in around)
    exponent += POWERS_OF_TEN.get(match["scale"], 0)
    sign = "-" if signs and "+" not in around else ""
    found = {}
    for mark, pattern in _DIGITS.items():
        if digits := pattern.fullmatch(match["digits"]):
            bare = digits[0].replace(digits["gap"] or " ", "").replace(",", ".")
            found[mark] = float(f"{sign}{bare}e{exponent}") / divisor + 0.0
    if (
        len(set(found.values())) > 1
        and "," in match["digits"]
        and re.search("(?<!R)[$£¥₹]", match["before"])
    ):
        del found[","]  # $1,250: where these signs come first, commas mark thousands
    return {mark: value for mark, value in found.items() if math.isfinite(value)}


def typed(text: str, mark: str) -> float | None:
    """A typed number or sum such as 2*35, with the user's decimal mark; None if it has names."""
    if found := readings(text):
        if mark == "," and "." in text and len(set(found.values())) > 1:
            raise AmbiguousNumber(text, found)
        return found.get(mark, next(iter(found.values())))
    expression = expressions.parse(text.removeprefix("="))
    if expression.references:
        return None
    value = float(expressions.Calculator()(expression, []))
    if not math.isfinite(value):
        raise ModelError(f"“{text}” has no value.")
    return value if text.count("/") else float(f"{value:.15g}")


def number_or_formula(text: str, mark: str) -> float | str:
    """A typed number, or the formula's text if it names anything."""
    if not (text := text.strip()):
        raise ModelError("Type a number or a formula.")
    value = typed(text, mark)
    return text.removeprefix("=").strip() if value is None else value


def required(text: str, mark: str) -> float:
    """A typed number, where no formula may stand."""
    with suppress(expressions.FormulaError):
        if (value := typed(text, mark)) is not None:
            return value
    raise ModelError(f"“{text}” is not a number." if text else "Type a number.")


def in_formula(text: str, mark: str) -> str:
    """A field's text as a formula must have it: 1,400 loses its comma, and 250M stays as it is."""
    text = text.strip().removeprefix("=").strip()
    found = {} if TOKEN.fullmatch(text.removeprefix("-")) else readings(text)
    if not found or "/" in text:
        return text
    return f"{found.get(mark, next(iter(found.values()))):.15g}"


def plain_numbers(texts: Sequence[str]) -> Floats | None:
    """The quick way through a large block that holds nothing but 12 and 0.5."""
    if not _PLAIN.fullmatch("\n".join(texts)):
        return None
    try:
        numbers = np.array(texts, dtype=np.float64)
    except ValueError:
        return None
    return numbers if np.isfinite(numbers).all() else None


def pasted(texts: Sequence[str], mark: str | None, probabilities: bool) -> Floats:
    """A block's numbers, with NaN for "". Unless it is given, they settle the mark among them."""
    numbers = plain_numbers(texts)
    if numbers is not None and mark != ",":
        settled = any("." in text and not THREE_DECIMALS.fullmatch(text) for text in texts)
        if mark or probabilities or settled or not any("." in text for text in texts):
            return numbers
    found = {text: readings(text) for text in dict.fromkeys(texts) if text}
    misfits = {each: next((t for t in found if each not in found[t]), None) for each in ".,"}
    for text, values in found.items():
        if not values:
            raise ModelError(f"“{text[:40]}” is not a number.")
    marks = [each for each in mark or ".," if misfits[each] is None]
    if not marks:
        examples = " and ".join(f"“{text}”" for text in misfits.values() if text)
        raise ModelError(f"The numbers mix decimal points and decimal commas: {examples}.")
    unclear = next((text for text in found if len(set(found[text].values())) > 1), None)
    if len(marks) > 1 and unclear:
        if not probabilities:
            raise AmbiguousNumber(unclear, found[unclear])
        marks.sort(key=lambda each: abs(found[unclear][each]))  # no probability is in thousands
    return np.array([found[text][marks[0]] if text else math.nan for text in texts])


def editable(value: float | None, mark: str = ".") -> str:
    """A number in full, or the formula that it was typed as, to be edited and read back."""
    if formula := formula_of(value):
        return formula
    if value is None or math.isnan(value):
        return ""
    text = repr(float(value)).removesuffix(".0")
    if abs(value) == math.inf or len(text) < 12:
        return text.replace(".", mark)
    small = (f"{round(value * n)}/{n}" for n in range(3, 13) if round(value * n) / n == value)
    fraction = next(small, "") if 0 < value < 1 else ""
    return fraction or text.replace(".", mark)


def shown(value: float, mark: str, digits: int = 6) -> str:
    """A number rounded for reading."""
    is_share = 1e-4 <= value < 1  # as a screenful of probabilities is, which this writes quicker
    text = f"{value:.{digits}g}" if is_share else amount(value, digits=digits)
    return text if mark == "." else text.replace(",", "\u202f").replace(".", ",")
