"""Many draws at once must give what an ordinary solve of each gives."""

import random
from dataclasses import replace

import numpy as np
import pytest

import engine
from engine import Criterion, Diagram, Parameter, chance, decision, quantity, utility
from engine.expressions import names
from engine.lowering import unrolled_and_lowered
from engine.lowering.draws.batching import batched
from engine.lowering.draws.sampling import Sampler
from engine.probabilistic import running
from meugui.resources import EXAMPLES
from tests.support import markov, uncertain

PARAMETERS = (
    Parameter("p", 0.3, distribution="beta(3, 7)"),
    Parameter("q", 0, distribution="uniform(0, 1)"),
    Parameter("c", 2, distribution="normal(c, 3)"),
    Parameter("w", 1.5, distribution="gamma_se(w, 0.5)"),
    Parameter("half", "p / 2"),
)


def random_model(seed):
    draw, nodes, seen = random.Random(seed), [], []
    chances = ["p", "q", "half", "p * q", "max(p, 0.35)", "if(c > 1, p, 0.9)", 0.2, 0.5, 0, 1]
    amounts = ["c", "-c", "3 * p", "c * q - 1", "exp(-w)", 0, 1, -2, 3]

    def cells(parents, make):
        sizes = [len(next(n for n in nodes if n.name == name).outcomes) or 1 for name in parents]
        return [each for _ in range(int(np.prod(sizes))) for each in make()]

    for index in range(draw.randint(3, 6)):
        name, parents = f"N{index}", draw.sample(seen, min(len(seen), draw.randint(0, 2)))
        when = f'{parents[0]} = "a"' if parents and draw.random() < 0.25 else ""
        if draw.random() < 0.45:
            nodes.append(decision(name, ["a", "b"], parents, when=when, state_values=(1, 0)))
        else:
            observed = (
                not any(n.kind == "decision" for n in nodes) and not when and draw.random() < 0.2
            )
            table = cells(parents, lambda: [draw.choice(chances[:4] if observed else chances), "#"])  # noqa: B023
            details = {
                "when": when,
                "finding": "b" if observed else None,
                "state_values": (draw.choice(["w", 2]), -1),
            }
            nodes.append(chance(name, ["a", "b"], table, parents, **details))
        seen.append(name)
    nodes.append(quantity("Sum", f"{draw.choice(seen)} * c + {draw.choice(seen)}"))
    has_criteria = draw.random() < 0.4
    for index in range(3):
        parents, formula = draw.sample(seen, 2), f"max(Sum, 0) * {draw.choice(seen)}"
        details = {
            "criterion": "Effect" * (has_criteria and index > 0),
            "weight": draw.choice([1, -0.5, "w"]),
        }
        if index:
            nodes.append(
                utility(
                    f"U{index}", cells(parents, lambda: [draw.choice(amounts)]), parents, **details
                )
            )
        else:
            nodes.append(utility("U", None, names(formula), formula=formula, **details))
    criteria = Criterion("Cost", minimise=True), Criterion("Effect", weight=draw.choice([2, "w"]))
    return engine.recalculate(
        Diagram.of(
            *nodes,
            parameters=PARAMETERS,
            criteria=criteria * has_criteria,
            recall=draw.choice(["perfect", "limited"]),
            risk_tolerance=draw.choice([None, None, 8.0]),
        )
    )


def compare(diagram, draws=6):
    study = engine.uncertainty(diagram, draws=draws)
    for draw in range(draws):
        one = engine.set_parameters(diagram, {n: v[draw] for n, v in study.parameters.items()})
        assert study.kept.best[draw] == pytest.approx(engine.solve(one).value, rel=1e-9, abs=1e-9)
        for place, strategy in enumerate(study.strategies[:4] if draw < 2 else ()):
            if strategy.solution:
                own = engine.evaluate(one, strategy.solution.policies)
                assert study.kept.totals[place, draw] == pytest.approx(own.value, 1e-9, 1e-9)
                criteria = list(own.criteria.values()) or [own.expected_utility]
                assert study.kept.criteria[place, :, draw] == pytest.approx(criteria, 1e-9, 1e-9)
    return study


def is_batched(diagram):
    return batched(diagram, Sampler(diagram), unrolled_and_lowered) is not None


@pytest.mark.parametrize("seed", range(40))
def test_random_models(seed, monkeypatch):
    if seed % 2:  # so that the solver finds each draw's optimum
        monkeypatch.setattr(running, "every_strategy", lambda *_: [])
    assert is_batched(diagram := random_model(seed))
    assert not compare(diagram).unproved


def with_distributions(diagram, **distributions):
    for name, text in distributions.items():
        diagram = engine.parameter_edits.update_parameter(diagram, name, distribution=text)
    return diagram


def machine(**details):
    diagram = markov.maintenance(6, **details)
    outlay = utility("Outlay", [0, "-price"], ["Action"], repeats=True)
    price = Parameter("price", 120, distribution="uniform(20, 300)")
    return replace(diagram, nodes=(*diagram.nodes[:3], outlay), parameters=(price,))


def insured_machine():
    held = machine(same_policy=True)
    cover = decision("Insure", ["yes", "no"]), utility("Gain", ["price - 150", 0], ["Insure"])
    return replace(held, nodes=(*cover, *held), decision_order=("Insure", "Action"))


