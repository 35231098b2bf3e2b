"""Formulas that fail on part of their range, and means that do not exist.

Both are looked for on the continuous model, with every decision taken at random.
"""

import math
from collections.abc import Collection, Iterator

import numpy as np

from engine import expressions
from engine.arrays import Array, Bools, Floats
from engine.continuous.points import EDGE, OFF_CENTRE, Points
from engine.continuous.simulation import Paths, Simulator
from engine.continuous.world import World, noises_of
from engine.errors import ModelError
from engine.expressions import DISTRIBUTIONS, FormulaError, Reference
from engine.expressions.calculator import recording
from engine.expressions.functions import TRUNCATED
from engine.expressions.sums import constant
from engine.expressions.syntax import Call, Draw, Term
from engine.factors import Factor
from engine.model.calculated import no_value
from engine.model.continuity import continuous_nodes, finding_range, inputs_of
from engine.model.diagram import Diagram
from engine.model.node import Kind, Node
from engine.model.policy import Policies
from engine.model.problem import Problem, Unsolvable, named
from engine.wording import amount, listed

_PATHS = 2048
_NEGLIGIBLE = 1e-12  # weight of a path
_CREDIBLE = 6.0  # score; a failure beyond has a chance under one in a billion
_RAY = np.arange(4, EDGE + 0.5)  # scores
_BASES, _MOST_RAYS = 4, 256


@recording(None)
def check(diagram: Diagram, wanted: Collection[str] | None = None) -> float:
    """Raises ``Unsolvable``. Gives an estimate of the value beyond the farthest scores."""
    if (key := ("checked", frozenset(wanted or ()))) not in diagram.memo:
        simulator = Simulator(diagram, {}, wanted)
        if found := [p for node in simulator.nodes for p in _finding_problems(diagram, node)]:
            raise Unsolvable(found)
        points = simulator.points(_PATHS, np.random.default_rng(0))
        paths = simulator.follow(points, evidence=False)
        credible = (np.abs(points.scores[: len(simulator.continuous)]) < _CREDIBLE).all(0)
        credible &= points.weights > _NEGLIGIBLE
        _check_failures(paths, credible)
        beyond = _check_tails(simulator, points, wanted is None)
        if wanted is None:
            _check_poles(simulator, points, paths, credible)
        diagram.memo[key] = beyond
    neglected: float = diagram.memo[key]
    return neglected


def check_policies(diagram: Diagram, policies: Policies) -> None:
    """Refuses those that were made when a node was of another sort, or that see what is gone."""
    for name, policy in policies.items():
        node = diagram[name] if name in diagram.decision_order else None
        if node is None or (policy.amounts is None) == bool(node.between):
            raise ModelError(f"The policy for “{name}” does not match that node's options.")
        for seen in policy.observed:
            if seen not in diagram:
                raise ModelError(f"The policy for “{name}” uses “{seen}”, which it cannot see.")
            if (
                diagram[seen].states
                if seen in policy.continuous
                else seen in continuous_nodes(diagram) and seen not in policy.levels
            ):
                raise ModelError(f"The policy for “{name}” does not match the states of “{seen}”.")


@recording(None)
def check_rule(diagram: Diagram, policies: Policies) -> None:
    """Raises ``Unsolvable`` if the strategy that was found has no certain equivalent."""
    if _may_shun_risks(diagram):
        simulator = Simulator(diagram, policies)
        _check_tails(simulator, simulator.points(_PATHS, np.random.default_rng(0)), True)


def _may_shun_risks(diagram: Diagram) -> bool:
    """A risk that is worse than it seems does no harm to the answer, unless it is taken."""
    cautious = (diagram.risk_tolerance or 0) > 0
    return cautious and any(diagram[name].is_free for name in diagram.decisions)


def _finding_problems(diagram: Diagram, node: Node) -> Iterator[Problem]:
    if node.finding is None or node.name not in continuous_nodes(diagram):
        return
    try:
        low, high = finding_range(node.finding)
    except FormulaError as error:
        yield Problem(node.name, f"The evidence on {named(node)} cannot be read. {error}")
        return
    if node.between and not node.between[0] <= low == high <= node.between[1]:
        ends = " and ".join(map(amount, node.between))
        message = f"{named(node)} is fixed to {node.finding}. Fix it to one amount between {ends}."
        yield Problem(node.name, message)


def _check_failures(paths: Paths, credible: Bools) -> None:
    """Only where all before it is sound is a failure a node's own."""
    diagram, found, sound = paths.diagram, [], credible.copy()
    for name, failing in paths.failures.items():
        if (own := failing & sound).any() and not (
            diagram[name].states
            and continuous_nodes(diagram).isdisjoint(inputs_of(diagram, diagram[name]))
        ):
            path = int(np.where(own, paths.prior_weights, -1).argmax())
            found.append(_failure(paths, diagram[name], path, bool(failing.all())))
        sound &= ~failing
    if found:
        raise Unsolvable(found)


