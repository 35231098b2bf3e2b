"""Teams whose agents each remember their own readings, from the literature and at random."""

import itertools
from dataclasses import dataclass

import numpy as np

from engine import Diagram, chance, decision, utility
from engine.model.time import Time


@dataclass(frozen=True)
class Team:
    """A decentralised POMDP. In each table, ``acts`` stands for an axis for each agent."""

    start: np.ndarray  # [state]
    moves: np.ndarray  # [state, acts, next state]
    readings: list[np.ndarray]  # for each agent: [next state, acts, reading]
    rewards: np.ndarray  # [state, acts]

    def staged(self, horizon: int, sees_own_acts: bool = False) -> Diagram:
        agents, states = range(len(self.readings)), _states(len(self.start))
        nodes, seen = [chance("State 0", states, self.start)], [[] for _ in agents]
        for t in range(horizon):
            acts = [f"Act {agent}.{t}" for agent in agents]
            nodes += [decision(acts[a], self._options(a), seen[a]) for a in agents]
            nodes.append(utility(f"Reward {t}", self.rewards, [f"State {t}", *acts]))
            if t == horizon - 1:
                break
            nodes.append(chance(f"State {t + 1}", states, self.moves, [f"State {t}", *acts]))
            for agent, table in enumerate(self.readings):
                name = f"Reading {agent}.{t + 1}"
                nodes.append(
                    chance(name, _states(table.shape[-1]), table, [f"State {t + 1}", *acts])
                )
                seen[agent] = [*seen[agent], *[acts[agent]] * sees_own_acts, name]
        return Diagram(tuple(nodes), recall="limited")

    def framed(self, horizon: int) -> Diagram:
        """The same problem as one repeating frame, with memory drawn as arcs from the past."""
        acts = [f"Act{agent}" for agent in range(len(self.readings))]
        before = [f"previous({act})" for act in acts]
        states, causes = _states(len(self.start)), ["previous(State)", *before]
        nodes = [
            chance("State", states, self.moves, causes, repeats=True, first=self.start),
            utility("Reward", self.rewards, ["State", *acts], repeats=True),
        ]
        for agent, table in enumerate(self.readings):
            name, readings = f"Reading{agent}", _states(table.shape[-1])
            lags = [f"previous({name}, {lag})" for lag in range(2, horizon - 1)]
            seen = [name, f"previous({name})", *lags]
            nodes += [
                chance(name, readings, table, ["State", *before], repeats=True, starts=1),
                decision(acts[agent], self._options(agent), seen, repeats=True),
            ]
        return Diagram(tuple(nodes), recall="limited", time=Time(horizon - 1, weights="all"))

    def _options(self, agent: int) -> list[str]:
        return _states(self.rewards.shape[1 + agent])


def _states(count: int) -> list[str]:
    return [f"s{state}" for state in range(count)]


def tiger(accuracies: tuple[float, ...] = (0.85, 0.85), treasure: float = 10) -> Team:
    """Nair and others' tiger: each agent listens (0) or opens a door, which starts a new round."""
    count = len(accuracies)
    acts, listening = (3,) * count, (slice(None), *[0] * count)
    moves, rewards = np.full((2, *acts, 2), 0.5), np.zeros((2, *acts))
    moves[listening] = np.eye(2)
    readings = [np.full((2, *acts, 2), 0.5) for _ in accuracies]
    for table, accuracy in zip(readings, accuracies, strict=True):
        table[listening] = np.where(np.eye(2), accuracy, 1 - accuracy)
    for state, *chosen in itertools.product(range(2), *map(range, acts)):
        eaten, listeners = chosen.count(1 + state), chosen.count(0)
        prize = -100 / eaten if eaten else treasure * (count - listeners)
        rewards[(state, *chosen)] = prize - listeners
    return Team(np.full(2, 0.5), moves, readings, rewards)


def broadcast(refills: tuple[float, ...] = (0.9, 0.1), accuracy: float = 0.9) -> Team:
    """After Hansen, Bernstein and Zilberstein: a message gets through if only one node sends."""
    count = len(refills)
    buffers = list(itertools.product(range(2), repeat=count))
    shape = (len(buffers), *[2] * count)
    moves, rewards, heard = np.zeros((*shape, len(buffers))), np.zeros(shape), np.zeros((*shape, 2))
    for (state, full), sends in itertools.product(enumerate(buffers), buffers):
        alone = sum(sends) == 1
        rewards[(state, *sends)] = alone and full[sends.index(1)]
        kept = np.where(np.array(full) & ~(np.array(sends, bool) & alone), 1, refills)
        moves[(state, *sends)] = np.where(buffers, kept, 1 - kept).prod(1)
        heard[(state, *sends)] = np.where([sum(sends) < 2, sum(sends) > 1], accuracy, 1 - accuracy)
    return Team(np.eye(len(buffers))[-1], moves, [heard] * count, rewards)


def recycling() -> Team:
    """After Amato, Bernstein and Zilberstein: robots that know only their own batteries.

    Each recharges (0), fetches a small can, or helps with the big one, which takes both.
    """
    drained = np.array([[0, 0.3, 0.5], [0, 0.8, 0.7]])  # [low before, act]; a flat one is rescued
    battery = np.stack([1 - drained, drained], axis=-1)
    moves = np.einsum("iak,jbl->ijabkl", battery, battery).reshape(4, 3, 3, 4)
    own = np.array([[0, 2, 0], [0, -0.4, -3]])
    rewards = (own[:, None, :, None] + own[None, :, None, :]).reshape(4, 3, 3)
    rewards[:, 2, 2] += 5
    levels = [np.eye(2)[low] for low in np.divmod(np.arange(4), 2)]
    readings = [np.broadcast_to(level[:, None, None], (4, 3, 3, 2)) for level in levels]
    return Team(np.eye(4)[0], moves, readings, rewards)


def random_team(agents: int = 2, states: int = 3, options: int = 2, seed: int = 0) -> Team:
    """No two histories give the same belief, so nothing can be merged."""
    rng, shape = np.random.default_rng(seed), (states, *[options] * agents)
    return Team(
        rng.dirichlet([1] * states),
        rng.dirichlet([0.5] * states, shape),
        [rng.dirichlet([0.5] * 2, shape) for _ in range(agents)],
        rng.uniform(0, 10, shape),
    )
