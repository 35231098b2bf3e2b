"""Continuous problems whose optimum is known, in closed form or by SciPy's quadrature."""

import math
from functools import cache

import numpy as np
from scipy import integrate, optimize, stats

from engine import Diagram, chance, decision, quantity, solve, utility
from engine.expressions import names
from engine.model.time import Time

PHI, phi = stats.norm.cdf, stats.norm.pdf
YES_NO = ["yes", "no"]


def gain(mean, deviation):
    """E max(0, X) for a normal X."""
    return deviation * phi(mean / deviation) + mean * PHI(mean / deviation)


def expect(function, low=-12, high=12, points=None):
    """Over a standard normal."""
    return integrate.quad(lambda z: function(z) * phi(z), low, high, points=points, limit=400)[0]


def q(name, formula, **details):
    return quantity(name, formula, **details)


def model(*nodes, **settings):
    """Utilities are given as (name, formula), and get the parents that they name."""
    made = [
        utility(each[0], parents=names(each[1]), formula=each[1]) if type(each) is tuple else each
        for each in nodes
    ]
    return Diagram.of(*made, **settings)


def newsvendor(demand="normal(120, 10)", between=(0, 300), over=2, short=18):
    return model(
        q("Demand", demand),
        decision("Order", between=between),
        ("Cost", f"-{over} * max(Order - Demand, 0) - {short} * max(Demand - Order, 0)"),
    )


def put(price, strike, rate, sigma, years, dates):
    step, nodes = years / dates, []
    for date in range(1, dates + 1):
        before = f"S{date - 1}" if date > 1 else price
        growth = f"normal({(rate - sigma**2 / 2) * step!r}, {sigma * step**0.5!r})"
        alive = f'D{date - 1} = "hold"' if date > 1 else ""
        payoff = f'(D{date} = "take") * ({strike} - S{date}) * {math.exp(-rate * step * date)!r}'
        nodes += [
            q(f"S{date}", f"{before} * exp({growth})"),
            decision(f"D{date}", ["hold", "take"], [f"S{date}"], when=alive),
            (f"U{date}", payoff),
        ]
    return model(*nodes)


def repeated_put(dates):
    """Drawn once, in a frame. Its periods have grids, and so policies, of their own."""
    growth = f"normal({0.04 / dates!r}, {0.2 / dates**0.5!r})"
    alive = 't = 0 or previous(Put) = "hold"'
    payoff = '(Put = "exercise") * (40 - Price)'
    return Diagram.of(
        q("Price", f"previous(Price) * exp({growth})", repeats=True, first="36"),
        decision("Put", ["hold", "exercise"], ["Price"], repeats=True, when=alive),
        utility("Payoff", parents=["Put", "Price"], formula=payoff, repeats=True),
        time=Time(dates, length=1 / dates, discount=0.06, weights="all"),
    )


def witsenhausen(k=0.2, sigma=5, reach=30):
    return model(
        q("X0", f"normal(0, {sigma})"),
        decision("X1", parents=["X0"], between=(-reach, reach)),
        q("Y", "X1 + normal(0, 1)"),
        decision("U", parents=["Y"], between=(-reach, reach)),
        ("First", f"-{k * k!r} * (X1 - X0)^2"),
        ("Second", "-(X1 - U)^2"),
        recall="limited",
    )


def go(seen, payoff, *nodes, **settings):
    taken = decision("Go", YES_NO, seen)
    return model(*nodes, taken, ("U", f'(Go = "yes") * ({payoff})'), **settings)