def bet(*nodes, **settings):
    call = decision("Bet", ["yes", "no"], ["X"])
    coin = chance("X", ["1", "3"], ["p", "#"])
    gain = utility("U", parents=["Bet", "X"], formula='(Bet = "yes") * (X - c)')
    own = {node.name: node for node in (coin, call, gain, *nodes)}
    return Diagram.of(*own.values(), parameters=PARAMETERS, **settings)


BATCHED = {
    "hiv": uncertain.hiv,
    "hip": uncertain.hip_replacement,
    "repeated decision": machine,
    "10/50/90": lambda: with_distributions(
        engine.load(EXAMPLES / "drug_estimates.meu"), margin="beta(5, 5)", rate="beta(9, 90)"
    ),
    "life table": lambda: with_distributions(markov.cohort(30, 4, True), worsen="beta(2, 200)"),
    "uncertain mean": lambda: bet(
        quantity("Z", "normal(c * X, w)", ["X"]), utility("V", parents=["Z"], formula="p * Z")
    ),
    "product": lambda: bet(
        utility("U", ["w", 1, "p", 2], ["Bet", "X"]),
        utility("V", ["q", 1], ["X"]),
        combination="product",
    ),
    "held policy": lambda: machine(same_policy=True),
    "discount": lambda: replace(m := machine(), time=replace(m.time, discount="price / 1000")),
    "noisy": lambda: bet(
        engine.noisy_or("Y", ["1", "0"], {"X": ["p", "q"]}), utility("V", [1, 0], ["Y"])
    ),
    "held policy with a condition": lambda: machine(
        same_policy=True, available={"keep": 'Machine <> "broken" or period < 2'}
    ),
    "held policy after a choice": insured_machine,
}
LOOPED = {
    "condition": lambda: bet(decision("Bet", ["yes", "no"], ["X"], available={"yes": "X > 6 * p"})),
    "seen calculation": lambda: bet(quantity("S", "X > c"), decision("Bet", ["yes", "no"], ["S"])),
    "risk tolerance": lambda: bet(risk_tolerance="w"),
    "free order": lambda: bet(decision("Other", ["a", "b"]), free_order=True),
}


@pytest.mark.parametrize("name", BATCHED | LOOPED)
def test_each_construct(name, monkeypatch):
    if name in BATCHED:
        monkeypatch.delattr(running._Run, "looping")
    diagram = engine.recalculate((BATCHED | LOOPED)[name]())
    compare(diagram, 5)


def test_a_strategy_may_learn_about_a_parameter():
    """Given p, the first toss says nothing of the second. Without it, it does."""
    tosses = (chance(name, ["heads", "tails"], ["q", "#"]) for name in ("First", "Second"))
    call = decision("Call", ["heads", "tails"], ["First"])
    win = utility("Win", [1, 0, 0, 1], ["Call", "Second"])
    study = engine.uncertainty(Diagram.of(*tosses, call, win, parameters=PARAMETERS), 4096)
    assert study.evpi == pytest.approx(3 / 4 - 2 / 3, abs=1e-3) and study.proved_on_average


def test_a_case_that_the_parameters_own_values_never_reach():
    coin = chance("X", ["1", "3"], ["max(0, p - 0.32)", "#"])
    study = compare(bet(coin, utility("U", [-1, 1, 1, 0], ["Bet", "X"])), 16)
    assert not study.exhaustive and not study.chances[-1]


def test_an_error_that_is_multiplied_by_zero_is_still_caught():
    gain = utility("U", parents=["Bet"], formula='iferror((Bet = "yes") * sqrt(c), -1)')
    assert is_batched(diagram := engine.recalculate(bet(gain)))
    assert compare(diagram, 16).kept.best.min() == -1


@pytest.mark.parametrize("formula", ["lognormal(max(6, c), 1)", "max(normal(0, 1), q > 0.95)"])
def test_an_integral_that_only_rare_draws_change_is_not_batched(formula):
    gain = utility("U", parents=["Z"], formula="Z")
    assert not is_batched(Diagram.of(quantity("Z", formula), gain, parameters=PARAMETERS))


def test_a_discount_that_is_usually_zero_is_not_lost():
    diagram = machine()
    rare = replace(diagram.time, discount="0.5 * (price > 280)")
    compare(engine.recalculate(replace(diagram, time=rare)), 16)


def test_a_noisy_row_that_a_draw_spoils_names_its_parameter():
    noisy = engine.noisy_or("Y", ["1", "0"], {"X": ["c / 4", 0]})
    with pytest.raises(engine.ModelError, match="“c” is"):
        engine.uncertainty(bet(noisy, utility("V", [1, 0], ["Y"])))


def test_a_ruinous_strategy_does_not_overflow():
    gain = utility("U", ["c", 0, "c - 1e4"], ["Bet"])
    call = decision("Bet", ["yes", "no", "all in"])
    study = engine.uncertainty(
        Diagram.of(call, gain, parameters=PARAMETERS, risk_tolerance=9), 4096
    )
    assert study.summary(2).mean == pytest.approx(2 - 1e4 - 9 / 18, abs=0.01)
    assert study.evppi("c") == pytest.approx(study.evpi, rel=0.03) and study.evpi.error < 0.01


def test_looping_keeps_to_its_time_limit():
    assert engine.uncertainty(bet(risk_tolerance="w"), 100, time_limit=1e-9).draws == 1
