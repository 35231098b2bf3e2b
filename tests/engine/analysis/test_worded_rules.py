"""The rules of continuous and repeating models, read back from their words alone."""

import re

import numpy as np
import pytest

import engine
from engine import Diagram, chance, decision, quantity, utility
from engine.analysis import summary
from engine.analysis.policy_slices import Slices
from engine.analysis.policy_table import PolicyTable, policy_records
from engine.analysis.rules import policy_rules
from engine.continuous import rules
from engine.model.calculated import calculate
from engine.model.time import PERIOD, Time
from engine.wording import spoken, within
from tests.support.continuous import (
    PROBLEMS,
    go,
    model,
    q,
    repeated_put,
    solved_problem,
    witsenhausen,
)
from tests.support.markov import maintenance

KINDS = ["north", "south", "east"]
NUMBER = r"−?[\d.,]+[MB]?"


def number(text):
    return float(text.replace("−", "-").replace(",", "").replace("M", "e6").replace("B", "e9"))


def holds(text, facts):
    """Whether a condition such as "if K is a or b, and X is above 3, until year 4" is met."""
    if text in ("otherwise", "always"):
        return True
    seen, *periods = re.split(r"(?:^|, )(?=(?:in|until|from) year)", text, maxsplit=1)
    claims = re.findall(r"([A-Z]\w*) is (.+?)(?=,? and [A-Z]|$)", seen)
    claims += [(PERIOD, each.replace("year ", "")) for each in periods]
    assert claims, text
    return all(
        any(is_so(each, facts[name]) for each in re.split(", | or ", said)) for name, said in claims
    )


def is_so(claim, fact):
    if isinstance(fact, str):
        return claim == fact
    ends = [number(each) for each in re.findall(NUMBER, claim)]
    if len(ends) == 2:
        return ends[0] <= fact <= ends[1]
    if claim.startswith(("above", "at least", "from")):
        return fact >= ends[0]
    return fact <= ends[0] if claim.startswith(("below", "at most", "until")) else fact == ends[0]


def advice(diagram, rule_set, facts):
    """Of every rule that applies, since they may be read in any order."""
    texts = [(summary.rule_text(diagram, rule_set, rule), rule.option) for rule in rule_set.rules]
    met = {option for text, option in texts if text != "otherwise" and holds(text, facts)}
    return met or {option for text, option in texts if text == "otherwise"}


def places(policy, kind, values):
    return {
        "K": rules.Place(np.full(len(values), kind)),
        "X": rules.place_among(policy.levels["X"], values),
    }


def likely_values(policy, kind, count):
    reach = policy.probabilities.take(kind, policy.observed.index("K"))
    shares = np.linspace(0.003, 0.997, count)
    return np.interp(shares, reach.cumsum() / reach.sum(), policy.levels["X"])


def by_kind(rng, scale=1.0):
    a, b, c = (round(float(each), 2) for each in scale * rng.normal(size=3))
    return f'if(K = "north", {a}, if(K = "south", {b}, {c}))'


def seen_with_a_kind(rng, size):
    spread = q("X", f"normal({size} * {by_kind(rng)}, {size})")
    return chance("K", KINDS, [0.5, 0.3, 0.2]), spread, q("Z", f"X / {size}")


@pytest.mark.parametrize("seed", range(12))
def test_thresholds_are_those_of_the_returned_rule(seed):
    rng, size = np.random.default_rng(seed), [1, 0.01, 3e8][seed % 3]
    options = ["alpha", "beta", "gamma"][: 2 + seed % 2]
    worths = (
        f'(D = "{o}") * ({by_kind(rng)} + {rng.normal():.2f} * Z + {by_kind(rng, 0.4)} * Z^2)'
        for o in options
    )
    diagram = model(
        *seen_with_a_kind(rng, size), decision("D", options, ["K", "X"]), ("U", " + ".join(worths))
    )
    solution = engine.solve(diagram, time_limit=0.3)
    policy, rule_set = solution.policies["D"], policy_rules(diagram, solution, "D")
    assert not rule_set.uncovered
    assert sum(rule.probability for rule in rule_set.rules) == pytest.approx(1, abs=1e-3)
    levels = policy.levels["X"]
    for kind, name in enumerate(KINDS):
        values = likely_values(policy, kind, 150)
        room = np.maximum(np.interp(values, levels, np.gradient(levels)), size / 50)
        near = [
            rules.options_at(policy, places(policy, kind, values + k * room)) for k in (-1, 0, 1)
        ]
        for value, taken in zip(values, np.transpose(near), strict=True):
            (said,) = advice(diagram, rule_set, {"K": name, "X": value})
            assert options.index(said) in taken


