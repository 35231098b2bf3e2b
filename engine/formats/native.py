"""The ``.meu`` file: versioned UTF-8 JSON, one table row to a line, with defaults left out.

Every release must open the files of all earlier ones: ``native_records`` has the versions.
"""

import codecs
import functools
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from engine.arrays import Array
from engine.errors import FormatError
from engine.expressions.periods import source_of
from engine.formats import native_records as records
from engine.formats.imported import Imported
from engine.formats.native_records import VERSION, Record
from engine.formats.text import PIECE, as_rows, json_rows
from engine.model.calculated import Calculated
from engine.model.chosen_inputs import ChosenInput
from engine.model.criteria import Criterion
from engine.model.definitions import Definition, First, Formula, NoisyMax, Table
from engine.model.diagram import Diagram, TextNote
from engine.model.formulas import recalculate
from engine.model.node import Kind, Node
from engine.model.parameters import Correlation, Parameter, Series
from engine.model.scenarios import Scenario
from engine.model.shapes import check_table_size
from engine.model.submodels import Submodel
from engine.model.time import Time

_FORMAT = "meugui"
_BETWEEN_ROWS = re.compile(rb"\]\s*,")
# The lists of a file that are written an item to a line, with their records and their types.
_LISTS: dict[str, tuple[type[Record], type]] = {
    "parameters": (records.Parameter, Parameter),
    "correlations": (records.Correlation, Correlation),
    "series": (records.Series, Series),
    "criteria": (records.Criterion, Criterion),
    "chosen_inputs": (records.ChosenInput, ChosenInput),
    "submodels": (records.Submodel, Submodel),
    "scenarios": (records.Scenario, Scenario),
    "text_notes": (records.TextNote, TextNote),
}
_NODES = "\0"  # holds their place; JSON has it only escaped
_DEFINITIONS: dict[type, type[Record]] = {
    Table: records.Table,
    NoisyMax: records.NoisyMax,
    Formula: records.Formula,
}


class _Header(msgspec.Struct):
    format: str = ""
    version: int = 0


_FILE = msgspec.json.Decoder(records.File, strict=False)
_ROWS = msgspec.json.Decoder(list[tuple[float | None, ...]], strict=False)


def read(data: bytes, path: Path) -> Imported:
    return Imported(loads(data))


def write(diagram: Diagram) -> tuple[bytes, tuple[str, ...]]:
    return dumps(diagram), ()


def loads(data: bytes) -> Diagram:
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        file = _decode(data)
        nodes = [
            _decode_node(number, raw, file.version) for number, raw in enumerate(file.nodes, 1)
        ]
    except msgspec.ValidationError as error:
        raise FormatError(f"The file does not follow the .meu format: {error}.") from error
    except msgspec.DecodeError as error:
        found = re.search(r" \(byte (\d+)\)", str(error))
        line = data.count(b"\n", 0, int(found[1]) if found else None) + 1
        raise FormatError(f"Line {line}: {str(error).partition(' (byte')[0]}.") from error
    except UnicodeDecodeError as error:
        raise FormatError("The file is not UTF-8 text. Save it again as UTF-8.") from error
    except RecursionError as error:
        raise FormatError("The file is nested too deeply.") from error
    known = {node.name: node for node in nodes}
    settings: dict[str, Any] = _fields(file) | {
        "nodes": tuple(_node(node, known) for node in nodes)
    }
    for name, (_, model) in _LISTS.items():
        settings[name] = tuple(model(**_fields(item)) for item in settings[name])
    settings["time"] = file.time and Time(**_fields(file.time))
    del settings["format"], settings["version"]
    return recalculate(Diagram(**settings))  # the file may have been edited by hand


def _decode(data: bytes) -> records.File:
    try:
        file = _FILE.decode(data)
    except msgspec.ValidationError:
        header = msgspec.json.decode(data, type=_Header)
        _check_version(header.format, header.version)  # the better explanation, if it applies
        raise
    _check_version(file.format, file.version)
    return file


def _check_version(name: str, version: int) -> None:
    if name != _FORMAT or version < 1:
        raise FormatError("This is not a meugui diagram.")
    if version > VERSION:
        raise FormatError(
            f"A newer meugui saved it, in version {version} of the format; this one reads up to "
            f"version {VERSION}. Update meugui."
        )


def _decode_node(number: int, raw: msgspec.Raw, version: int) -> records.Node:
    try:
        return records.decode_node(raw, version)
    except msgspec.ValidationError as error:
        raise msgspec.ValidationError(f"{error}, in node {number}") from error


def _fields(record: Record) -> dict[str, Any]:
    values = msgspec.structs.asdict(record)
    return values | {
        name: Calculated(value.formula)
        for name, value in values.items()
        if type(value) is records.Calculated
    }


def _node(record: records.Node, known: Mapping[str, records.Node]) -> Node:
    values: dict[str, Any] = _fields(record) | {"definition": _definition(record, known)}
    if first := record.first:
        opening = msgspec.structs.replace(
            record, parents=first.parents, definition=first.definition
        )
        values["first"] = First(_definition(opening, known) or Table(), first.parents)
    for name in filter(values.get, ("state_values", "between")):
        values[name] = [
            each.formula if isinstance(each, records.Calculated) else each for each in values[name]
        ]
    return Node(**values)


