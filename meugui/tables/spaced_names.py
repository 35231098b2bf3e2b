"""Names of several words, typed without the square brackets that formulas need. Free of Qt."""

import re

from engine import Diagram, expressions
from engine.expressions import FormulaError
from engine.limits import MAX_FORMULA_LENGTH

_ENCLOSED = r"""\[(?:[^\]]|\]\])*\]|"[^"]*"|“[^”]*”|'[^']*'"""


def with_brackets(diagram: Diagram, text: str) -> str:
    """``Peak sales * 2`` becomes ``[Peak sales] * 2``. A readable formula stays as it is."""
    if len(text) > MAX_FORMULA_LENGTH or " " not in text or _is_readable(text):
        return text
    known = (*(node.name for node in diagram), *diagram.assumptions)
    # A name such as "a - b" is also a formula, so it is left as typed.
    names = [name for name in known if " " in name and name in text and not _is_readable(name)]
    names.sort(key=len, reverse=True)
    if not names:
        return text
    bare = rf"{_ENCLOSED}|(?<!\w)({'|'.join(map(re.escape, names))})(?!\w)"
    spelt = re.sub(
        bare, lambda found: expressions.written(found[1]) if found[1] else found[0], text
    )
    return spelt if _is_readable(spelt) else text


def _is_readable(text: str) -> bool:
    try:
        expressions.parse(text.strip().removeprefix("="))
    except FormulaError:
        return False
    return True