@np.errstate(all="ignore")
def _failure(paths: Paths, node: Node, path: int, always: bool) -> Problem:
    diagram = paths.diagram
    world = World(diagram, dict.fromkeys(noises_of(node), constant(0)))
    world.states = {name: Factor((), np.array(each[path])) for name, each in paths.states.items()}
    world.numbers = {name: [constant(each[path])] for name, each in paths.numbers.items()}
    situation = [
        f"{named(diagram[name], '{}')} is "
        + (
            diagram[name].outcomes[paths.states[name][path]]
            if diagram[name].states
            else amount(paths.numbers[name][path], digits=4)
        )
        for name in inputs_of(diagram, node)
    ]
    where = "" if always else " on part of its range"
    if situation and not always:
        where += f", such as when {listed(situation, most=4)}"
    if node.states and not (node.when and np.isnan(world.holds(node, node.when).values)):
        chances = [float(each.values) for each in world.probabilities(node)]
        if not any(map(math.isnan, chances)):
            given = listed([amount(each, digits=4) for each in chances], most=6)
            return Problem(
                node.name,
                f"The probabilities of {named(node)} fail{where}. They are {given}, but each must "
                "lie between 0 and 1, and they must sum to 1.",
            )
    reason = _complaint(world, node) if node.is_quantity else None
    reason = reason or no_value(expressions.parse(node.formula or "0"))
    remedy = "" if always else " Bound what goes into it, as truncate(normal(10, 4), 0) does."
    return Problem(node.name, f"The formula of {named(node)} fails{where}. {reason}{remedy}")


def _complaint(world: World, node: Node) -> str | None:
    """Of the first distribution whose arguments are not allowed."""
    for function, arguments in world.calls(node):
        name = function.removeprefix(TRUNCATED)
        if name in DISTRIBUTIONS and not any(map(math.isnan, arguments)):
            own = arguments[2 * (name != function) : -1]
            if complaint := DISTRIBUTIONS[name].complaint(*own):
                return complaint
            if name != function and math.isnan(DISTRIBUTIONS[name].truncated(*arguments)):
                return "The distribution has next to nothing between the bounds of its truncation."
    return None


@np.errstate(all="ignore")
def _check_tails(simulator: Simulator, points: Points, needs_mean: bool) -> float:
    """Each score in turn goes out to either edge, from a few ordinary paths."""
    count = len(simulator.continuous)
    if not count:
        return 0.0
    axes = np.unique(np.linspace(0, count - 1, _MOST_RAYS).astype(int))
    bases = points.scores[:, np.argsort(-points.weights[: 8 * _BASES])[:_BASES]].clip(-2, 2)
    if len(simulator.nodes) * len(axes) > 2**16:
        bases = bases[:, :1]
    steps = np.outer((-1, 1), np.append(0, _RAY)) + OFF_CENTRE
    scores = (
        np.zeros((len(bases), len(axes), bases.shape[1], *steps.shape))
        + bases[:, None, :, None, None]
    )
    scores[axes, np.arange(len(axes))] = steps
    shape, far = scores.shape[1:], np.abs(np.broadcast_to(steps, scores.shape[1:])).ravel()
    paths = simulator.follow(Points(scores.reshape(len(scores), -1), np.exp(-(far**2) / 2)), False)
    _check_failures(paths, far < _CREDIBLE + 0.5)
    if not needs_mean:
        return 0.0

    def weighed(values: Floats, tilt: float = 0.0) -> Floats:
        """The logarithm of what each point adds to the mean."""
        values = values.reshape(shape)
        change = values[..., 1:] - values[..., :1]
        size = tilt * change if tilt else np.log(np.abs(change))
        return np.asarray(size - _RAY**2 / 2)

    tolerance = simulator.diagram.risk_tolerance
    if _may_shun_risks(simulator.diagram) and not simulator.policies:
        tolerance = None
    logs = weighed(paths.totals)
    if (runaway := _never_falls(logs)).any():
        culprit = next(
            (
                name
                for name in _behind_utilities(paths)
                if (_never_falls(weighed(paths.numbers[name])) & runaway).any()
            ),
            None,
        )
        raise _no_mean(
            simulator,
            culprit or simulator.continuous[axes[runaway.nonzero()[0][0]]].node,
            "its tail is too heavy",
        )
    if tolerance and (runaway := _never_falls(weighed(paths.totals, -1 / tolerance))).any():
        node = simulator.diagram[simulator.continuous[axes[runaway.nonzero()[0][0]]].node]
        raise Unsolvable([Problem(
            node.name,
            f"With this risk tolerance, the certain equivalent rests on outcomes of {named(node)} "
            "that are rarer than one in 10¹⁹, or does not exist. Bound it, or raise the tolerance.",
        )])  # fmt: skip
    decay = np.nan_to_num(logs[..., -2] - logs[..., -1], nan=1).clip(0.1)
    beyond = np.nan_to_num(np.exp(logs[..., -1]) / decay, posinf=0) / math.sqrt(2 * math.pi)
    return 2 * float(beyond.mean(1).sum())