TARGETS = [
    "3 + {a} * Z",
    "max(0, 2 + 2 * Z + {a})",
    "if(Z > {a}, 9, 2)",
    "exp(Z / 2) + {a}",
    "(Z - {a})^2",
    "5 + {a} + 0 * Z",
]


@pytest.mark.parametrize("seed", range(12))
def test_amounts_are_those_of_the_returned_rule(seed):
    rng, size = np.random.default_rng(seed), [1, 2e7][seed // 6]
    target = TARGETS[seed % 6].format(a=by_kind(rng))
    taken = decision("D", parents=["K", "X"], between=(0 if seed % 6 == 1 else -20, 40))
    diagram = model(*seen_with_a_kind(rng, size), taken, ("U", f"-(D - ({target}))^2"))
    solution = engine.solve(diagram, time_limit=0.3)
    policy, rule_set = solution.policies["D"], policy_rules(diagram, solution, "D")
    levels = policy.levels["X"]
    for kind, name in enumerate(KINDS):
        values = likely_values(policy, kind, 60)

        def amounts(at, kind=kind):
            return rules.amounts_at(policy, places(policy, kind, np.array(at)))

        for value in values:
            (law,) = advice(diagram, rule_set, {"K": name, "X": value})
            cell = max(np.interp(value, levels, np.gradient(levels)), size / 50)
            near, room = amounts([value - cell, value, value + cell]), 0.35
            numbers = [number(each) for each in re.findall(NUMBER, law)]
            if law.startswith(("rises", "falls")):
                course = amounts(np.linspace(*numbers[2:], 30))
                assert course[[0, -1]] == pytest.approx(numbers[:2], abs=room)
                assert (np.diff(course) * (1 if law.startswith("rises") else -1) > -room).all()
            elif law.startswith("varies"):
                assert numbers[0] - room <= near[1] <= numbers[1] + room
            else:
                formula = law.removeprefix("about ").replace("−", "-").replace("×", "*")
                said = calculate(formula.replace("X", f"({value})"), {})
                assert near.min() - room <= said <= near.max() + room, law


@pytest.mark.parametrize("seed", range(25))
def test_rules_over_the_periods_agree_with_the_table(seed):
    rng, options = np.random.default_rng(seed), ["alpha", "beta", "gamma"][: 2 + seed % 2]
    moves = rng.dirichlet([0.5] * 3, (len(options), 3))
    gains = " + ".join(f'(D = "{o}") * ({by_kind(rng)} + {by_kind(rng, 0.2)} * t)' for o in options)
    diagram = Diagram.of(
        chance("K", KINDS, moves, ["previous(D)", "previous(K)"], repeats=True, first="north"),
        decision("D", options, ["K"], repeats=True),
        utility("U", parents=["K", "D"], formula=gains, repeats=True),
        time=Time(12, weights=["start", "all"][seed % 2]),
    )
    solution = engine.solve(diagram)
    policy, rule_set = solution.policies["D"], policy_rules(diagram, solution, "D")
    assert bool(rule_set.notes) == (seed % 2 == 0)
    assert sum(rule.probability for rule in rule_set.rules) == pytest.approx(1)
    for period, kind in np.argwhere(policy.probabilities[: 13 - len(rule_set.notes)] > 0):
        said = advice(diagram, rule_set, {"K": KINDS[kind], PERIOD: period})
        assert said == {options[policy.choices[period, kind]]}
    drawn = Slices(diagram, solution, "D").deeds({})
    assert np.array_equal(
        drawn, np.where(policy.probabilities > 0, policy.choices, np.nan), equal_nan=True
    )


def sentence(diagram):
    return summary.strategy_sentence(diagram, engine.solve(diagram, time_limit=60))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("newsvendor", "order 133"),
        ("newsvendor with a forecast", r"order about 1(2\.8|3) \+ Forecast"),
        ("wildcatter", r"test, then drill if Reading is above 0\.3(39|4)"),
        ("seen count", "go if N is at least 5"),
        ("correlated readings", "go if R1 and R2 together are high enough"),
        ("cliff", r"Load = 61\.8"),
    ],
)
def test_known_answers(name, expected):
    assert re.fullmatch(expected, summary.strategy_sentence(*solved_problem(name)))


def test_a_band_and_millions():
    band = go(["X"], "(X - 3) * (7 - X)", q("X", "normal(5, 3)"))
    assert sentence(band) == "go if X is between 3 and 7"
    sales = go(["Sales"], "Sales - 850e6", q("Sales", "percentiles(250e6, 600e6, 1400e6)"))
    assert sentence(sales) == "go if Sales is above 850M"


