import math

import engine
from engine.bounds import growing_relaxations
from engine.bounds.gap import OptimalityGap
from engine.bounds.growing_relaxations import GrowingRelaxations
from engine.lowering.numbering import number


class Overdue:
    expired, seconds = True, 0.001

    def __init__(self, time_limit):
        pass


def test_a_relaxation_that_retreated_is_not_worth_repeating(monkeypatch, quiet_logarithms):
    network = number(engine.sensor_network(3, 3, seed=1))
    relaxations = GrowingRelaxations(network, OptimalityGap(network), lambda: None)
    assert relaxations.run_next(math.inf, 10**7)
    first = relaxations.bound
    monkeypatch.setattr(growing_relaxations, "Deadline", Overdue)
    assert not relaxations.run_next(1e6, 10**7)
    assert relaxations.bound == first
