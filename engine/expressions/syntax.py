"""From a formula's text to its tree.

Each token is swapped for a word that Python's parser knows, so that it settles the precedence.
Nothing is ever run as Python.
"""

import ast
import difflib
import math
import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import accumulate, pairwise
from typing import NamedTuple

from engine.expressions.distributions import DISTRIBUTIONS
from engine.expressions.functions import FUNCTIONS, TRUNCATED
from engine.expressions.periods import COUNTS
from engine.expressions.tokens import (
    NO_COMMAS,
    REMAINDER,
    REMAINDER_ALONE,
    TOKEN,
    FormulaError,
    Reference,
    Span,
    Token,
    functions,
    number_in,
    reference_in,
)
from engine.limits import MAX_FORMULA_LENGTH


class Constant(NamedTuple):
    place: int  # among the formula's numbers


class Draw(NamedTuple):
    """The normal score that decides how one distribution turns out: its last argument."""

    number: int  # among the formula's distributions


class Call(NamedTuple):
    function: str  # a key of OPERATORS or FUNCTIONS
    arguments: "tuple[Term, ...]"


Term = Constant | Reference | Draw | Call


@dataclass(frozen=True, slots=True)
class Expression:
    tree: Term
    references: tuple[Reference, ...]
    constants: tuple[float, ...]
    operations: int
    draws: int = 0

    @property
    def form(self) -> object:
        """Equal for formulas that differ only in their numbers and names."""

        def of(term: Term) -> object:
            if isinstance(term, Call):
                return term.function, *map(of, term.arguments)
            return self.references.index(term) if isinstance(term, Reference) else repr(term)

        return of(self.tree)

    @property
    def is_product(self) -> bool:
        """Whether it can follow a minus sign without brackets."""
        tree = self.tree
        return not isinstance(tree, Call) or tree.function in ("*", "/", "^", *FUNCTIONS)


_SPELLINGS = {"^": "**", "=": "==", "<>": "!=", ";": ",", "−": "-", "–": "-", "×": "*", "÷": "/"}
_SPELLINGS |= {"≤": "<=", "≥": ">=", "≠": "!="}
_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^",
    ast.USub: "negate", ast.Not: "not", ast.And: "and", ast.Or: "or",
    ast.Eq: "=", ast.NotEq: "<>", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
}  # fmt: skip
_NO_END = Call("largest", ())
_MAX_DEPTH = 150  # well inside Python's recursion limit
_INCOMPLETE = (
    "The formula is incomplete, or lacks an operator such as *. "
    "Put a name with spaces in square brackets: [oil price]."
)


@lru_cache(maxsize=2**14)
def parse(text: str) -> Expression:
    if len(text) > MAX_FORMULA_LENGTH:
        raise FormulaError(
            f"A formula may have at most {MAX_FORMULA_LENGTH:,} characters.",
            (MAX_FORMULA_LENGTH, len(text)),
        )
    if text == REMAINDER:
        return Expression(Call(REMAINDER, ()), (), (), 1)
    return _Parser(text).expression()


