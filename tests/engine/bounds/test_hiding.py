import math
from contextlib import suppress

import numpy as np
import pytest

import engine
from engine.bounds import conditioning, hiding, ordered_elimination, swellings
from engine.bounds.conditioning import Conditioning
from engine.bounds.frontier_order import TooWide
from engine.bounds.gap import OptimalityGap
from engine.bounds.hiding import GrowingOrders, hidden_bound
from engine.bounds.hiding_order import OrderSearch
from engine.bounds.relaxation import relax
from engine.bounds.screens import screened
from engine.bounds.weights import Weights
from engine.compiler.relevance import reduced
from engine.deadline import Deadline
from engine.lowering.numbering import number
from tests.support.bounds import algebra, cases, signalling_cases, value_of

pytestmark = pytest.mark.usefixtures("quiet_logarithms")


def finished(turns):
    try:
        while True:
            next(turns)
    except StopIteration as end:
        return end.value


def searched(network):
    network = screened(network, algebra(network))
    search = OrderSearch(network, Weights(network), algebra(network), whole=False)
    finished(search.weigh())
    return network, search


def bound_of(network, search, room=10**7):
    return finished(hidden_bound(network, search, algebra(network), room))


def test_every_order_gives_a_bound(monkeypatch):
    tried = events = screens = 0
    for case in [*cases()[::7], *signalling_cases()]:
        with suppress(TooWide):
            network, search = searched(case.network)
            screens += len(network.names) > len(case.network.names)
            for _ in range(3):
                search.best = search._anneal(search._traits[:, 0].copy(), 100, 0.0, 1e3)
                place = search.best.variables.index
                events += any(place(own) < place(sender) for sender, own in search.private.items())
                bound = bound_of(network, search)
                assert bound >= case.optimum - 1e-12, case.seed
                tried += 1
            with monkeypatch.context() as tiny:  # slices change nothing
                tiny.setattr(ordered_elimination, "BLOCK", 1)
                tiny.setattr(swellings, "_SLICE", 2)
                tiny.setattr(swellings, "_MOST_LANES", 2)
                tiny.setattr(swellings, "_TERMS_AT_ONCE", 100)
                assert bound_of(network, search) == pytest.approx(bound), case.seed
    assert tried > 150 and events > 30 and screens > 5


def test_a_signal_is_bounded_by_what_it_can_carry():
    exact = 0
    for case in signalling_cases():
        if not case.network.tilt:  # the guesses do not then affect each other
            network, search = searched(case.network)
            finished(search.improve(1e4, 1e4, 4))
            exact += bound_of(network, search) == pytest.approx(case.optimum)
    assert exact >= 5


@pytest.mark.parametrize("policies", [2**10, 1])  # with 1, senders are left to branch and bound
def test_conditioning_finds_the_optimum(monkeypatch, policies):
    monkeypatch.setattr(conditioning, "_MOST_POLICIES", policies)
    monkeypatch.setattr(conditioning, "_HOPELESS", math.inf)
    monkeypatch.setattr(conditioning, "_ROUNDS", 2)
    monkeypatch.setattr(conditioning, "_PATIENCE", 1)
    proved = 0
    for case in [*cases()[151::19], *signalling_cases()]:
        gap = OptimalityGap(case.network)
        with suppress(TooWide):
            for _ in Conditioning(case.network, gap, lambda: None, 10**6).turns():
                assert gap.upper_bound >= case.optimum - 1e-9, case.seed
            assert gap.closed, case.seed
            assert gap.value == pytest.approx(case.optimum), case.seed
            assert value_of(case, gap.strategy) == pytest.approx(case.optimum), case.seed
            proved += 1
    assert proved > 30


@pytest.mark.parametrize("seed", range(4))
def test_a_short_search_ends_on_a_good_order_within_its_limits(seed):
    _, search = searched(reduced(number(engine.sensor_network(3, 3, seed=1))))
    search._random, greedy = np.random.default_rng(seed), search.best
    finished(search.improve(2**22, 2**25, 16))
    assert search.best.work <= 2**22 and search.best.harm < greedy.harm / 10


def test_an_order_that_does_not_fit_is_followed_by_one_with_smaller_tables(monkeypatch):
    largest = []

    def refusing_the_first(network, search, *rest):
        largest.append(search.best.largest)
        if len(largest) == 1:
            raise TooWide
        return hidden_bound(network, search, *rest)

    monkeypatch.setattr(hiding, "hidden_bound", refusing_the_first)
    network = reduced(number(engine.sensor_network(2, 3, seed=1)))
    orders = GrowingOrders(network, OptimalityGap(network), Deadline(1e6), lambda: None)
    for _ in orders.turns(math.inf, 10**7):
        if orders.bound < math.inf:
            break
    assert orders.bound < math.inf and largest[-1] <= largest[0] / 2


def test_a_sensor_networks_gap_is_less_than_half_that_of_relaxed_elimination():
    diagram = engine.sensor_network(2, 3, seed=1)
    value = math.log(engine.solve(diagram, method="proximal-harmonic", max_sweeps=30).value)
    plain = reduced(number(diagram))
    network, search = searched(plain)
    finished(search.improve(2**20, 2**20, 20))
    relaxed = relax(plain, algebra(plain), lambda: 2**16, 10**7).bound
    assert 0 < bound_of(network, search) - value < (relaxed - value) / 2
    with pytest.raises(TooWide):
        bound_of(network, search, room=1000)


def test_a_long_product_does_not_underflow():
    coins = [engine.chance(f"Coin {i}", ["a", "b"], [1e-100, 1]) for i in range(8)]
    prizes = [engine.utility(f"Prize {i}", [1, 0], [f"Coin {i}"]) for i in range(8)]
    call = engine.decision("Call", ["a", "b"]), engine.utility("Stake", [1, 2], ["Call"])
    network = reduced(number(engine.Diagram.of(*coins, *prizes, *call, combination="product")))
    assert bound_of(*searched(network)) == pytest.approx(math.log(2) - 800 * math.log(10))