def test_a_rare_case_is_worded_if_much_is_at_stake():
    diagram = go(["Z"], "1e9 * (Z - 4.5)", q("Z", "normal(0, 1)"))
    assert sentence(diagram) == "go if Z is above 4.5"


def test_an_amount_is_not_rounded_over_a_cliff():
    load = decision("Load", between=(0, 100))
    diagram = model(load, ("U", "if(Load <= 61.87, Load, -50)"))
    assert 61.8 <= number(sentence(diagram).removeprefix("Load = ")) <= 61.87


def test_maintenance_by_period_and_held():
    expected = "replace if worn until year 15, or if broken until year 17, otherwise keep"
    assert sentence(maintenance()) == expected
    held = maintenance(same_policy=True)
    verdict = summary.guarantee(held, engine.solve(held))
    assert verdict.detail == "No strategy with one policy for Action in every period does better."


def test_a_count_reads_as_a_range():
    age = 'if(previous(Fault) = "yes", 0, previous(Age) + 1)'
    gain = '(Inspect = "yes") * if(Age > 3 and t < 15, 1, -1)'
    diagram = Diagram.of(
        chance("Fault", ["yes", "no"], [0.3, 0.7], repeats=True),
        quantity("Age", age, repeats=True, first="0"),
        decision("Inspect", ["yes", "no"], ["Age"], repeats=True),
        utility("U", parents=["Age", "Inspect"], formula=gain, repeats=True),
        time=Time(20),
    )
    assert sentence(diagram) == "inspect if Age is at least 4 until year 14, then never"


def test_a_map_leaves_out_memories_that_change_nothing():
    machine = maintenance(5)
    signs = [[0.9, 0.1], [0.3, 0.7], [0, 1]]
    diagram = Diagram.of(
        *(machine[name] for name in ("Machine", "Output", "Outlay")),
        chance("Sign", ["fine", "noisy"], signs, ["Machine"], repeats=True),
        decision("Action", ["keep", "replace"], ["Sign"], repeats=True),
        time=Time(5),
    )
    solution = engine.solve(diagram)
    policy, slices = solution.policies["Action"], Slices(diagram, solution, "Action")
    assert slices.y.name == "Sign"
    assert len(slices.settings) < len(policy.observed) - 2
    assert (slices.deeds({}) == 1).any()


def test_a_policy_for_each_period_does_not_flood_the_page():
    diagram = repeated_put(24)
    solution = engine.solve(diagram, time_limit=1)
    text = summary.describe(diagram, solution)
    assert len(text.splitlines()) < 20
    assert re.search(
        r"exercise if Price is below a level that goes from 3\S+ .* to 40 in period 24", text
    )
    slices = Slices(diagram, solution, "Put")
    last, prices = slices.deeds({})[-1], slices.y.values
    assert (last[(prices > 39) & (prices < 39.7)] == 1).all()
    assert (last[(prices > 40.3) & (prices < 45)] == 0).all()
    records = list(policy_records(diagram, solution, ["Put (period 3)"]))
    assert records[0] == ["Put (period 3)"]
    assert records[1][0] == "Price"


def test_the_table_of_an_amount_holds_numbers():
    table = PolicyTable(*solved_problem("newsvendor with a forecast"), "Order", "likeliest")
    header, (forecast, order, *_) = table.records([0])
    assert header == ["Forecast", "Order", "Probability", "Value"]
    assert order - forecast == pytest.approx(12.8, abs=0.5)


def test_verdicts_of_continuous_models():
    diagram, best = PROBLEMS["newsvendor"]()
    solution = engine.solve(diagram)
    value, error = map(number, summary.value_text(diagram, solution).split(" ± "))
    assert abs(value - best) <= error < 0.01
    assert summary.guarantee(diagram, solution).text == "Best on the finest grid"
    assert "sampled" not in summary.describe(diagram, solution)
    team = witsenhausen()
    assert summary.guarantee(team, engine.solve(team, time_limit=0.5)).level == "open"


def test_beliefs_of_a_quantity():
    diagram = model(q("Sales", "percentiles(250e6, 600e6, 1400e6)"))
    text = summary.describe(diagram, engine.solve(diagram))
    assert "10th percentile 250M, 50th percentile 600M, 90th percentile 1.4B" in text


def test_digits_follow_the_error():
    assert within(-35.09967, 0.00094) == "−35.100 ± 0.001"
    assert within(190_612_345, 23_000, "$") == "$190.61M ± 0.03M"
    assert within(1234.5, 27, "QALY") == "1,230 ± 30 QALY"
    assert spoken(-1.4e9, "£") == "−£1.4B"
