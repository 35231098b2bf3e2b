"""The units of an input, where its place in the model says what they are; else ""."""

import re

from engine.model.calculated import formula_of
from engine.model.diagram import Diagram
from engine.model.node import Kind, Node
from engine.model.total import has_trade_off, units_of, usual_pair
from engine.units import is_money

_IN_MONEY = re.compile(r"\s*\w+\(\s*-?([$€£¥₹])[\d.][^()*/]*\)\s*")  # as in normal($5M, $1M)


def of_weight(diagram: Diagram, criterion: str) -> str:
    if not has_trade_off(diagram):
        return ""
    cost, effect = usual_pair(diagram)
    is_price = effect.name == criterion and cost.weight == 1 and is_money(cost.units)
    return cost.units if is_price else ""


def of_cells(diagram: Diagram, node: Node) -> str:
    adds = node.kind is Kind.UTILITY and diagram.combination == "sum" and node.weight == 1
    return units_of(diagram, node.name) if adds and diagram.counts_in_total(node.name) else ""


def of_quantity(node: Node) -> str:
    found = _IN_MONEY.fullmatch(node.formula) if node.is_quantity else None
    return found[1] if found else ""


def of_parameter(diagram: Diagram, name: str) -> str:
    """Those of the cells and the prices that it alone fills, if they agree."""
    if (key := ("units", name)) not in diagram.memo:
        found = {
            of_cells(diagram, node)
            for node in diagram
            if node.cell_formulas is not None
            and any((node.cell_formulas == each).any() for each in (name, f"-{name}"))
        }
        prices = (each.name for each in diagram.criteria if formula_of(each.weight) == name)
        found.update(of_weight(diagram, each) for each in prices)
        diagram.memo[key] = found.pop() if len(found) == 1 else ""
    return str(diagram.memo[key])
