"""Probabilistic analysis: ``python -m benchmarks.uncertainty``.

meugui, heormodel and hand-written NumPy each do 10,000 draws of one HIV model, sampling included.
"""

import resource
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

import engine
from benchmarks.peers import SHARED, best_time
from engine import Diagram, Parameter, decision, utility
from engine.copies import altered
from engine.model.parameter_edits import update_parameter
from meugui.resources import EXAMPLES
from tests.support import examples, markov, uncertain

OPENMARKOV = SHARED.parent / "cases" / "openmarkov"
DRAWS, PRICE, PERIODS = 10_000, 10_000.0, 20
# The file's numbers, with the states in the order A, B, C, dead.
COUNTS = [[1251, 350, 116, 17], [731, 512, 15], [1312, 437]]
EARLY = np.array(  # under the combination, in its first two years; certain in the file
    [
        [0.857989, 0.102818, 0.034103, 0.00509],
        [0, 0.786729, 0.207163, 0.006108],
        [0, 0, 0.87275, 0.12725],
        [0, 0, 0, 1],
    ]
)
CARE = np.array([[1701.0, 1774, 6948], [1055, 1278, 2059]])
ALIVE = np.array([1.0, 1, 1, 0])


def by_hand() -> float:
    random = np.random.default_rng(0)
    benefits = []
    moves = np.zeros((2, 4, 4, DRAWS))  # the file gives each therapy its own Dirichlet rows
    for therapy in range(2):
        for state, counts in enumerate(COUNTS):
            moves[therapy, state, state:] = random.dirichlet(counts, DRAWS).T
    moves[:, 3, 3] = 1
    care = random.exponential(CARE[..., None], (2, 3, DRAWS)).sum(0)
    for therapy in range(2):
        cohort, cost, life = np.zeros((4, DRAWS)), np.zeros(DRAWS), np.zeros(DRAWS)
        cohort[0] = 1
        for period in range(1, PERIODS + 1):
            early = therapy == 1 and period <= 2
            cohort = (
                np.einsum("ab,ad->bd", EARLY, cohort)
                if early
                else np.einsum("abd,ad->bd", moves[therapy], cohort)
            )
            alive = 1 - cohort[3]
            cost += np.einsum("ad,ad->d", care, cohort[:3]) + alive * (4364.5 if early else 2278)
            life += alive
        benefits.append(PRICE * life - cost)
    return float(np.max(benefits, 0).mean() - np.mean(benefits, 1).max())


def by_heormodel() -> float:
    from heormodel.models import CohortSpec, MarkovModel
    from heormodel.params import Dirichlet, Gamma, ParameterSet
    from heormodel.run import SeedManager, run_psa
    from heormodel.voi import evpi

    rows = {
        f"{t}{s}": Dirichlet(tuple(c), names=tuple(map(str, range(len(c)))))
        for t in "mc"
        for s, c in enumerate(COUNTS)
    }
    costs = {f"care{k}{s}": Gamma(1, mean) for (k, s), mean in np.ndenumerate(CARE)}

    def model(drawn, therapy):
        moves, drugs = np.zeros((PERIODS, 4, 4)), np.full((PERIODS + 1, 1), 2278.0)
        for state, counts in enumerate(COUNTS):
            moves[:, state, state:] = [drawn[f"{therapy}{state}[{n}]"] for n in range(len(counts))]
        moves[:, 3, 3] = 1
        if therapy == "c":
            moves[:2], drugs[1:3] = EARLY, 4364.5
        care = [*(drawn[f"care0{s}"] + drawn[f"care1{s}"] for s in range(3)), 0]
        counted = np.arange(PERIODS + 1)[:, None] > 0
        return CohortSpec(moves, counted * (care + drugs * ALIVE), counted * ALIVE)

    markov_model = MarkovModel(
        states=("A", "B", "C", "dead"), interventions=("m", "c"), transitions_and_rewards=model,
        n_cycles=PERIODS, discount_rate=0, cycle_correction="none",
    )  # fmt: skip
    draws = ParameterSet(rows | costs).sample(DRAWS, seed=SeedManager(1).generator())
    return float(evpi(run_psa(markov_model, draws, progress=False).outcomes, wtp=PRICE))


