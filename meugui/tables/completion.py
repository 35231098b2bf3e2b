"""What could finish the word being typed in a formula. Free of Qt."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from engine import Diagram, Node
from engine.expressions import FUNCTIONS, written
from engine.expressions.periods import COUNTS, bracketed, past
from engine.expressions.tokens import KEYWORDS, TOKEN, reference_in
from engine.model.calculated import Assumptions
from engine.model.node import NOT_APPLICABLE
from engine.model.node_types import NodeType
from engine.model.time import CLOCK_WORDS
from engine.wording import counted, listed
from meugui.tables import numbers

_MOST = 200
_LONGEST_NAME = 80  # of those that are completed without an opening bracket
_TESTS = ("=", "==", "<>", "!=", "≠")
_LOOKING_BACK = {  # these read like functions, but take a node's name
    "previous": ("node, periods", "the node as it was a period ago, or as many as are given"),
    "periods_in": ("node", "the periods spent in its present state, 1 in that of arrival"),
    "time_in": ("node", "the time spent in its present state"),
}


class Word(NamedTuple):
    name: str
    spelt: str  # as it goes into the formula
    detail: str = ""
    icon: str = ""
    title: str = ""  # by which it is found too


def clock_words(diagram: Diagram, node: Node | None = None) -> list[Word]:
    """What time adds to the formulas of this node, or else to the periods' weights."""
    if node and not node.repeats:
        return []
    words = [
        Word(name, name, meaning, "repeat")
        for name, meaning in CLOCK_WORDS.items()
        if name not in diagram and name not in diagram.assumptions
    ]
    for each in (each for each in diagram if node and each.repeats and each.states):
        for count in COUNTS:
            name = f"{count}({bracketed(each.name)})"
            words.append(Word(name, name, _LOOKING_BACK[count][1], "repeat"))
    return words


@dataclass(frozen=True)
class Vocabulary:
    """What a formula may name, besides the functions."""

    assumptions: Assumptions
    nodes: Sequence[Node] = ()
    mark: str = "."
    words: Sequence[Word] = ()  # others, such as those of time

    def complete(self, before: str, asked: bool = False) -> tuple[int, list[Word]]:
        """How many characters before the cursor are a word's start, and the words that fit.

        Unless ``asked``, nothing is offered between words, or for a name that is whole.
        """
        tokens = list(TOKEN.finditer(before))
        for place, token in enumerate(tokens):  # one that was closed is part of a longer token
            begun = before[token.end() :]
            if token[0] == "[":
                return len(begun) + 1, _fitting(begun, self._names())
            if token[0] in ('"', "'", "“"):
                subject, test = ([None, None, *tokens[:place]])[-2:]
                if not (subject and subject["name"] and test and test[0] in _TESTS):
                    return 0, []
                return len(begun) + 1, _fitting(begun, self._states(reference_in(subject).name))
        if words := re.search(r"(?:[^\W\d]\w* +)+\w+$", before[-_LONGEST_NAME:]):
            for word in re.finditer(r"\w+ ", words[0]):  # as in "2 * Peak sa"
                begun = words[0][word.start() :]
                if fitting := _fitting(begun, self._names()):
                    return len(begun), fitting
        last = tokens[-1] if tokens and tokens[-1].end() == len(before) else None
        begun = last[0] if last and last[0].isidentifier() else ""
        call = [token[0].lower() for token in tokens[: len(tokens) - bool(begun)][-2:]]
        if self.words and call[1:] == ["("] and call[0] in _LOOKING_BACK:
            return len(begun), _fitting(begun, self._subjects(call[0] in COUNTS))
        names = {node.name for node in self.nodes} | {word.name for word in self.words}
        whole = begun in self.assumptions or begun in names
        if not asked and (not begun or whole or begun.lower() in KEYWORDS):
            return 0, []
        return len(begun), _fitting(begun, self._names(), _functions())

    def _names(self) -> Iterator[Word]:
        for node in self.nodes:
            kind = NodeType.of(node).value
            detail = (
                node.title if node.label != node.name else listed(node.states or [kind], "or", 4)
            )
            yield Word(node.name, written(node.name), detail, kind, node.title)
        for name, value in self.assumptions.items():
            if isinstance(value, float | int):
                yield Word(name, written(name), f"= {numbers.shown(value, self.mark)}", "numbers")
            else:
                detail = f"series of {counted(len(value.keys), 'row')}"
                yield Word(name, written(name), detail, "table")
        yield from self.words

    def _subjects(self, with_states: bool) -> Iterator[Word]:
        for node in self.nodes:
            if (earlier := past(node.name)) and (node.states or not with_states):
                yield Word(earlier.source, bracketed(earlier.source), "", NodeType.of(node).value)

    def _states(self, name: str) -> Iterator[Word]:
        for node in (each for each in self.nodes if each.name == name):
            for state in node.outcomes:
                detail = "it does not happen" if node.when and state == NOT_APPLICABLE else ""
                yield Word(state, '"' + state.replace('"', '""') + '"', detail)


def open_call(before: str) -> tuple[str, int] | None:
    """The innermost function whose brackets are still open, and which value is being typed."""
    calls: list[tuple[str, int]] = []
    previous = ""
    for token in TOKEN.finditer(before):
        if token[0] == "(":
            calls.append((previous, 0))
        elif token[0] == ")":
            del calls[-1:]
        elif token[0] in (",", ";") and calls:
            calls[-1] = calls[-1][0], calls[-1][1] + 1
        previous = token[0].lower()
    return next(
        (call for call in reversed(calls) if call[0] in FUNCTIONS or call[0] in _LOOKING_BACK), None
    )


def usage(function: str, place: int) -> str:
    """As in "if(test, ‹then›, else): one of two values, by a test"."""
    known = FUNCTIONS.get(function)
    listing, meaning = (known.arguments, known.meaning) if known else _LOOKING_BACK[function]
    arguments = listing.split(", ")
    if arguments[-1] == "…":
        place = min(place, len(arguments) - 2)
    marked = [f"‹{each}›" if each and i == place else each for i, each in enumerate(arguments)]
    return f"{function}({', '.join(marked)}): {meaning}"


def _functions() -> Iterator[Word]:
    for name, function in sorted(FUNCTIONS.items()):
        spelt = f"{name}(" if function.arguments else f"{name}()"
        yield Word(f"{name}({function.arguments})", spelt, function.meaning)


def _fitting(begun: str, *kinds: Iterator[Word]) -> list[Word]:
    """Those that start so, then those with a later word that does, in their name or title."""
    inside = re.compile(rf"(?<![^\W_]){re.escape(begun)}", re.IGNORECASE)
    first, later = [], []
    for word in (word for kind in kinds for word in kind):
        if inside.match(word.name):
            first.append(word)
        elif len(begun) > 1 and inside.search(f"{word.spelt} {word.title}"):
            later.append(word)
    return [*first, *later][:_MOST]