def _definition(node: records.Node, known: Mapping[str, records.Node]) -> Definition | None:
    record = node.definition
    if isinstance(record, records.Formula):
        return Formula(record.formula)
    parents = [name if name in known else source_of(name) for name in node.parents]
    if record is None or not all(map(known.__contains__, parents)):
        return None  # the diagram names a parent that is missing
    noisy = isinstance(record, records.NoisyMax)
    rows = tuple(
        len(parent.states) + bool(parent.when.strip() and not noisy) if parent.states else 1
        for parent in map(known.__getitem__, parents)
    )
    shape = (*((sum(rows) + 1,) if noisy else rows), *((len(node.states),) if node.states else ()))
    values: dict[str, Any] = _fields(record) | {"table": None}
    if record.table:
        values["table"] = _table(node.name, _pieces(node.name, record.table), shape, np.float64)
    if record.cell_formulas is not None:
        values["cell_formulas"] = _table(node.name, [record.cell_formulas], shape, object)
        if not record.table:
            values["table"] = np.broadcast_to(np.nan, shape)
    return NoisyMax(**values, rows=rows) if noisy else Table(**values)


def _pieces(name: str, table: msgspec.Raw) -> Iterator[list[Any]]:
    text, start, opening = memoryview(table), 0, b""
    try:
        while cut := _BETWEEN_ROWS.search(text, start + PIECE):
            yield _ROWS.decode(opening + text[start : cut.start()] + b"]]")
            start, opening = cut.end(), b"["
        yield _ROWS.decode(opening + text[start:])
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise FormatError(f"The table of “{name}” is not a list of rows of numbers.") from error


def _table(name: str, pieces: Iterable[list[Any]], shape: tuple[int, ...], dtype: type) -> Array:
    check_table_size(name, shape)
    width = shape[-1] if shape else 1
    table: Array = np.empty(shape, dtype)
    rows, filled = table.reshape(-1, width), 0
    for piece in pieces:
        start, filled = filled, filled + len(piece)
        if filled > len(rows) or set(map(len, piece)) != {width}:
            filled = -1
            break
        rows[start:filled] = piece
    if filled != len(rows):
        raise FormatError(f"The table of “{name}” needs {len(rows):,} × {width:,} cells.")
    table.flags.writeable = False
    return table


def dumps(diagram: Diagram) -> bytes:
    members = {"format": _json(_FORMAT), "version": _json(VERSION)} | _members(
        diagram, records.File
    )
    if diagram.time:
        members["time"] = _inline(_members(diagram.time, records.Time))
    for name, (schema, _) in _LISTS.items():
        if items := getattr(diagram, name):
            members[name] = _list(_inline(_members(item, schema)) for item in items)
    members["nodes"] = _list(_NODES * bool(diagram.nodes))
    head, _, foot = (_object(members, "") + "\n").partition(_NODES)
    nodes = (",\n    " * bool(n) + _node_text(node) for n, node in enumerate(diagram.nodes))
    # Other threads go on while bytes are joined, but not while text is.
    return b"".join(text.encode(errors="replace") for text in chain([head], nodes, [foot]))


@functools.cache
def _defaults(schema: type[Record]) -> dict[str, Any]:
    """Of the fields that need no layout of their own."""
    apart = {"format", "version", "nodes", "definition", "table", "cell_formulas", *_LISTS}
    apart |= {"time", "first"} if schema is not records.Correlation else set()
    return {
        field.name: field.default
        if field.default_factory is msgspec.NODEFAULT
        else field.default_factory()
        for field in msgspec.structs.fields(schema)
        if field.name not in apart
    }


def _members(item: object, schema: type[Record]) -> dict[str, str]:
    """The JSON text of each plain field that is not at its default."""
    return {
        name: _json(value)
        for name, default in _defaults(schema).items()
        if (value := getattr(item, name)) != default or isinstance(value, Calculated)
    }


def _node_text(node: Node) -> str:
    members = _members(node, records.Node)
    if node.definition is not None:
        members["definition"] = _definition_text(node, "      ")
    if opening := node.opening:
        first = _members(opening, records.First)
        first["definition"] = _definition_text(opening, "        ")
        members["first"] = _object(first, "      ")
    return _object(members, "    ")


def _definition_text(node: Node, indent: str) -> str:
    schema, inner = _DEFINITIONS[type(node.definition)], indent + "  "
    members = {"type": _json(schema.__struct_config__.tag)} | _members(node.definition, schema)
    if node.table is not None and (node.kind is Kind.DECISION or not np.isnan(node.table).all()):
        batches = (text.replace(",", ", ") for text in json_rows(node.table))
        rows = (text.replace("], [", f"],\n{inner}  [") for text in batches)
        members["table"] = _list(rows, inner)
    if node.cell_formulas is not None:
        members["cell_formulas"] = _list(map(_json, as_rows(node.cell_formulas).tolist()), inner)
    return _object(members, indent)


def _json(value: Any) -> str:
    if isinstance(value, str | bool) or value is None:
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, Calculated):
        return _inline({"formula": _json(value.formula)})
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(_json, value))}]"
    return repr(float(value) + 0.0).removesuffix(".0") if math.isfinite(value) else f'"{value}"'


def _inline(members: Mapping[str, str]) -> str:
    return "{" + ", ".join(f'"{name}": {text}' for name, text in members.items()) + "}"


def _object(members: Mapping[str, str], indent: str) -> str:
    lines = ",\n".join(f'{indent}  "{name}": {text}' for name, text in members.items())
    return f"{{\n{lines}\n{indent}}}"


def _list(items: Iterable[str], indent: str = "  ") -> str:
    lines = f",\n{indent}  ".join(items)
    return f"[\n{indent}  {lines}\n{indent}]" if lines else "[]"
