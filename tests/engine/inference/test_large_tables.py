"""What is done for large tables, done here for every table."""

from unittest.mock import Mock

import numpy as np
import pytest

import engine
from benchmarks import families
from engine.compiler import junction
from engine.inference import driver, large_tables
from tests.engine.solvers.test_against_enumeration import check_promises
from tests.support import oracle


def treat_all_as_large(monkeypatch):
    engine.warm_up()
    monkeypatch.setattr(driver, "_WORTH_A_CALL", 0)
    monkeypatch.setattr(large_tables, "LARGE", 2)
    monkeypatch.setattr(large_tables, "TIMES_LARGER", 0)
    monkeypatch.setattr(junction, "_LARGE", 2)
    monkeypatch.setattr(junction, "_SMALL_BESIDE", 1)
    monkeypatch.setattr(large_tables, "contract", kernel := Mock(wraps=large_tables.contract))
    return kernel


def test_against_enumeration(monkeypatch):
    kernel = treat_all_as_large(monkeypatch)
    for seed in range(120):
        diagram = oracle.random_diagram(seed, combination="sum", risk_tolerance=None)
        check_promises(diagram, oracle.optimum(diagram), engine.solve(diagram, method="spu"))
    assert kernel.call_count > 100


@pytest.mark.parametrize(
    "diagram",
    [families.process(3, width=2, states=5), families.many_parents(7), families.stock(3, 12)],
)
def test_the_answer_is_that_of_the_usual_kernel(diagram, monkeypatch):
    usual, kernel = engine.solve(diagram), treat_all_as_large(monkeypatch)
    found = engine.solve(diagram)
    assert kernel.called and found.value == pytest.approx(usual.value, 1e-12)
    for name, marginal in usual.marginals.items():
        assert found.marginals[name] == pytest.approx(marginal)


def test_faint_evidence_is_not_lost_to_underflow(monkeypatch):
    treat_all_as_large(monkeypatch)
    rare = np.array([[1 - 1e-250, 1e-250], [1, 0]])
    diagram = engine.Diagram.of(
        engine.chance("A", ["a", "b"], [1e-100, 1]),
        engine.chance("B", ["a", "b"], rare, ["A"]),
        engine.chance("C", ["a", "b"], np.eye(2), ["B"], finding="b"),
    )
    assert engine.solve(diagram).marginals["A"] == pytest.approx([1, 0])