def has_distribution(text: str) -> bool:
    return not functions(text).isdisjoint(DISTRIBUTIONS)


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens = list(TOKEN.finditer(text))
        self._words = [_word(token) for token in self._tokens]
        self._starts = [0, *accumulate(len(word) + 1 for word in self._words)][:-1]
        numbers = [token for token in self._tokens if token["number"]]
        self._places = {token.start(): place for place, token in enumerate(numbers)}
        self._constants = tuple(map(number_in, numbers))
        self._references: dict[Reference, None] = {}
        self._draws = 0

    def expression(self) -> Expression:
        self._check_brackets()
        try:
            tree = self._term(ast.parse(" ".join(self._words), mode="eval").body, 0)
        except SyntaxError as error:
            at = self._tokens[self._index((error.offset or 0) - 1)] if self._tokens else None
            raise FormulaError(_INCOMPLETE, at and at.span()) from None
        except (RecursionError, MemoryError):
            raise FormulaError(_INCOMPLETE) from None
        operations = len(self._words) // 2 + 1
        return Expression(tree, tuple(self._references), self._constants, operations, self._draws)

    def _index(self, column: int) -> int:
        """Of the token at a column of the words; the last if there is no such column."""
        return bisect_right(self._starts, column) - 1

    def _span(self, node: ast.expr) -> Span:
        last = self._index((node.end_col_offset or 0) - 1)
        return self._tokens[self._index(node.col_offset)].start(), self._tokens[last].end()

    def _check_brackets(self) -> None:
        unmatched: list[Token] = []
        for token in self._tokens:
            if token[0] == ")" and unmatched and unmatched[-1][0] == "(":
                unmatched.pop()
            elif token[0] in ("(", ")"):
                unmatched.append(token)
        if unmatched:
            raise FormulaError("The formula's brackets do not match.", unmatched[-1].span())

    def _term(self, node: ast.expr, depth: int) -> Term:
        def call(operator: ast.AST, *operands: ast.expr) -> Term:
            terms = [self._term(operand, depth + max(1, len(operands) - 1)) for operand in operands]
            name = _OPERATORS[type(operator)]
            if len(terms) == 1:
                return Call(name, (terms[0],))
            return reduce(lambda left, right: Call(name, (left, right)), terms)

        if depth > _MAX_DEPTH:
            raise FormulaError(f"A formula may chain at most {_MAX_DEPTH} operations.")
        match node:
            case ast.Name(id="number"):
                return Constant(self._places[self._span(node)[0]])
            case ast.Name(id="name"):
                return self._noted(self._reference(node))
            case ast.Name(id="test" | "untest" as word):
                test = self._noted(self._reference(node))
                return test if word == "test" else Call("not", (test,))
            case ast.UnaryOp(op=ast.UAdd()):
                return self._term(node.operand, depth + 1)
            case ast.UnaryOp():
                return call(node.op, node.operand)
            case ast.BinOp():
                return call(node.op, node.left, node.right)
            case ast.BoolOp():
                return call(node.op, *node.values)
            case ast.Compare(
                left=ast.Name(id="name"),
                ops=[ast.Eq() | ast.NotEq()],
                comparators=[ast.Name(id="name")],
            ):
                first, second = map(self._reference, (node.left, *node.comparators))
                pair = (
                    first._replace(compared_with=second.name),
                    second._replace(compared_with=first.name),
                )
                return Call(_OPERATORS[type(node.ops[0])], tuple(map(self._noted, pair)))
            case ast.Compare(ops=[operator], comparators=[right]):
                return call(operator, node.left, right)
            case ast.Compare():
                raise FormulaError(
                    "Join comparisons with “and”: 0 < x and x < 1.", self._span(node)
                )
            case ast.Call(func=ast.Name(id="function"), keywords=[]):
                return self._call(node, depth)
            case ast.Tuple(elts=[_, *_]):
                raise FormulaError(NO_COMMAS, self._span(node))
        raise FormulaError(_INCOMPLETE, self._span(node))

    def _reference(self, node: ast.expr) -> Reference:
        return reference_in(self._tokens[self._index(node.col_offset)])

    def _noted(self, reference: Reference) -> Reference:
        self._references[reference] = None
        return reference

    def _call(self, node: ast.Call, depth: int) -> Call:
        name = self._tokens[self._index(node.col_offset)][0].lower()
        function, arguments = FUNCTIONS[name], node.args
        usage = f"{name}({function.arguments})"
        self._check_commas(node, function.fewest, function.most)
        if not function.fewest <= len(arguments) <= function.most:
            fewest, most = function.fewest, function.most
            count = {fewest: f"{fewest}", math.inf: f"{fewest} or more"}.get(
                most, f"{fewest} {'or' if most == fewest + 1 else 'to'} {most}"
            )
            message = f"“{name}” takes {count} value{'s' * (most != 1)}: {usage}."
            raise FormulaError(message, self._span(node))
        series: list[Term] = []
        if function.arguments.startswith("series"):
            first, *arguments = arguments
            if not (isinstance(first, ast.Name) and first.id == "name"):
                raise FormulaError(f"Name a series first: {usage}.", self._span(first))
            series.append(self._noted(self._reference(first)._replace(is_series=True)))
        terms = (*series, *(self._term(each, depth + 1) for each in arguments))
        if name == "truncate":
            return self._truncated(node, *terms)
        if name in DISTRIBUTIONS:
            terms, self._draws = (*terms, Draw(self._draws)), self._draws + 1
        return Call(name, terms)

    def _truncated(self, node: ast.Call, whole: Term, low: Term, high: Term = _NO_END) -> Call:
        if not (isinstance(whole, Call) and whole.function in DISTRIBUTIONS):
            message = "Put a distribution first, as in truncate(normal(10, 4), 0)."
            raise FormulaError(message, self._span(node.args[0]))
        return Call(TRUNCATED + whole.function, (low, high, *whole.arguments))

    def _check_commas(self, node: ast.Call, fewest: int, most: float) -> None:
        """Refuse min(5000, 1,200), where a comma could as well lie inside a number."""
        gaps = []
        for before, after in pairwise(node.args):
            left = self._tokens[self._index((before.end_col_offset or 0) - 1)]
            right = self._tokens[self._index(after.col_offset)]
            gaps.append((left, left.string[left.end() : right.start()], right))
        semicolons = any(";" in gap for _, gap, _ in gaps)
        spaced = semicolons or any(re.search(r",\s", gap) for _, gap, _ in gaps)
        inside = [
            (left.start(), right.end())
            for left, gap, right in gaps
            if gap == "," and left[0][-1].isdigit() and right[0][0].isdigit() and left["number"]
            if spaced or re.fullmatch(r"\W?[1-9]\d{0,2},\d{3}(\.\d*)?\D*", f"{left[0]},{right[0]}")
        ]
        # Nobody asks for min(1200), and npv(rate,100,200) without spaces has two flows.
        least = fewest if most < math.inf else max(fewest + (not spaced), 2)
        if inside and (semicolons or len(node.args) - len(inside) >= least):
            start, end = inside[0]
            raise FormulaError(
                f"“{self._tokens[0].string[start:end]}” could be one number or two. {NO_COMMAS} "
                "Between two values, put a space after the comma.",
                inside[0],
            )


def _word(token: Token) -> str:
    if token["number"]:
        return "number"
    if token["test"]:
        return "test" if token["test"].strip() in ("=", "==") else "untest"
    if token["name"]:
        return "name"
    if token["function"]:
        if token[0].lower() in ("previous", *COUNTS):
            message = (
                "Name just a node here: previous(State), previous(State, 2), periods_in(State) or "
                "periods_in(previous(State))."
            )
            raise FormulaError(message, token.span())
        if token[0].lower() not in FUNCTIONS:
            close = difflib.get_close_matches(token[0].lower(), FUNCTIONS, n=1)
            advice = f"Did you mean {close[0]}?" if close else "The manual lists them, in Formulas."
            message = f"There is no function “{token[0]}”. {advice}"
            raise FormulaError(message, token.span())
        return "function"
    if token["keyword"] or token["symbol"]:
        return _SPELLINGS.get(token[0], token[0].lower())
    if token[0] == REMAINDER:
        raise FormulaError(REMAINDER_ALONE, token.span())
    if token[0] in "\"'“":
        message = 'Quotes belong in a test of a state, such as Drill = "yes".'
        raise FormulaError(message, token.span())
    raise FormulaError(f"A formula cannot contain “{token[0]}” here.", token.span())
