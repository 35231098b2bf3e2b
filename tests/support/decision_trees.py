"""Random asymmetric problems, and their answers by rolling back the whole decision tree.

Nothing is shared with the lowering: each condition comes with its own meaning in Python.
"""

import functools
import itertools
import math
import random

import engine
from engine import Kind

NA = "n/a"


@functools.cache
def _always(parts, joiner, possible):
    names, outcomes = zip(*possible, strict=True)
    return all(
        joiner((case[names.index(name)] == state) == (sign == "=") for name, sign, state in parts)
        for case in itertools.product(*outcomes)
    )


class Problem:
    """``world`` maps each chance node and decision to a state or n/a."""

    def __init__(self, seed, recall="perfect", free_order=False, size=(5, 7)):
        self.rng = rng = random.Random(seed)
        self.recall, self.free_order = recall, free_order
        self.nodes, self.tests, self.tables, self.earlier = {}, {}, {}, {}
        self.tolerance, self.product = rng.choice([(None, False)] * 3 + [(9, False), (None, True)])
        for index in range(rng.randint(*size)):
            (self._decision if rng.random() < 0.45 else self._chance)(f"N{index}")
        for index in range(rng.randint(2, 3)):
            self._utility(f"U{index}")
        self.diagram = engine.Diagram.of(
            *self.nodes.values(),
            recall=recall,
            free_order=free_order,
            risk_tolerance=self.tolerance,
            combination="product" if self.product else "sum",
        )
        self.decisions = self.diagram.decisions

    def _some(self, most, least=0):
        names = [name for name, node in self.nodes.items() if node.states]
        return self.rng.sample(names, min(len(names), self.rng.randint(least, most)))

    def _condition(self, names, chance):
        """Its text, or "". ``tests`` keeps the nodes and states behind each text."""
        if not names or self.rng.random() > chance:
            return ""
        names = self.rng.sample(names, min(len(names), self.rng.choice([1, 1, 2])))
        parts = [(n, self.rng.choice(["=", "=", "<>"]), self.rng.choice("ab")) for n in names]
        joiner = self.rng.choice(["and", "or"])
        text = f" {joiner} ".join(f'{name} {sign} "{state}"' for name, sign, state in parts)
        self.tests[text] = tuple(parts), all if joiner == "and" else any
        return text

    def _add(self, node, *texts):
        named = [name for text in texts if text for name, _, _ in self.tests[text][0]]
        sources = {*node.parents, *named}
        self.earlier[node.name] = sources.union(*(self.earlier[name] for name in sources))
        self.nodes[node.name] = node

    def _rows(self, parents):
        return list(itertools.product(*(self.nodes[name].outcomes for name in parents)))

    def _chance(self, name):
        rng, parents, table = self.rng, self._some(2), {}
        states, when = ["a", "b", "c"][: rng.choice([2, 2, 3])], self._condition(self._some(2), 0.5)
        for row in self._rows(parents):
            weights = [rng.randint(0, 4) for _ in states]
            weights[rng.randrange(len(states))] += 1
            table[row] = [weight / sum(weights) for weight in weights]
        revealed = ""
        if self.recall == "perfect" and rng.random() < 0.5:
            decisions = [n for n, node in self.nodes.items() if node.kind is Kind.DECISION]
            revealed = self._condition(decisions, 0.7) or "1"
        flat = [p for column in table.values() for p in column]
        self.tables[name] = table
        self._add(engine.chance(name, states, flat, parents, when=when, revealed=revealed), when)
        blind = all(self.nodes[each].kind is Kind.CHANCE for each in self.earlier[name])
        if blind and not when and rng.random() < 0.3 and all(map(min, table.values())):
            self.nodes[name] = self.nodes[name].updated(finding="a")

    def _decision(self, name):
        rng, parents = self.rng, self._some(1 if self.free_order else 2)
        options, when = ["a", "b", "c"][: rng.choice([2, 2, 3])], self._condition(parents, 0.4)
        available = {
            option: self._condition(parents, 0.5)
            for option in rng.sample(options, len(options) - 1)
        }
        seen_when = {}
        for extra in self._some(1):
            if extra not in parents and self.nodes[extra].kind is Kind.CHANCE and parents:
                seen_when[extra] = self._condition(parents, 1)
        finding = rng.choice(options) if rng.random() < 0.1 else None
        node = engine.decision(
            name, options, [*parents, *seen_when],
            when=when, available=available, seen_when=seen_when, finding=finding,
        )  # fmt: skip
        self._add(node, when, *available.values(), *seen_when.values())

    def _utility(self, name):
        parents, when = self._some(3, 2), self._condition(self._some(2), 0.3)
        table = {row: self.rng.randint(0 if self.product else -9, 9) for row in self._rows(parents)}
        self.tables[name] = table
        self._add(engine.utility(name, list(table.values()), parents, when=when), when)

    def holds(self, text, known):
        """Whatever the nodes that are not known may be."""
        if text in ("", "1"):
            return True
        parts, joiner = self.tests[text]
        possible = {n: (known[n],) if n in known else self.nodes[n].outcomes for n, _, _ in parts}
        return _always(parts, joiner, tuple(possible.items()))

    def options(self, name, known):
        node = self.nodes[name]
        if not self.holds(node.when, known):
            return [NA]
        options = [o for o in node.states if self.holds(node.available.get(o, ""), known)]
        return [node.finding] if node.finding in options else options

    def worlds(self):
        """Each with its probability given its decisions, and its total utility."""
        cases = [({}, 1.0, 1.0 if self.product else 0.0)]
        for name, node in self.nodes.items():
            grown = []
            for world, weight, total in cases:
                row, happens = tuple(map(world.get, node.parents)), self.holds(node.when, world)
                if node.kind is Kind.DECISION:
                    grown += [(world | {name: o}, weight, total) for o in self.options(name, world)]
                elif node.kind is Kind.UTILITY:
                    value = self.tables[name][row] if happens else int(self.product)
                    grown.append((world, weight, total * value if self.product else total + value))
                elif not happens:
                    grown.append((world | {name: NA}, weight, total))
                else:
                    chances = zip(node.states, self.tables[name][row], strict=True)
                    grown += [
                        (world | {name: state}, weight * p, total)
                        for state, p in chances
                        if p and node.finding in (None, state)
                    ]
            cases = grown
        return cases

    def known(self, world, taken, deciding=None):
        """What is seen of a world once these decisions are taken."""
        return self._sight(taken, deciding)(world)

    def _sight(self, taken, deciding):
        watchers = self.decisions if self.free_order else [*taken, *filter(None, [deciding])]
        if self.recall == "limited":
            taken, watchers = [], [deciding]
        arcs = [
            (p, self.nodes[d].seen_when.get(p, "")) for d in watchers for p in self.nodes[d].parents
        ]
        arcs += [(name, node.revealed) for name, node in self.nodes.items() if node.revealed]
        pending = set(self.decisions) - set(taken) if self.recall == "perfect" else set()
        arcs = [(n, text) for n, text in arcs if pending.isdisjoint({n, *self.earlier[n]})]

        def seen(world):
            known = {name: world[name] for name in taken}
            while new := [n for n, text in arcs if n not in known and self.holds(text, known)]:
                known |= {name: world[name] for name in new}
            return known

        return seen

    def _gain(self, cases):
        """What is maximised, before dividing by the probability."""
        if self.tolerance:
            return -sum(weight * math.exp(-total / self.tolerance) for _, weight, total in cases)
        return sum(weight * total for _, weight, total in cases)

    def value(self, cases, gain=None):
        mean = (self._gain(cases) if gain is None else gain) / sum(case[1] for case in cases)
        return -self.tolerance * math.log(-mean) if self.tolerance else mean

    def optimum(self):
        cases = self.worlds()
        best = self._by_strategies(cases) if self.recall == "limited" else self._rolled(cases, [])
        return best and self.value(best)

    def _rolled(self, cases, taken, met=None):
        """The cases that the best strategy leads to. Other orders may have ``met`` them before."""
        met, key = {} if met is None else met, (frozenset(taken), *map(id, cases))
        if key not in met:
            met[key] = self._rolled_afresh(cases, taken, met)
        return met[key]

    def _rolled_afresh(self, cases, taken, met):
        left = [name for name in self.decisions if name not in taken]
        if not left or len(cases) == 1:
            return cases
        ready = (
            [n for n in left if self.earlier[n].isdisjoint(left)] if self.free_order else left[:1]
        )
        situations, reached = {}, []
        seen = self._sight(taken, None if self.free_order else ready[0])
        for case in cases:
            situations.setdefault(frozenset(seen(case[0]).items()), []).append(case)
        for alike in situations.values():
            branches = (
                self._rolled([c for c in alike if c[0][name] == option], [*taken, name], met)
                for name in ready
                for option in {case[0][name] for case in alike}
            )
            reached += max(branches, key=self._gain)
        return reached

    def _by_strategies(self, cases, most=400):
        """None if there are too many to try."""
        sights = [
            [(name, frozenset(self.known(world, [], name).items())) for name in self.decisions]
            for world, _, _ in cases
        ]
        rows = {row: self.options(row[0], dict(row[1])) for sight in sights for row in sight}
        if math.prod(map(len, rows.values())) > most:
            return None
        strategies = (
            dict(zip(rows, each, strict=True)) for each in itertools.product(*rows.values())
        )
        return max(
            (
                [
                    c
                    for c, sight in zip(cases, sights, strict=True)
                    if all(s[r] == c[0][r[0]] for r in sight)
                ]
                for s in strategies
            ),
            key=self._gain,
        )

    def following(self, solution):
        """The cases that a solution leads to, using only what it may see at each point."""
        return [case for case in self.worlds() if self._obeys(case[0], solution)]

    def _obeys(self, world, solution):
        taken, step = [], solution.plan
        while step is not None:
            outcome = self.nodes[step.node].outcomes.index(world[step.node])
            if outcome not in step.branches:
                return False
            step = step.branches[outcome]
        for name, policy in () if solution.plan else solution.policies.items():
            known = self.known(world, taken, name)
            assert all(n in known or n in policy.sometimes_unseen for n in policy.observed)
            row = (
                self.nodes[n].outcomes.index(known[n]) if n in known else -1
                for n in policy.observed
            )
            if policy.options[policy.choices[tuple(row)]] != world[name]:
                return False
            taken.append(name)
        return True
