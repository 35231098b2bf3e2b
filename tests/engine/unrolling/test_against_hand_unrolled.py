"""Random models that repeat, beside the same ones with every period written out."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

import engine
from engine import Criterion, Diagram, Parameter, chance, decision, noisy_or, quantity, utility
from engine.formats import native
from engine.means import means_by_period
from engine.model.time import Time
from engine.pipeline import unrolled_solution

YES_NO = ["yes", "no"]


class Pair:
    """Each node is written once, with {A} for a node, {A1} for it a period ago, and {t}."""

    def __init__(self, seed):
        rng = self.rng = np.random.default_rng(seed)
        self.last, self.written = int(rng.integers(1, 4)), []
        self.length, self.rates = rng.choice([1, 0.5]), rng.choice([0, 0.1, 0.3], 2)
        self.weights = str(rng.choice(["start", "end", "half-cycle", "all", "1 + mod(t, 2)"]))
        self.repeating, self.by_hand = [], [[] for _ in range(self.last + 1)]
        self.before = [chance("W", ["1", "2"], self.table(2)), quantity("K", "W * p", ["W"])]
        if self.maybe():
            self.before.append(decision("Go", YES_NO, ["W"] * self.maybe()))
        self.add_frame()
        self.final = self.rng.normal(size=3) if self.maybe() else None
        self.settings = {
            "recall": "perfect" if self.maybe() else "limited",
            "parameters": (Parameter("p", 0.1),),
            "risk_tolerance": 7.0 if self.maybe(0.2) else None,
        }

    def maybe(self, chance=0.5):
        return bool(self.rng.random() < chance)

    def table(self, *shape):
        return self.rng.dirichlet(np.ones(shape[-1]), shape[:-1])

    def add_frame(self):
        three = ["1", "2", "4"]
        self.add(quantity, "Age", ["Age1"], formula="{Age1} + 2", first=([], {"formula": "30"}))
        parents = ["A1", "D1", *["A2"] * self.maybe(0.3), *["Go"] * (len(self.before) > 2)]
        moves = self.table(*({"A": 3}.get(name[0], 2) for name in parents), 3).astype(object)
        if self.maybe():
            moves[0, ..., :] = ["#", "0.1 * {t} + {K}", "{Age} / 100"]
            parents, moves = [*parents, "K", "Age"], moves[..., None, None, :]
        opening = (["W"], {"table": self.table(2, 3)})
        self.add(chance, "A", parents, states=three, table=moves, first=opening)
        when = str(self.rng.choice(["", "", '{D1} = "yes"', "{t} > 0", '{A1} <> "4"']))
        if self.maybe(0.3):
            causes = lambda n: {n("A"): [0.1, f"0.2 + {n('t')} / 10", 0.9]}  # noqa: E731
            self.add(noisy_or, "O", None, states=YES_NO, causes=causes, when=when)
        else:
            self.add(chance, "O", ["A"], states=YES_NO, table=self.table(3, 2), when=when)
        self.add(quantity, "C", ["A", "K"], formula="{A} * (1 + {t}) + {K}")
        self.add(quantity, "High", ["C"], formula="{C} > 3")
        seen = [name for name in ("O", "O1", "A", "High", "Age") if self.maybe(0.4)]
        allowed = (
            {"yes": str(self.rng.choice(["{t} <> 1", '{D1} <> "yes"']))} if self.maybe() else {}
        )
        seen += ["D1"] * ("D1" in str(allowed))
        self.add(decision, "D", seen, options=YES_NO, available=allowed)
        self.add(utility, "U", ["A", "D"], table=self.rng.normal(size=(3, 2)), criterion=0)
        when = "{Age} < 33" if self.maybe() else ""
        self.add(utility, "V", ["C", "D"], formula='{C} / 4 - ({D} = "no")', when=when, criterion=1)
        jumps = self.rng.normal(size=(3, 3))
        self.add(
            utility, "J", ["A1", "A"], table=jumps, starts=1, period_weights="end", criterion=0
        )

    def add(self, make, name, parents, first=None, starts=0, period_weights="", **details):
        def built(period, parents, details):
            def spelt(word):
                source, lag = word.rstrip("12"), int(word[-1]) if word[-1] in "12" else 0
                if word == "t":
                    return "t" if period is None else str(period)
                if word in ("W", "K", "Go") or (period is None and not lag):
                    return word
                if period is None:
                    return f"previous({source}{', 2' * (lag == 2)})"
                return f"{source}_{max(period - lag, 0)}" if period or not lag else None

            def filled(value):
                if isinstance(value, dict):
                    return {key: filled(each) for key, each in value.items()}
                if isinstance(value, np.ndarray) and value.dtype == object:
                    return np.frompyfunc(filled, 1, 1)(value).tolist()
                if callable(value) or not isinstance(value, str):
                    return value(spelt) if callable(value) else value
                if period == 0 and ("{D1}" in value or "{A1}" in value):  # what is not, is n/a
                    return "1" if "<>" in value else "0"
                words = ("t", "Age", "Age1", "A", "A1", "C", "D", "D1", "K")
                return value.format(**{word: spelt(word) for word in words})

            details = {key: filled(value) for key, value in details.items()}
            if parents is not None:
                names = list(filter(None, map(spelt, parents)))
                if len(set(names)) < len(names):  # in period 1, both arcs from A read period 0
                    cells = np.diagonal(np.array(details["table"], object), 0, 0, 2)
                    details["table"] = np.moveaxis(cells, -1, 0).tolist()
                details["parents"] = list(dict.fromkeys(names))
            if make is utility:
                criterion = details.pop("criterion")
                if period is None:
                    details["criterion"] = ("Gain", "Loss")[criterion]
                else:
                    details["weight"] = self.weight(period, criterion, period_weights)
            return make(spelt(name), **details)

        node = built(None, parents, details)
        node = node.updated(repeats=True, starts=starts, period_weights=period_weights)
        self.repeating.append(
            node.with_opening(built(None, first[0], details | first[1])) if first else node
        )
        for period in range(starts, self.last + 1):
            own = (first[0], details | first[1]) if first and not period else (parents, details)
            self.by_hand[period].append(built(period, *own))

    def weight(self, period, criterion, own=""):
        first, last = period == 0, period == self.last
        weight = {
            "start": not last, "end": not first, "half-cycle": 1 - (first + last) / 2, "all": 1
        }.get(own or self.weights, 1 + period % 2)  # fmt: skip
        return (1, -2)[criterion] * weight / (1 + self.rates[criterion]) ** (period * self.length)

    def diagrams(self):
        after = [] if self.final is None else [utility("End", self.final, ["A"])]
        criteria = (
            Criterion("Gain", discount=self.rates[0]),
            Criterion("Loss", minimise=True, weight=2, discount=self.rates[1]),
        )
        time = Time(self.last, self.length, weights=self.weights)
        nodes = (*self.before, *self.repeating, *after)
        end = {"parents": (f"A_{self.last}",), "weight": self.weight(self.last, 0, "all")}
        by_hand = (
            *self.before,
            *itertools.chain(*self.by_hand),
            *(n.updated(**end) for n in after),
        )
        return (
            Diagram(nodes, criteria=criteria, time=time, **self.settings),
            Diagram(by_hand, **self.settings),
        )


@pytest.mark.parametrize("seed", range(30))
def test_the_optimum_is_that_of_the_model_written_out(seed):
    pair = Pair(seed)
    repeating, by_hand = pair.diagrams()
    found, expected = engine.solve(repeating), engine.solve(by_hand)
    assert (found.guarantee, expected.guarantee) == ("optimal", "optimal")
    assert found.value == pytest.approx(expected.value, rel=1e-9)
    assert engine.evaluate(repeating, found.policies).value == pytest.approx(found.value, rel=1e-9)
    assert engine.solve(repeating, start=found.policies).value == pytest.approx(found.value)
    total = found.criteria["Gain"] - 2 * found.criteria["Loss"]
    assert total == pytest.approx(found.expected_utility)
    assert {n: each.sum() for n, each in found.trace.criteria.items()} == pytest.approx(
        found.criteria
    )
    unrolled, same = unrolled_solution(repeating, found)
    again = engine.evaluate(unrolled.diagram, same.policies)
    assert again.value == pytest.approx(found.value)
    assert again.criteria == pytest.approx(found.criteria) == same.criteria
    assert native.loads(native.dumps(repeating)) == engine.recalculate(repeating)


@pytest.mark.parametrize("seed", range(60, 70))
def test_the_trace_is_that_of_the_model_written_out(seed):
    pair = Pair(seed)
    repeating, by_hand = pair.diagrams()
    periods, fixed = range(pair.last + 1), {"Go": "no"} if "Go" in repeating else {}
    repeating = engine.edits.set_findings(repeating, {**fixed, "D": "no", "A": "2"})
    by_hand = engine.edits.set_findings(
        by_hand, {**fixed, **{f"D_{t}": "no" for t in periods}, "A_0": "2"}
    )
    found, expected = engine.solve(repeating), engine.solve(by_hand)
    means = means_by_period(repeating, found).values
    expected_means = engine.quantity_means(by_hand, expected).values
    for t in periods:
        for name in "AO":
            assert found.trace.marginals[name][t] == pytest.approx(
                expected.marginals[f"{name}_{t}"]
            )
        assert found.trace.utilities["U"][t] == pytest.approx(expected.utilities[f"U_{t}"])
        assert -2 * found.trace.utilities["V"][t] == pytest.approx(expected.utilities[f"V_{t}"])
        for name in ("Age", "C", "High"):
            assert means[name][t] == pytest.approx(expected_means[f"{name}_{t}"])


@pytest.mark.parametrize("seed", range(80, 86))
def test_a_solver_that_is_used_again_follows_edits(seed):
    diagram, solver = Pair(seed).diagrams()[0], engine.Solver()
    solver.solve(diagram)
    dearer = (diagram.criteria[0], replace(diagram.criteria[1], weight=0.5, discount=0.2))
    for edited in (engine.set_parameters(diagram, {"p": 0.05}), replace(diagram, criteria=dearer)):
        assert solver.solve(edited).value == pytest.approx(engine.solve(edited).value)
        assert not engine.same_problem(diagram, edited)