def _never_falls(logs: Floats) -> Bools:
    """Over the last three points that have a value, so that one step is not taken for a slope.

    The farthest two are left out, since there a probability near 1 has no digits left.
    """
    valued = logs[..., :-2] < np.inf
    last = (valued.cumprod(-1).sum(-1, keepdims=True) - 1).clip(2)
    rises = np.diff(np.take_along_axis(logs, last + np.arange(-2, 1), -1))
    return np.asarray(((rises > -0.02) & (rises < np.inf)).all(-1))


@np.errstate(all="ignore")
def _check_poles(simulator: Simulator, points: Points, paths: Paths, credible: Bools) -> None:
    """Close in on the largest total, along a line through the most extreme path."""
    diagram, count = simulator.diagram, len(simulator.continuous)
    if not count or not any(_divides(diagram, diagram[n]) for n in _behind_utilities(paths)):
        return
    usual = np.nanmedian(paths.totals)
    through = points.scores[:, [np.nan_to_num(np.abs(paths.totals - usual) * credible).argmax()]]

    def along(stretches: Floats) -> Paths:
        scores = np.repeat(through, len(stretches), 1)
        scores[:count] = (scores[:count] * stretches).clip(-_CREDIBLE, _CREDIBLE)
        return simulator.follow(Points(scores, np.ones(len(stretches))), evidence=False)

    centre, reach = 1.0, 0.25
    for _ in range(4):
        stretches = centre + reach * np.linspace(-1, 1, 257)
        best = int(np.nan_to_num(np.abs(along(stretches).totals - usual), nan=np.inf).argmax())
        centre, reach = float(stretches[best]), reach / 100
        if best in (0, len(stretches) - 1):
            return
    near = along(centre + np.array([-1e-7, -1e-5, -1e-3, 1e-7, 1e-5, 1e-3]))

    def soars(values: Array) -> bool:
        sizes = np.abs(np.diff(values.reshape(2, 3)))
        return bool((sizes[:, 0] > 80 * sizes[:, 1]).any() and sizes[:, 1].any())

    if soars(near.totals):
        culprit = next(
            name
            for name in _behind_utilities(near)
            if soars(near.numbers[name]) or diagram.counts_in_total(name)
        )
        raise _no_mean(
            simulator, culprit, "it divides by something that can come as near as you like to 0"
        )


def _behind_utilities(paths: Paths) -> list[str]:
    """The continuous nodes that lead to the total, the utilities in it last."""
    diagram = paths.diagram
    ends = [name for name in paths.numbers if diagram.counts_in_total(name)]
    needed = diagram.ancestors(*ends).difference(ends)
    return [
        n
        for n in (*filter(needed.__contains__, paths.numbers), *ends)
        if n in continuous_nodes(diagram)
    ]


def _divides(diagram: Diagram, node: Node) -> bool:
    """Whether its formulas could have a pole."""
    continuous = continuous_nodes(diagram)

    def varies(term: Term) -> bool:
        if isinstance(term, Call):
            return any(map(varies, term.arguments))
        return term.name in continuous if isinstance(term, Reference) else isinstance(term, Draw)

    def risky(term: Term) -> bool:
        if not isinstance(term, Call):
            return False
        place = {"/": 1, "^": 0, "tan": 0}.get(term.function)
        return (place is not None and varies(term.arguments[place])) or any(
            map(risky, term.arguments)
        )

    def has_pole(text: str) -> bool:
        try:
            return risky(expressions.parse(text).tree)
        except FormulaError:  # in a cell that cannot arise
            return False

    cells = () if node.cell_formulas is None else node.cell_formulas.flat
    texts = filter(None, {node.formula, *cells})
    return node.kind is not Kind.DECISION and any(map(has_pole, texts))


def _no_mean(simulator: Simulator, name: str, cause: str) -> Unsolvable:
    message = (
        f"{named(simulator.diagram[name])} has no mean, because {cause}, and the total depends on "
        "it. Bound it, or what goes into it, with truncate, min or max."
    )
    return Unsolvable([Problem(name, message)])
