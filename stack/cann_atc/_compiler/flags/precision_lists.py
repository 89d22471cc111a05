"""--keep_dtype, --customize_dtypes and --modify_mixlist: the precision of single nodes."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Iterator
from typing import Any

import onnx

from ..._dtypes import BFLOAT16, FLOAT16, FLOAT32
from ..._errors import MISSING_LIST, AtcError, nearest
from ..._files import read_text
from ..._log import Log
from ..graph import CANN_TYPES, Graph
from ..precision import KEPT, Choice, Exceptions, Precision, Storage
from .options import Options, bad_value
from .switches import without_comments

_FLOATS = {
    **dict.fromkeys(("float16", "half", "fp16"), FLOAT16),
    **dict.fromkeys(("float32", "float", "fp32"), FLOAT32),
    **dict.fromkeys(("bfloat16", "bf16"), BFLOAT16),
}
_INDICES = re.compile(r"u?int(32|64)|bool")  # Also masks. They keep their types.
_PRODUCTS = ("Gemm", "MatMul")
# CANN's further names for ONNX's types. One that ends in D, V2 or V3 also stands for its stem.
_ALIASES = {
    "avgpool": ("AveragePool", "GlobalAveragePool"),
    "batchmatmul": _PRODUCTS,
    "bninference": ("BatchNormalization",),
    "conv2d": ("Conv",),
    "conv2dtranspose": ("ConvTranspose",),
    "conv3d": ("Conv",),
    "depthwiseconv2d": ("Conv",),
    "groupnorm": ("GroupNormalization",),
    "instancenorm": ("InstanceNormalization",),
    "matmul": _PRODUCTS,
    "rmsnorm": ("RMSNormalization", "RmsNorm"),
}
_TYPE = "OpType::"
_CUSTOM = re.compile(r"(.+?)\s*::?\s*((?:Input|Output)Dtype\s*:.*)", re.IGNORECASE)
_SIDES = re.compile(r"(Input|Output)Dtype\s*:", re.IGNORECASE)


def read_exceptions(options: Options, precision: Precision, graph: Graph, log: Log) -> Exceptions:
    exceptions, known = Exceptions(), _KnownTypes(graph, log)
    names = {node.name for node in graph.walk()}
    lists = (
        ("customize_dtypes", _customised, exceptions.customised),
        ("keep_dtype", lambda line: (line, KEPT), exceptions.kept),
    )
    for flag, parse, found in lists:
        path = getattr(options, flag)
        for number, line in _lines(path, flag, names):
            try:
                subject, choice = parse(line)
            except ValueError as error:
                raise bad_value(flag, path, f"line {number}: {error}") from None
            if subject.startswith(_TYPE):
                types = known.look_up(subject.removeprefix(_TYPE), f"{path}, line {number}")
                found.by_type.update(dict.fromkeys(types, choice))
                continue
            found.by_name[subject] = choice
            if subject not in names:
                log.notice(f"{path}, line {number}: no node {subject!r}; {nearest(subject, names)}")
    if options.modify_mixlist:
        _read_mixlist(options.modify_mixlist, exceptions, known)
        if precision.others is not Storage.FOLLOW:
            log.notice(
                "--modify_mixlist has no effect, since the precision mode is not a mixed one"
            )
    return exceptions


def _lines(path: Any, flag: str, names: set[str]) -> Iterator[tuple[int, str]]:
    lines = read_text(path, flag, MISSING_LIST).split("\n") if path else []
    for number, line in enumerate(map(str.strip, lines), 1):
        # A node's own name may hold a "#".
        text = line if line in names else re.sub(r"(^|\s)(#|//).*", "", line).strip()
        if text:
            yield number, text


def _types(name: str) -> set[str]:
    """ONNX's types, in lower case, that CANN's or ONNX's name stands for."""
    name = name.strip()
    stems = {name.lower(), re.sub(r"(?<=[a-z])(V\d)?D?$", "", name).lower()}
    types = {op for stem in stems for op in _ALIASES.get(stem, ())}
    types |= {op for op, cann in CANN_TYPES.items() if cann.lower() in stems}
    return stems | {op.lower() for op in types}


class _KnownTypes:
    def __init__(self, graph: Graph, log: Log) -> None:
        self._graph, self._log = graph, log

    @functools.cached_property
    def _names(self) -> dict[str, str]:
        """By their lower case. Most jobs have no list, and never ask."""
        schemas = (schema.name for schema in onnx.defs.get_all_schemas())
        own = (node.op for node in self._graph.walk())
        return {op.lower(): op for op in (*CANN_TYPES, *own, *schemas)}

    def look_up(self, name: str, place: str) -> set[str]:
        """A name that stands for no operator may be a slip, or a type that only a card has."""
        types = _types(name)
        if types.isdisjoint(self._names):
            hint = nearest(name, self._names.values())
            self._log.notice(f"{place}: no type {name!r} is known; {hint}")
        return types


def _customised(line: str) -> tuple[str, Choice]:
    match = _CUSTOM.fullmatch(line)
    if not match:
        raise ValueError("it is not like Name::InputDtype:float16,float16,OutputDtype:float32")
    _, *parts = _SIDES.split(match[2])
    sides: dict[str, set[Any]] = {"input": set(), "output": set()}
    for side, listed in zip(parts[::2], parts[1::2]):
        for name in filter(None, re.split(r"[\s,]+", listed.lower())):
            if name not in _FLOATS and not _INDICES.fullmatch(name):
                raise ValueError(f"no kernel takes {name!r}; {nearest(name, _FLOATS)}")
            sides[side.lower()].add(_FLOATS.get(name))
    reads, writes = (each - {None} for each in sides.values())
    narrow = (reads | writes) - {FLOAT32}
    if len(narrow) > 1:
        raise ValueError("no kernel takes both float16 and bfloat16")
    if not reads | writes:
        raise ValueError("it names no float type, and no flag can quantise a node")

    def storage(dtypes: set[Any]) -> Storage:
        return Storage.WIDE if FLOAT32 in dtypes else Storage.NARROW

    return match[1], Choice(storage(reads or writes), storage(writes or reads), *narrow)


def _read_mixlist(path: Any, exceptions: Exceptions, known: _KnownTypes) -> None:
    flag = "modify_mixlist"

    def refuse(cause: str) -> AtcError:
        return bad_value(flag, path, cause)

    text = without_comments(read_text(path, flag, MISSING_LIST), flag, path)
    try:
        document = json.loads(re.sub(r",(?=\s*[]}])", "", text))
    except (ValueError, RecursionError) as error:
        raise refuse(f"it is not valid JSON: {error}") from error
    if not isinstance(document, dict):
        raise refuse('it must be an object, with keys such as "black-list"')
    lists = {
        ("black-list", "to-add"): exceptions.black,
        ("black-list", "to-remove"): exceptions.not_black,
        ("white-list", "to-add"): exceptions.white,
        ("white-list", "to-remove"): exceptions.not_white,
    }
    for colour, edits in document.items():
        if colour not in ("black-list", "white-list") or not isinstance(edits, dict):
            raise refuse(
                f'it holds {colour!r}, but takes the objects "black-list" and "white-list"'
            )
        for edit, names in edits.items():
            is_list = isinstance(names, list) and all(isinstance(name, str) for name in names)
            if (colour, edit) not in lists or not is_list:
                raise refuse(
                    f'{colour} holds {edit!r}, but takes the lists "to-add" and "to-remove"'
                )
            for name in names:
                lists[colour, edit].update(known.look_up(name, f"{path}, {colour}"))
    for name in sorted(exceptions.black & exceptions.white):
        raise refuse(f"it adds {name} to both lists")
