import pytest
from PySide6.QtWidgets import QWidget

from engine import Diagram, utility
from engine.model import criterion_edits
from meugui.document.document import Document
from meugui.inspector.criterion_model import COLUMNS, CriterionModel


@pytest.mark.parametrize(
    ("typed", "weight", "price"), [("20k", 20_000, 20_000), ("2 * wtp", 100_000, 50_000)]
)
def test_only_a_number_typed_over_the_price_becomes_its_value(typed, weight, price):
    document, owner = Document(), QWidget()
    document.edit("", lambda _: criterion_edits.add_cost_and_effect(Diagram.of(utility("Life", 1))))
    model = CriterionModel(document, owner)
    model.refresh()
    assert model.setData(model.index(1, list(COLUMNS).index("weight")), typed)
    assert document.diagram.criteria[1].weight == weight
    assert document.diagram.parameter("wtp").value == price
