"""Which edits outdate an answer: those that change the lowered diagram."""

from dataclasses import fields

from engine.copies import altered
from engine.errors import EngineError
from engine.lowering.lowered import Lowered
from engine.lowering.passes import lower
from engine.model import formulas
from engine.model.continuity import is_continuous
from engine.model.definitions import same
from engine.model.diagram import Diagram
from engine.model.node import Kind, Node
from engine.model.parameters import Parameter

# Only a short cut: a field that is missing here costs a lowering, and is never overlooked.
_LOOKS = {"title", "note", "position", "units", "text_notes", "chosen_inputs"}
_LOOKS |= {"submodel", "submodels", "scenarios"}


def same_problem(first: Diagram, second: Diagram) -> bool:
    """Whether an answer to one diagram is also the answer to the other."""
    if differ_in_looks_alone(first, second):
        return True
    if first.repeats or second.repeats:  # unrolling both would cost as much as solving one
        return differ_in_looks_alone(_as_used(first), _as_used(second))
    if is_continuous(first) or is_continuous(second):  # no one grid tells all
        return False
    if not _same_criteria(first, second):
        return False
    try:
        return same(_essence(lower(first)), _essence(lower(second)))
    except EngineError:
        return False


def differ_in_looks_alone(first: object, second: object) -> bool:
    if isinstance(first, Diagram | Node) and first is not second:
        compared = (each.name for each in fields(first) if each.compare and each.name not in _LOOKS)
        return all(differ_in_looks_alone(getattr(first, n), getattr(second, n)) for n in compared)
    if isinstance(first, tuple) and isinstance(second, tuple) and first is not second:
        return len(first) == len(second) and all(map(differ_in_looks_alone, first, second))
    return same(first, second)


def _same_criteria(first: Diagram, second: Diagram) -> bool:
    """An answer gives each criterion by name and in its own units, which lowering does not keep.

    Nor does it keep the numbers of a criterion that counts for nothing.
    """

    def outline(diagram: Diagram) -> object:
        own = (diagram.criterion_of(node.name) for node in diagram.of_kind(Kind.UTILITY))
        weights = [(each.name, each.signed_weight) for each in diagram.criteria]
        return weights, [each and each.name for each in own]

    if not (first.criteria or second.criteria):
        return True
    return outline(first) == outline(second) and all(c.signed_weight for c in first.criteria)


def _as_used(diagram: Diagram) -> Diagram:
    """With just the values of the assumptions that it uses."""
    used = formulas.assumptions_used(diagram, diagram.nodes, formulas.names_in_time(diagram.time))
    numbers = [diagram.risk_tolerance, *(n for each in diagram.criteria for n in each.numbers)]
    used |= formulas.assumptions_used(diagram, (), formulas.names_in_numbers(*numbers))
    parameters = (Parameter(p.name, float(p.value)) for p in diagram.parameters if p.name in used)
    series = tuple(each for each in diagram.series if each.name in used)
    return altered(
        formulas.recalculate(diagram), parameters=tuple(parameters), series=series, correlations=()
    )


def _essence(lowered: Lowered) -> object:
    """All that the solver reads, and all that the lift reads to name its results."""
    network, plain = lowered.network, lowered.plain
    solved = [getattr(network, each.name) for each in fields(network)]
    named = [(node.name, node.kind, node.states, node.parents, node.finding) for node in plain]
    records = [
        getattr(lowered, f.name) for f in fields(lowered) if f.name not in ("diagram", "plain")
    ]
    return _as_tuples([solved, named, records])


def _as_tuples(value: object) -> object:
    if isinstance(value, dict):
        value = list(value.items())
    return tuple(map(_as_tuples, value)) if isinstance(value, list | tuple) else value
