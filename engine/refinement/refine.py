"""Solving on finer and finer grids, until the error is slight or the time is up."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from engine.continuous import checks, grids, points
from engine.continuous.discretise import Discretiser, first_discretiser
from engine.continuous.discretised import Discretised
from engine.continuous.estimates import spreads
from engine.continuous.roles import Roles
from engine.continuous.warming import warm_up
from engine.continuous.world import Noise
from engine.errors import Cancelled, TooLarge
from engine.lift.solution import Approximation, Solution
from engine.lowering import problems
from engine.model import validation
from engine.model.diagram import Diagram
from engine.model.formulas import recalculate
from engine.model.policy import Policies
from engine.model.problem import Unsolvable
from engine.options import Options
from engine.refinement.accuracy import Accuracy
from engine.refinement.brevity import Brevity
from engine.refinement.effort import effort_of
from engine.refinement.errors import Stage, Verdict
from engine.refinement.grid_solver import GridSolver, Solve
from engine.refinement.lifting import lifted
from engine.refinement.needs import doubt, needs_of
from engine.refinement.simulating import Trials
from engine.solvers.monitor import Progress
from engine.solvers.records import Ending, Guarantee, Sweep
from engine.solvers.run import Clock

_FINEST = 256.0
_FIRST_EFFORT, _STEEPEST_STEP = 4e6, 16  # entries; times the work of the grid before
_ENTRIES_PER_SECOND = 5e7  # at the slowest
_SEARCHED_GRIDS = 3  # after which a strategy that is not proved is only improved
_RESPONSE_SHARE = 0.4  # of the time left, for improving it on grids of one fineness


def refine(
    solve: Solve,
    diagram: Diagram,
    options: Options,
    clock: Clock,
    start: Policies | None,
    keep: Policies,
    brevity: Brevity | None = None,
) -> Solution:
    """``solve`` is for discrete diagrams. The diagram must not repeat in time."""
    diagram = recalculate(diagram)
    if any(problem.blocks_solving for problem in validation.written_problems(diagram)):
        raise Unsolvable([problem for problem in problems(diagram) if problem.blocks_solving])
    checks.check_policies(diagram, keep)
    with clock.held():
        warm_up()
    solver = GridSolver(solve, options, clock, keep)
    refinement = _Refinement(solver, diagram, options, clock, keep, brevity)
    refinement.begin(start)
    try:
        while (finer := refinement.finer()) and refinement.take(finer, finer.result()):
            pass
    except Cancelled:
        refinement.ending = "stopped"
    except TooLarge:  # the grids that fit have given the answer
        pass
    return refinement.result()


class _Refinement:
    def __init__(
        self,
        solver: GridSolver,
        diagram: Diagram,
        options: Options,
        clock: Clock,
        keep: Policies,
        brevity: Brevity | None,
    ) -> None:
        self.ending: Ending = "finished"
        self._solver, self._diagram, self._options = solver, diagram, options
        self._clock, self._keep, self._brevity = clock, keep, brevity
        self._check = clock.stop.raise_if_stopped
        neglected = checks.check(diagram)
        self._ranges = grids.ranges(diagram, Roles(diagram).gridded, keep)
        self._trials = Trials(diagram, options.seed)
        self._stages: list[Stage] = []
        self._accuracy = Accuracy(self._stages, self._trials, neglected, brevity)
        self._history: list[Sweep] = []
        self._wanted: Mapping[str, grids.Need] = {}
        self._windows: Mapping[Noise, points.Window] = {}
        self._bound: float | None = None  # from the last grid that was searched
        self._round = 0.0  # seconds, of one round of best responses
        self._started = self._seconds = 0.0  # when the last grid was done, and how long it took

    def begin(self, start: Policies | None) -> None:
        """The first grid is quick, and leaves room for a finer one to judge it by."""
        first, grid = self._first_grid()
        self._policies, fineness = start, first.fineness
        self._needs_one_grid = bool(self._brevity) and grid.is_exact
        if self._needs_one_grid:
            self.take(first, grid)
            return
        self._effort = effort_of(grid, fineness, self._check, self._keep)
        while self._effort.at(fineness) > _FIRST_EFFORT and fineness > grids.COARSEST:
            fineness = max(fineness / math.sqrt(2), grids.COARSEST)
        if fineness < first.fineness:
            first = self._discretiser(first.roles, fineness)
            grid = first.result()
        self.take(first, grid)

    def _first_grid(self) -> tuple[Discretiser, Discretised]:
        """An exact one is kept with a variant, in which several strategies may be valued."""
        memo = self._diagram.memo if self._brevity else {}
        found: tuple[Discretiser, Discretised] | None = memo.get("exact grid")
        if found:
            return found
        first = first_discretiser(self._diagram, self._ranges, self._options.seed, self._check)
        if first.work > 2 * _FIRST_EFFORT and first.fineness > grids.COARSEST:
            first = self._discretiser(first.roles, first.fineness / 2)
        if (grid := first.result()).is_exact:
            memo["exact grid"] = first, grid
        return first, grid

    def take(self, discretiser: Discretiser, grid: Discretised) -> bool:
        """Solve one grid, and show the answer so far. False if the grid was too much to solve."""
        before = self._stages[-1] if self._stages else None
        if (
            before
            and len(self._stages) >= _SEARCHED_GRIDS
            and before.solution.guarantee != "optimal"
        ):
            grid, solved = self._improved(discretiser, grid, before.solution.policies)
        else:
            soluble = not self._needs_one_grid and self._effort.soluble
            solved = (
                self._solver.exactly(grid)
                if soluble
                else self._solver.searching(grid, self._policies)
            )
            self._bound = None if solved.guarantee == "optimal" else solved.upper_bound
        if before:
            self._check()
            if _is_cut_down(solved) and not _is_cut_down(before.solution):
                return False
        solution = lifted(self._diagram, grid, solved, self._keep)
        policies, check = solution.policies, self._check if before else lambda: None
        simulates = not self._needs_one_grid and self._accuracy.simulation_may_win()
        stage = Stage(
            discretiser.fineness,
            solution,
            needs_of(policies, solved.marginals),
            doubt(policies, before.solution.policies, solved.marginals) if before else 0.0,
            self._solver.noise(grid, solved),
            self._trials.brief(policies, check) if simulates else None,
            {name: len(levels) for name, levels in grid.levels.items()},
            self._needs_one_grid,
        )
        self._stages.append(stage)
        self._last, self._policies, self._wanted = discretiser, policies, stage.needs.wanted
        if any(node.is_observed for node in self._diagram):
            self._windows = grid.windows(solved.marginals)
        for name, known in self._ranges.items():
            if stage.simulated and self._diagram[name].finding is None:
                self._ranges[name] = known.reaching(grids.met_values(stage.simulated.paths, name))
        self._seconds, self._started = self._clock.seconds - self._started, self._clock.seconds
        self._report(self._accuracy.verdict(stage.simulated))
        return True

    def _improved(
        self, discretiser: Discretiser, grid: Discretised, policies: Policies
    ) -> tuple[Discretised, Solution]:
        """Best responses lock into the points of a grid, so those are laid again and again."""
        deadline, values = self._clock.share(_RESPONSE_SHARE), []
        while True:
            solved = self._solver.responding(grid, policies)
            values.append(solved.value)
            self._round = deadline.seconds / len(values)
            stalled = len(values) > 4 and max(values[-4:]) - max(values[:-4]) <= 1e-4 * abs(
                solved.value
            )
            if stalled or deadline.seconds_left < self._round or _is_cut_down(solved):
                return grid, solved
            policies = lifted(self._diagram, grid, solved, self._keep).policies
            self._wanted = needs_of(policies, solved.marginals).wanted
            grid = self._discretiser(discretiser.roles, discretiser.fineness).result()

    def finer(self) -> Discretiser | None:
        """The next grid, unless the answer is good enough or no finer one is affordable."""
        self._check()
        if self._needs_one_grid or self._accuracy.serves_a_variant():
            return None
        last, effort = self._last, self._effort
        done = last.work + effort.at(last.fineness)
        growth = min(2.0, _STEEPEST_STEP ** (1 / effort.power))
        if self._accuracy.is_good_enough(growth * last.work + effort.at(last.fineness * growth)):
            return None
        while growth > 1.15 and last.fineness * growth <= _FINEST:
            with suppress(TooLarge):
                finer = self._discretiser(last.roles, last.fineness * growth)
                work = finer.work + effort.at(finer.fineness)
                if self._accuracy.is_good_enough(work):
                    return None
                if effort.fits(finer.fineness, self._options):
                    seconds = min(
                        self._seconds * work / done, self._seconds + work / _ENTRIES_PER_SECOND
                    )
                    if not effort.soluble:  # a search takes the time that it is given
                        seconds = max(4 * work / _ENTRIES_PER_SECOND, 3 * self._round * work / done)
                    if len(self._stages) < 2 or seconds < 0.8 * self._clock.seconds_left:
                        return finer
                    self.ending = "time limit"
            growth = math.sqrt(growth)
        return None

    def result(self) -> Solution:
        last, final = self._stages[-1], self._accuracy.final_simulation(self._clock)
        found = self._accuracy.verdict(final or last.simulated)
        paths = (final or self._trials.latest).paths
        wants_spreads = paths and (self._brevity is None or self._brevity.needs_spreads)
        checks.check_rule(self._diagram, last.solution.policies)
        solution, risky = last.solution, self._diagram.risk_tolerance is not None
        utilities = found.simulated.utilities if found.simulated else solution.utilities
        if not risky and self._diagram.combination == "sum":
            utilities = _summing_to(found.value, utilities)
        self._report(found)
        guarantee: Guarantee = "none" if solution.guarantee == "approximate" else solution.guarantee
        return replace(
            solution,
            expected_utility=math.fsum(utilities.values()) if risky else found.value,
            certain_equivalent=found.value if risky else None,
            standard_error=found.standard_error,
            guarantee="approximate",
            upper_bound=None,
            utilities=utilities,
            marginals_exact=False,
            method=self._options.method if self._bound is not None else solution.method,
            ending=self.ending,
            seconds=self._clock.seconds,
            history=tuple(self._history),
            grid_error=found.grid_error
            + (0 if self._bound is None else max(self._bound - found.value, 0)),
            approximation=Approximation(
                guarantee, found.value_error, last.points, spreads(paths) if wants_spreads else {}
            ),
        )

    def _discretiser(self, roles: Roles, fineness: float) -> Discretiser:
        levels = grids.points_of(self._ranges, fineness, self._wanted)
        return Discretiser(roles, fineness, levels, self._options.seed, self._check, self._windows)

    def _report(self, found: Verdict) -> None:
        clock, number, error = (
            self._clock,
            len(self._history) + 1,
            found.grid_error + found.standard_error,
        )
        self._history.append(
            Sweep(number, clock.seconds, found.value, found.value, math.nan, math.nan, error=error)
        )
        if clock.watched and clock.monitor is not None:
            with clock.held():
                clock.monitor.publish(
                    Progress(tuple(self._history), self._stages[-1].solution.marginals)
                )


def _is_cut_down(solution: Solution) -> bool:
    """Whether the solver had to give up a junction tree, or some of what a decision sees."""
    return solution.graph != "tree" or any(each.omitted for each in solution.policies.values())


def _summing_to(total: float, parts: Mapping[str, float]) -> Mapping[str, float]:
    """The slight correction of the total is shared among its parts, by their sizes."""
    size, missing = math.fsum(map(abs, parts.values())), total - math.fsum(parts.values())
    return (
        {name: part + missing * abs(part) / size for name, part in parts.items()} if size else parts
    )
