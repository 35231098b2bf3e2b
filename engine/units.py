"""What a model's units say: a currency, a scale, and where each goes round a number."""

import re
from dataclasses import dataclass
from functools import lru_cache

_FACTORS = {
    1e3: r"k|['’]?000s?|thousands?",
    1e6: r"mm|mn|m|millions?",
    1e9: r"bn|b|billions?",
    1e12: r"tn|trillions?",
}
_SCALE = "|".join(_FACTORS.values())
_SIGNS = {"dollar": "$", "euro": "€", "yen": "¥", "us dollar": "US$"}
_CODES = "usd|eur|gbp|jpy|chf|cad|aud|nzd|cny|inr|sek|nok|dkk"
# "Pounds" may be a weight, so it is not here.
_CURRENCY = re.compile(
    rf"(?:in )?(?:(?P<before>{_SCALE})(?: of)? ?)?"
    rf"(?:(?P<sign>(?:us|a|c|nz|hk|r)? ?[$€£¥₹])|(?P<code>{_CODES})|(?P<word>{'|'.join(_SIGNS)})s?)"
    rf"(?(before)|(?: ?(?P<after>{_SCALE}))?)(?P<rate> ?/.+| (?:per|a|an) .+)?",
    re.IGNORECASE,
)
_HAS_SCALE = re.compile(r"thousand|[mb]illion|trillion|000|^[kmb]n?$|%", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Units:
    before: str = ""
    after: str = ""  # with its space, if it takes one
    factor: float = 1  # whole units of the currency in one of the model's
    is_money: bool = False  # or a rate of it
    is_rate: bool = False
    abbreviates: bool = True  # false where "2M" would meet a scale in words, as "million tonnes"

    def around(self, figure: str, negative: bool = False) -> str:
        return f"{'−' if negative else ''}{self.before}{figure}{self.after}"


@lru_cache(maxsize=256)
def parsed(units: str) -> Units:
    """Of "$M", "£k", "€ million", "USD/QALY", "%" or "life years"."""
    units = units.strip()
    if (found := _CURRENCY.fullmatch(units)) is None:
        space = " " * (units[:1] not in ("", "%"))
        return Units(after=space + units, abbreviates=not _HAS_SCALE.search(units))
    scale, rate = (found["before"] or found["after"] or "").lower(), found["rate"] or ""
    factor = next((size for size, names in _FACTORS.items() if re.fullmatch(names, scale)), 1)
    sign = (found["sign"] or "").replace(" ", "").upper()
    sign = sign or _SIGNS.get((found["word"] or "").casefold(), "")
    code = f" {found['code'].upper()}" if found["code"] else ""
    return Units(sign, code + rate, factor, True, bool(rate))


def is_money(units: str) -> bool:
    """Only a model's units can tell: its nodes' names say nothing sure. "$/QALY" is a rate."""
    own = parsed(units)
    return own.is_money and not own.is_rate


def sign_of(units: str) -> str:
    """The units if they go with each number, as "$M" does, and "" if they belong in a heading."""
    own = parsed(units)
    return units if (own.before and not own.after) or own.factor != 1 or own.after == "%" else ""
