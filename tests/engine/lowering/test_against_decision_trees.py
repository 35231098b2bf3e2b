import pytest

import engine
from engine.formats import native
from tests.support.decision_trees import Problem
from tests.support.effort import scaled


def check(problem):
    """The solution, once it is known to be right."""
    diagram, solution = problem.diagram, engine.solve(problem.diagram)
    cases = problem.following(solution)
    assert solution.guarantee == "optimal"
    assert solution.value == pytest.approx(problem.value(cases), abs=1e-9)
    if (optimum := problem.optimum()) is not None:
        assert solution.value == pytest.approx(optimum, abs=1e-9)
    mass = sum(weight for _, weight, _ in cases)
    for name, belief in solution.marginals.items():
        chances = [
            sum(w for world, w, _ in cases if world[name] == o) for o in diagram[name].outcomes
        ]
        assert belief * mass == pytest.approx(chances, abs=1e-9), name
    again = engine.evaluate(diagram, solution.policies)
    assert again.value == pytest.approx(solution.value, abs=1e-9)
    assert native.loads(native.dumps(diagram)) == diagram
    return solution


def solvable(seeds, **settings):
    """Evidence below a decision is the only problem that these may have."""
    for seed in seeds:
        problem = Problem(seed, **settings)
        blocking = [p.message for p in engine.problems(problem.diagram) if p.blocks_solving]
        assert all("has evidence" in message for message in blocking), seed
        if not blocking:
            yield seed, problem


@pytest.mark.parametrize("recall", ["perfect", "limited"])
def test_conditions(recall):
    for seed, problem in solvable(range(scaled(120)), recall=recall):
        print(seed)
        check(problem)


@pytest.mark.parametrize("batch", range(scaled(3)))
def test_free_order(batch):
    planned = 0
    for seed, problem in solvable(range(40 * batch, 40 * batch + 40), free_order=True, size=(6, 7)):
        print(seed)
        planned += check(problem).plan is not None
    assert planned >= 5
