import pytest

import engine
from engine.expressions import sums
from engine.formats import native
from engine.lowering import calculations, lower
from tests.support.authored import Model
from tests.support.effort import scaled


def check(seeds):
    enumerated = 0
    for seed in seeds:
        model = Model(seed)
        diagram = model.diagram
        solution = engine.solve(diagram)
        cases = model.following(solution.policies)
        mass = sum(weight for _, weight, _ in cases)
        assert solution.guarantee == "optimal", seed
        assert solution.value == pytest.approx(model.objective(cases), rel=1e-11, abs=1e-9), seed
        assert engine.evaluate(diagram, solution.policies).value == pytest.approx(solution.value)
        if (optimum := model.optimum()) is not None:
            assert solution.value == pytest.approx(optimum, rel=1e-11, abs=1e-9), seed
            enumerated += 1
        assert set(solution.marginals) == {node.name for node in diagram if node.states}
        for name, belief in solution.marginals.items():
            first = sum(weight for world, weight, _ in cases if world[name] == 0) / mass
            assert belief[0] == pytest.approx(first, rel=1e-11, abs=1e-9), seed
        means = {**solution.utilities, **engine.quantity_means(diagram, solution).values}
        assert set(means) == {node.name for node in diagram if not node.states}
        for name, mean in means.items():
            expected = sum(weight * world[name] for world, weight, _ in cases) / mass
            assert mean == pytest.approx(expected, rel=1e-11, abs=1e-9), seed
    assert enumerated > len(seeds) / 3


def test_a_lowered_model_has_the_answer_of_the_authored_one():
    check(range(scaled(180)))


def test_and_so_has_one_whose_formulas_were_taken_apart(monkeypatch):
    monkeypatch.setattr(calculations, "_SMALL", 1)
    monkeypatch.setattr(sums, "_WORTH_SHRINKING", 1)
    monkeypatch.setattr("engine.lowering.quantities._LEAST_SHRINKING", 1)
    seeds = range(200, 260)
    assert sum("(part" in " ".join(lower(Model(seed).diagram).origins) for seed in seeds) > 5
    check(seeds)


def test_every_construct_survives_the_file():
    for seed in range(40):
        diagram = engine.recalculate(Model(seed).diagram)
        assert native.loads(native.dumps(diagram)) == diagram