def many_inputs(count=30, seen=True):
    """Sums of products of independent inputs, and three decisions, with its optimum."""
    kinds = [
        ("lognormal(0, 0.3)", math.exp(0.045)),
        ("pert(0.5, 1, 2.5)", 7 / 6),
        ("triangular(0, 1, 2.6)", 1.2),
        ("gamma(4, 0.25)", 1.0),
        ("uniform(0.5, 1.7)", 1.1),
    ]
    inputs = [kinds[index % len(kinds)] for index in range(count - 2)]
    nodes = [q(f"X{index}", text) for index, (text, _) in enumerate(inputs)]
    pairs = range(len(inputs) // 2)
    nodes += [q(f"P{i}", f"X{2 * i} * X{2 * i + 1}") for i in pairs]
    mean = np.mean([inputs[2 * i][1] * inputs[2 * i + 1][1] for i in pairs])
    nodes += [
        q("Factor", f"average({', '.join(f'P{i}' for i in pairs)})"),
        q("Market", "normal(100, 40)"),
        q("Survey", "normal(Market, 30)"),
        decision("Size", ["small", "large"], state_values=[1, 1.5]),
        decision("Launch", YES_NO, ["Survey"] if seen else []),
        decision("Price", between=(0, 20)),
        q("Volume", "Market * Factor * Size"),
        q("Share", "1 - Price / 20"),
        q("Revenue", "Price * Share * Volume"),
        q("Outlay", "400 * Size^1.2"),
        q("Profit", "Revenue - Outlay"),
        ("U", '(Launch = "yes") * Profit'),
    ]
    learnt = 40**2 / 50 if seen else 1e-9
    best = max(gain(5 * mean * s * 100 - 400 * s**1.2, 5 * mean * s * learnt) for s in (1, 1.5))
    return model(*nodes), best


def entangled():
    """Thirty inputs whose product meets a kink, so that its mean cannot be taken apart."""
    nodes = [q(f"X{index}", f"lognormal(0, {0.05 + index / 200})") for index in range(29)]
    nodes += [q(f"P{i}", f"X{2 * i} * X{2 * i + 1}") for i in range(14)]
    nodes += [
        q("Market", "lognormal(4.6, 0.4)"),
        q("Survey", "normal(ln(Market), 0.3)"),
        q("Factor", f"product({', '.join(f'P{i}' for i in range(14))})"),
        q("Demand", "Market * Factor * X28"),
        decision("Plant", ["small", "large"], state_values=[120, 260]),
        decision("Launch", YES_NO, ["Survey"]),
        decision("Price", ["low", "high"], state_values=[4, 6]),
        q("Sold", "min(Demand * 25 / Price^2, Plant)"),
        q("Revenue", "Price * Sold"),
        q("Profit", "Revenue - 250 - 0.8 * Plant"),
        ("U", '(Launch = "yes") * Profit'),
    ]
    deviation = math.sqrt(sum((0.05 + index / 200) ** 2 for index in range(29)) + 0.24**2)

    def profit(z, plant, price):
        centre = 4.6 + 0.32 * z + math.log(25 / price**2)
        cut = (math.log(plant) - centre) / deviation
        sold = math.exp(centre + deviation**2 / 2) * PHI(cut - deviation) + plant * PHI(-cut)
        return price * sold - 250 - 0.8 * plant

    best = max(
        expect(lambda z, plant=plant: max(0, profit(z, plant, 4), profit(z, plant, 6)), -8, 8)
        for plant in (120, 260)
    )
    return model(*nodes), best


def _newsvendor_optimum(law, over=2, short=18):
    order = law.ppf(short / (over + short))
    left = integrate.quad(law.cdf, law.ppf(1e-15), order)[0]
    return -(over * left + short * (law.mean() - order + left))


def _poisson_newsvendor(mean):
    counts = np.arange(200)
    costs = [2 * np.maximum(n - counts, 0) + 18 * np.maximum(counts - n, 0) for n in range(60)]
    return -min(stats.poisson.pmf(counts, mean) @ cost for cost in costs)


def _two_readings(correlation):
    bias, own = 30 * correlation**0.5, 30 * (1 - correlation) ** 0.5
    diagram = go(
        ["R1", "R2"], "W", q("W", "normal(10, 50)"), q("B", f"normal(0, {bias!r})"),
        q("R1", f"normal(W + B, {own!r})"), q("R2", f"normal(W + B, {own!r})"),
    )  # fmt: skip
    return diagram, gain(10, 50**2 / math.sqrt(50**2 + bias**2 + own**2 / 2))


def _insurance(loss, premium, *nodes):
    cover = decision("Cover", YES_NO)
    return model(*nodes, cover, ("U", f'if(Cover = "yes", -{premium}, -({loss}))'))


def _wildcatter():
    diagram = model(
        chance("Oil", ["dry", "wet"], [0.6, 0.4]),
        decision("Test", YES_NO),
        q("Reading", 'normal(if(Oil = "wet", 1, 0), 0.5)', when='Test = "yes"'),
        decision("Drill", YES_NO, ["Reading"]),
        ("U", '(Drill = "yes") * if(Oil = "wet", 200, -70) - 5 * (Test = "yes")'),
    )
    cut = 0.5 + 0.25 * math.log(42 / 80)
    return diagram, 80 * PHI((1 - cut) / 0.5) - 42 * PHI(-cut / 0.5) - 5


def _cautious_reading():
    """Given the reading, the posterior's variance is 900, so its certain equivalent is 4.5 less."""
    nodes = q("W", "normal(10, 50)"), q("R", "normal(W, 37.5)")
    mean = expect(lambda z: math.exp(-max(0, 5.5 + 40 * z) / 100), points=[-5.5 / 40])
    return go(["R"], "W", *nodes, risk_tolerance=100), -100 * math.log(mean)


def _bid():
    diagram = model(
        q("Rival", "lognormal(4, 0.3)"),
        decision("Bid", between=(0, 100)),
        ("U", "(Bid > Rival) * (100 - Bid)"),
    )
    loss = lambda bid: -PHI((math.log(bid) - 4) / 0.3) * (100 - bid)  # noqa: E731
    return diagram, -optimize.minimize_scalar(loss, bounds=(1, 100), options={"xatol": 1e-9}).fun


def _sum_of(count, law="normal(0, 1)"):
    nodes = [q(f"X{index}", law) for index in range(count)]
    return [*nodes, q("Sum", " + ".join(node.name for node in nodes))]


W = q("W", "normal(10, 50)")
Z = q("Z", "normal(0, 1)")
PROBLEMS = {
    "newsvendor": lambda: (newsvendor(), -35.09966638649737),
    "lognormal newsvendor": lambda: (
        newsvendor("lognormal(3, 1.2)", (0, 1000)),
        _newsvendor_optimum(stats.lognorm(1.2, scale=math.exp(3))),
    ),
    "gamma newsvendor": lambda: (
        newsvendor("gamma(0.7, 30)"),
        _newsvendor_optimum(stats.gamma(0.7, scale=30)),
    ),
    "uniform newsvendor": lambda: (newsvendor("uniform(50, 150)"), -90.0),
    "poisson newsvendor": lambda: (newsvendor("poisson(12)", (0, 50)), _poisson_newsvendor(12)),
    "newsvendor with a forecast": lambda: (
        model(
            q("Forecast", "normal(120, 20)"),
            q("Demand", "normal(Forecast, 10)"),
            decision("Order", parents=["Forecast"], between=(0, 300)),
            ("Cost", "-2 * max(Order - Demand, 0) - 18 * max(Demand - Order, 0)"),
        ),
        -35.09966638649737,
    ),
    "european put": lambda: (put(40, 45, 0.07, 0.3, 3, 1), 6.196764),
    "put with two dates": lambda: (put(40, 45, 0.07, 0.3, 3, 2), 7.16061),
    "put with three dates": lambda: (put(40, 45, 0.07, 0.3, 3, 3), 7.46865),
    "seen normal": lambda: (go(["W"], "W", W), gain(10, 50)),
    "noisy reading": lambda: (
        go(["R"], "W", W, q("R", "normal(W, 30)")),
        gain(10, 2500 / 3400**0.5),
    ),
    "sharp reading": lambda: (
        go(["R"], "W", W, q("R", "normal(W, 0.5)")),
        gain(10, 2500 / 2500.25**0.5),
    ),
    "reading with no noise": lambda: (go(["R"], "W", W, q("R", "exp(W / 50)")), gain(10, 50)),
    "correlated readings": lambda: _two_readings(0.6),
    "nearly equal readings": lambda: _two_readings(0.98),
    "three readings": lambda: (
        go(["R1", "R2", "R3"], "W", W, *(q(f"R{i}", "normal(W, 60)") for i in (1, 2, 3))),
        gain(10, 2500 / 3700**0.5),
    ),
    "reading of a sum": lambda: (
        go(["R"], "X0 + X1 + X2 - 0.5", *_sum_of(6), q("R", "normal(Sum, 1)")),
        gain(-0.5, 3 / 7**0.5),
    ),
    "seen sum": lambda: (go(["Sum"], "X0 - 0.2", *_sum_of(2)), gain(-0.2, 0.5**0.5)),
    "wildcatter": _wildcatter,
    "estimating": lambda: (
        model(
            W,
            q("R", "normal(W, 37.5)"),
            decision("Guess", parents=["R"], between=(-400, 400)),
            ("U", "-(Guess - W)^2"),
        ),
        -900.0,
    ),
    "heavy tail": lambda: (go([], "X - 20", q("X", "lognormal(0, 3)")), math.exp(4.5) - 20),
    "seen heavy tail": lambda: (
        go(["X"], "X - 20", q("X", "lognormal(0, 2.5)")),
        math.exp(3.125) * PHI(2.5 - math.log(20) / 2.5) - 20 * PHI(-math.log(20) / 2.5),
    ),
    "pareto": lambda: (go([], "X - 2", q("X", "uniform(0, 1)^(-1 / 1.5)")), 1.0),
    "pareto near its limit": lambda: (go([], "X - 2", q("X", "uniform(0, 1)^(-1 / 1.2)")), 4.0),
    "product of lognormals": lambda: (
        go([], "exp(Sum)", *_sum_of(8, "normal(0, 0.6)")),
        math.exp(8 * 0.18),
    ),
    "kink in ten inputs": lambda: (go([], "max(Sum - 2, 0)", *_sum_of(10)), gain(-2, 10**0.5)),
    "step": lambda: (go([], "100 * (Z > 0.7) - 10", Z), 100 * PHI(-0.7) - 10),
    "seen step": lambda: (go(["Z"], "100 * (Z > 0.7) - 10", Z), 90 * PHI(-0.7)),
    "bid": _bid,
    "cliff": lambda: (
        model(Z, decision("Load", between=(0, 100)), ("U", "if(Load <= 61.803, Load + Z, -50)")),
        61.803,
    ),
    "two peaks": lambda: (
        model(
            Z,
            decision("X", between=(0, 10)),
            ("U", "max(1 - (X - 2.2)^2, 1.02 - 9 * (X - 7.37)^2) + Z"),
        ),
        1.02,
    ),
    "rare loss": lambda: (_insurance("1e9 * (Z > 5)", 400, Z), -1e9 * PHI(-5)),
    "rare loss worth covering": lambda: (_insurance("1e9 * (Z > 5)", 280, Z), -280.0),
    "rarer loss": lambda: (_insurance("1e14 * max(Z - 6.5, 0)", 1000, Z), -1e14 * gain(-6.5, 1)),
    "rare loss in two inputs": lambda: (
        _insurance("1e8 * (Sum > 6.5)", 900, *_sum_of(2)),
        -1e8 * PHI(-6.5 / 2**0.5),
    ),
    "rare loss among many": lambda: (
        _insurance("Sum + 1e8 * (X3 > 4.6)", 900, *_sum_of(12)),
        -1e8 * PHI(-4.6),
    ),
    "rare event with an uncertain size": lambda: (
        _insurance(
            '(Fire = "yes") * Size',
            900,
            chance("Fire", YES_NO, [1e-7, 1 - 1e-7]),
            q("Size", "lognormal(21, 1)"),
        ),
        -1e-7 * math.exp(21.5),
    ),
    "uncertain probability": lambda: (
        go(
            ["First"],
            'if(Second = "yes", 10, -5)',
            q("P", "beta(2, 3)"),
            *(chance(name, YES_NO, ["P", "1 - P"], ["P"]) for name in ("First", "Second")),
        ),
        0.4 * 2.5,
    ),
    "state picked by a rule": lambda: (
        go(["Sign"], "W", W, chance("Sign", ["high", "low"], ["W > 30", "W <= 30"], ["W"])),
        10 * PHI(-0.4) + 50 * phi(0.4),
    ),
    "seen count": lambda: (
        go(["N"], "P - 0.45", q("P", "uniform(0, 1)"), q("N", "binomial(10, P)")),
        sum(max(0, (n + 1) / 12 - 0.45) for n in range(11)) / 11,
    ),
    "value observed": lambda: (go([], "W", W, q("R", "normal(W, 37.5)", finding=110)), 74.0),
    "range observed": lambda: (
        go([], "W", W, q("R", "normal(W, 37.5)", finding="above 135")),
        10 + 40 * phi(2) / PHI(-2),
    ),
    "sum observed": lambda: (
        go([], "X0 + 2 * X1", *_sum_of(2)[:2], q("Sum", "X0 + X1", finding=1)),
        1.5,
    ),
    "cautious investor": lambda: (
        model(
            q("R", "normal(0.08, 0.2)"),
            decision("X", between=(0, 500)),
            ("U", "X * R"),
            risk_tolerance=100,
        ),
        8.0,
    ),
    "cautious reading": _cautious_reading,
    "cautious about many": lambda: (go([], "Sum + 3", *_sum_of(6), risk_tolerance=4), 3 - 6 / 8),
    "truncated": lambda: (go([], "X", q("X", "truncate(normal(0, 1), 1)")), phi(1) / PHI(-1)),
    "thirty inputs": many_inputs,
    "thirty inputs, entangled": entangled,
    "thirty inputs unseen": lambda: many_inputs(seen=False),
}


@cache
def solved_problem(name):
    """One of the problems, with a solution that had ample time. Several tests share it."""
    diagram = PROBLEMS[name]()[0]
    return diagram, solve(diagram, time_limit=60)