def beside_others() -> None:
    diagram = engine.load(OPENMARKOV / "MID-dmhee-4.7.pgmx")
    priced = tuple(
        each if each.minimise else replace(each, weight=PRICE) for each in diagram.criteria
    )
    diagram = replace(diagram, criteria=priced)
    diagram = engine.recalculate(diagram)

    def fresh() -> Diagram:
        return altered(diagram, memo={})

    print("| by | EVPI | ms |\n|---|--:|--:|")
    runs: dict[str, Callable[[], float]] = {
        "meugui": lambda: engine.uncertainty(fresh(), DRAWS).evpi,
        "meugui, again on the same model": lambda: engine.uncertainty(diagram, DRAWS).evpi,
        "NumPy, by hand": by_hand,
        "heormodel": by_heormodel,
    }
    for name, run in runs.items():
        run()
        found, seconds = best_time(run)
        print(f"| {name} | {found:,.0f} | {1e3 * seconds:,.0f} |", flush=True)


def with_spread(diagram: Diagram, *names: str) -> Diagram:
    """Each of these parameters, or of all, is uncertain by a tenth."""
    for each in diagram.parameters:
        if each.name in names or not names:
            law = f"{'beta_se' if each.value < 1 else 'gamma_se'}({each.name}, {each.name} / 10)"
            diagram = update_parameter(diagram, each.name, distribution=law)
    return diagram


def priced_pigs(months: int) -> Diagram:
    pigs = examples.pigs(months, "limited")
    weighted = [
        node.updated(weight=f"w{n}") for n, node in enumerate(pigs.of_kind(engine.Kind.UTILITY))
    ]
    weights = tuple(
        Parameter(f"w{n}", 1, distribution="gamma_se(1, 0.3)") for n in range(len(weighted))
    )
    return replace(pigs, parameters=weights).with_nodes(*weighted)


def many_parameters(count: int = 200) -> Diagram:
    gains = (utility(f"U{n}", [f"a{n} * b{n}", 1], ["Act"]) for n in range(count // 2))
    names = (f"{letter}{n}" for n in range(count // 2) for letter in "ab")
    parameters = tuple(Parameter(name, 1, distribution="gamma_se(1, 0.2)") for name in names)
    return Diagram.of(decision("Act", ["yes", "no"]), *gains, parameters=parameters)


def held(diagram: Diagram) -> Diagram:
    return diagram.with_nodes(*(diagram[n].updated(same_policy=True) for n in diagram.decisions))


def shapes() -> None:
    print("\n| model | draws | s | peak so far, MB |\n|---|--:|--:|--:|")
    for name, (diagram, draws) in {
        "Sick-Sicker": (uncertain.sick_sicker(), DRAWS),
        "three decisions in sequence": (
            with_spread(engine.load(EXAMPLES / "drug_development.meu")),
            DRAWS,
        ),
        "a decision in each of 20 periods": (
            engine.load(EXAMPLES / "machine_replacement.meu"),
            DRAWS,
        ),
        "200 parameters": (many_parameters(), DRAWS),
        "limited recall, 64 strategies": (priced_pigs(4), DRAWS),
        "limited recall, 1,024 strategies": (priced_pigs(6), DRAWS),
        "1,000 periods of 10 states": (with_spread(markov.cohort(1000), "worsen", "death"), DRAWS),
        "the same with a life table": (
            with_spread(markov.cohort(1000, varying=True), "worsen"),
            DRAWS,
        ),
        "10/50/90 quantities": (with_spread(engine.load(EXAMPLES / "drug_estimates.meu")), DRAWS),
        "one policy for 20 periods": (
            held(engine.load(EXAMPLES / "machine_replacement.meu")),
            DRAWS,
        ),
        "cochlear implants": (engine.load(OPENMARKOV / "MID-Cochlear.pgmx"), 1000),
        "HIV": (uncertain.hiv(), 1_000_000),
    }.items():
        start = time.perf_counter()
        study = engine.uncertainty(diagram, draws, time_limit=20)
        seconds, peak = (
            time.perf_counter() - start,
            resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
        )
        print(f"| {name} | {study.draws:,} | {seconds:.2f} | {peak / 1024:.0f} |", flush=True)


if __name__ == "__main__":
    engine.warm_up()
    engine.uncertainty(uncertain.two_normals())
    beside_others()
    shapes()
