"""What a ``.meu`` file holds, and the migration from each released version to the next.

Fields have the names of the model's. A new construct adds optional fields or a type of definition.
"""

from typing import Literal

import msgspec

from engine.model.chosen_inputs import InputKind
from engine.model.diagram import Combination, Recall
from engine.model.node import Kind

VERSION = 2
_NOTHING = msgspec.Raw()


class Record(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    pass


class Calculated(Record):
    formula: str


Number = float | Calculated


class Parameter(Record):
    name: str
    value: Number
    low: Number | None = None
    high: Number | None = None
    note: str = ""
    distribution: str = ""
    group: str = ""


class Correlation(Record):
    first: str
    second: str
    value: float


class Series(Record):
    name: str
    keys: tuple[float, ...]
    values: tuple[float, ...]
    note: str = ""


class Criterion(Record):
    name: str
    units: str = ""
    minimise: bool = False
    weight: Number | None = 1.0
    discount: Number = 0.0


class Time(Record):
    periods: int
    length: Number = 1.0
    unit: str = "year"
    weights: str = "start"
    discount: Number = 0.0


class ChosenInput(Record):
    kind: InputKind
    name: str = ""
    states: dict[str, str] = {}
    low: float | None = None
    high: float | None = None


class Scenario(Record):
    name: str
    values: dict[str, float | str] = {}


class TextNote(Record):
    text: str
    position: tuple[float, float]
    submodel: str = ""


class Submodel(Record):
    name: str
    inside: str = ""
    position: tuple[float, float] | None = None
    collapsed: bool = True
    note: str = ""


class Table(Record, tag="table"):
    deterministic: bool = False
    formula: str = ""
    table: msgspec.Raw = _NOTHING  # read a piece at a time, since it may be huge
    cell_formulas: list[list[str]] | None = None


class NoisyMax(Table, tag="noisy-max"):
    strongest: Literal["first", "last"] = "first"


class Formula(Record, tag="formula"):
    formula: str = ""


class First(Record):
    definition: Table | NoisyMax | Formula
    parents: tuple[str, ...] = ()


class _NodeInAllVersions(Record):
    name: str
    kind: Kind
    title: str = ""
    note: str = ""
    position: tuple[float, float] | None = None
    states: tuple[str, ...] = ()
    state_values: tuple[Number | None, ...] | None = None
    parents: tuple[str, ...] = ()
    finding: str | None = None
    weight: Number = 1.0


class Node(_NodeInAllVersions):
    submodel: str = ""
    likelihood: tuple[float, ...] | None = None
    criterion: str = ""
    between: tuple[Number, Number] | None = None
    when: str = ""
    available: dict[str, str] = {}
    seen_when: dict[str, str] = {}
    revealed: str = ""
    repeats: bool = False
    starts: int = 0
    period_weights: str = ""
    same_policy: bool = False
    definition: Table | NoisyMax | Formula | None = None
    first: First | None = None


class File(Record):
    format: str
    version: int
    recall: Recall
    title: str = ""
    note: str = ""
    units: str = ""
    combination: Combination = "sum"
    risk_tolerance: Number | None = None
    decision_order: tuple[str, ...] = ()
    free_order: bool = False
    time: Time | None = None
    parameters: tuple[Parameter, ...] = ()
    correlations: tuple[Correlation, ...] = ()
    series: tuple[Series, ...] = ()
    criteria: tuple[Criterion, ...] = ()
    chosen_inputs: tuple[ChosenInput, ...] = ()
    submodels: tuple[Submodel, ...] = ()
    scenarios: tuple[Scenario, ...] = ()
    text_notes: tuple[TextNote, ...] = ()
    nodes: tuple[msgspec.Raw, ...] = ()


class _NodeOfVersion1(_NodeInAllVersions):
    """Every node had a table, whose fields were the node's own."""

    deterministic: bool = False
    formula: str = ""
    table: msgspec.Raw = _NOTHING
    cell_formulas: list[list[str]] | None = None


# JSON has no infinity or NaN. They are written as strings, which the lax mode reads as numbers.
_NODE = msgspec.json.Decoder(Node, strict=False)
_NODE_OF_VERSION_1 = msgspec.json.Decoder(_NodeOfVersion1, strict=False)


def decode_node(raw: msgspec.Raw, version: int) -> Node:
    if version == VERSION:
        return _NODE.decode(raw)
    old = msgspec.structs.asdict(_NODE_OF_VERSION_1.decode(raw))
    table = Table(*(old.pop(field) for field in Table.__struct_fields__))
    return Node(**old, definition=table)
