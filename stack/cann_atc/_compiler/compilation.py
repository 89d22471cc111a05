"""Runs the five stages: parse, optimise, select, plan and write."""

from __future__ import annotations

import contextlib
import dataclasses
import gc
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cann_toolkit._version import __version__

from .._budget import Budget
from .._dtypes import FLOAT16, KERNEL_FLOATS, TO_ACL
from .._errors import (
    BAD_MODEL,
    BAD_VALUE,
    NO_KERNEL,
    UNKNOWN_NAME,
    UNSUPPORTED,
    AtcError,
    ModelError,
    Refusal,
    UnsupportedError,
    nearest,
)
from .._files import Spared, replacing
from .._log import Log, say
from .._om.runtime import try_loading
from .._onnx import structure
from .._onnx.opening import open_model, origin_of
from . import dump, optimise, precision
from .building.builder import Builder, Session
from .flags import card_flags, output_flags, shape_flags
from .flags.aipp import read_aipp
from .flags.options import Options, bad_value, items
from .flags.precision_lists import read_exceptions
from .flags.switches import fusion_switches
from .graph import Graph, Node, Value
from .lowerer import Lowerer
from .parsing import parser
from .writing import planner, selection
from .writing.writer import Writer

_NCHW, _NHWC, _ND, _NCDHW = 0, 1, 2, 30
_MOST_NAMES_TRIED = 4  # Each costs another pass over the model.
_WORTH_COLLECTING = 8 << 20  # Bytes. A collection takes long in a process that has torch.


def compile(model: structure.Source, output: str | os.PathLike[str], **flags: Any) -> Path:
    """Compiles an ONNX file or ModelProto, and returns the path of the `.om`.

    `output` gains ".om" unless it has it. The flags are atc's, as text or as Python values, such as
    `input_shape={"x": [1, 3]}`. Raises AtcError, leaving any older file as it was.
    """
    own = [field.name for field in dataclasses.fields(Options)]
    known = [*own, *card_flags.NAMES]
    for flag in flags.keys() - known:
        raise AtcError(BAD_VALUE, f"there is no flag {flag!r}", nearest(flag, known))
    card_flags.check(flags)
    path = Path(os.fspath(output).removesuffix(".om") + ".om")
    compile_to(model, path, Options(**{flag: flags[flag] for flag in flags.keys() & own}))
    return path


def compile_to(
    model: structure.Source, path: Path, options: Options, command: str = ""
) -> list[str]:
    """Returns a summary."""
    compilation = _Compilation(model, path, options)
    with replacing(path, compilation.inputs) as draft:
        summary = compilation.write(draft, command)
        del compilation
        if draft.stat().st_size > _WORTH_COLLECTING:
            gc.collect()  # The source's weights go before the executor reads its own.
        _try(draft)
    return summary


def _files_read(spared: Spared, options: Options) -> Spared:
    """Adds each file that a flag names."""
    for flag, value in vars(options).items():
        if isinstance(value, (str, os.PathLike)) and os.path.isfile(value):
            spared.add(value, f"the file of --{flag}")
    return spared


def _try(draft: Path) -> None:
    """The executor alone knows every attribute and type that its kernels take."""
    try:
        try_loading(draft)
    except ModelError as error:
        cause = str(error).partition(f"{draft}: ")[2] or str(error)
        if match := re.search(r"node '(.*)' \((\w+)\): (.*)", cause, re.DOTALL):
            name, op, reason = match.groups()
            raise UnsupportedError([Refusal(name, op, op, reason)], NO_KERNEL) from error
        raise AtcError(BAD_MODEL, f"the compiled model does not load: {cause}") from error


class _Compilation:
    def __init__(self, source: structure.Source, path: Path, options: Options) -> None:
        self._path, self._options, self._log = path, options, Log(options.log)
        self._mode, mode = options.precision()
        self._precision = mode._replace(clips=options.is_weight_clip)
        self._is_on = fusion_switches(options, self._log)
        model = open_model(source)
        self.inputs = _files_read(origin_of(model).files(), options)
        self._parsed = parsed = output_flags.select_outputs(parser.parse(model), options.out_nodes)
        parser.check_support(parsed)
        self._exceptions = read_exceptions(options, self._precision, parsed, self._log)
        self._types = output_flags.output_types(parsed, options.output_type)
        self._shapes = shape_flags.resolve(
            parsed.inputs, options, self._log, {*model.graph.initializers}
        )
        gears = len(self._shapes.gears)
        self._budget = Budget(structure.count_nodes(model), structure.weight_bytes(model), gears)
        self._aipp = read_aipp(options, parsed.inputs) if options.insert_op_conf else {}
        if self._aipp and options.dynamic_dims:
            raise AtcError(BAD_VALUE, "--dynamic_dims and --insert_op_conf exclude each other")
        self._halved = items(options.input_fp16_nodes)
        self._equal_sizes: list[dict[str, Any]] = []
        self._check_inputs()

    def _check_inputs(self) -> None:
        dtypes = {value.name: value.dtype for value in self._parsed.inputs}
        for name, dtype in dtypes.items():
            if dtype is None:
                raise AtcError(BAD_MODEL, f"input {name!r} has no type")
            if dtype not in TO_ACL:
                kind = "string" if dtype.kind == "O" else dtype
                raise AtcError(UNSUPPORTED, f"the type {kind} of input {name!r} is not supported")
        for name in self._halved:
            if name not in dtypes:
                message = f"--input_fp16_nodes names {name!r}, which is not an input of the model"
                raise AtcError(UNKNOWN_NAME, message, nearest(name, dtypes))
            if dtypes[name] not in KERNEL_FLOATS or list(dtypes).index(name) in self._aipp:
                raise bad_value("input_fp16_nodes", name, "it is not a float, or it has AIPP")

    def write(self, draft: Path, command: str) -> list[str]:
        writer, arena = Writer(self._precision.watched), 0
        graphs: list[Graph] = []
        self._save(self._parsed, "1_parse", "before")
        for gear in self._shapes.gears:
            suffix = f"_gear{len(graphs)}" if gear.numbers else ""
            graph = self._optimised(gear) if gear.numbers else self._optimised_for_ranges(gear)
            self._save(graph, f"2_optimise{suffix}", f"after{suffix}")
            selection.select(graph, self._log)
            self._save(graph, f"3_select{suffix}")
            plan = planner.plan(graph, reuse=not self._options.disable_reuse_memory)
            self._save(graph, f"4_plan{suffix}", plan=plan)
            if os.environ.get("GE_MEMORY_PLANNING_LOG", "0") not in ("", "0"):
                say(*(f"[MemoryPlanner] {line}" for line in plan.lines()))
            writer.add(graph, plan, gear.numbers)
            self._save(graph, f"5_write{suffix}", plan=plan)
            graphs.append(graph)
            arena = max(arena, plan.size)
        info = {
            "command": command,
            "atc_version": __version__,
            "soc_version": self._options.soc_version,
            "framework_type": "Onnx",
            "precision": self._mode,
        }
        model = {"info": info, "gear_kind": self._shapes.kind, **self._ports(graphs)}
        writer.write(draft, {**model, "deterministic": int(self._options.is_deterministic)})
        gears = f" in each of {len(graphs)} gears" if len(graphs) > 1 else ""
        return [
            f"Precision: {self._mode}: {self._precision.summary}.",
            f"Model: {len(graphs[-1].nodes)} nodes{gears}, {writer.weight_bytes / 2**20:.1f} MB of "
            f"weights and {arena / 2**20:.1f} MB of working memory, in {self._path}",
        ]

    def _optimised_for_ranges(self, gear: shape_flags.Gear) -> Graph:
        """Takes sizes that are named alike to be equal only if that gives a simpler graph.

        Exporters often give one name to sizes that differ, and such a call should still run.
        """
        graph = self._optimised(gear)
        for number, group in enumerate(shape_flags.named_alike(gear)):
            if number < _MOST_NAMES_TRIED:
                apart = shape_flags.told_apart(gear, group)
                with contextlib.suppress(AtcError):
                    general = self._optimised(apart, Log("null"))
                    if _operators(general) == _operators(graph):
                        gear, graph = apart, general
                        continue
            self._equal_sizes.append(group._asdict())
        return graph

    def _optimised(self, gear: shape_flags.Gear, log: Log | None = None) -> Graph:
        session = Session(self._budget, check=self._batch_check(gear))
        builder = Lowerer(session)
        bound = [self._bind(builder, index, shape) for index, shape in enumerate(gear.shapes)]
        outputs = builder.rebuild(self._parsed, [inner for _, inner in bound], {})
        if session.refusals:
            raise UnsupportedError(session.refusals)
        for index, dtype in enumerate(self._types):
            builder.name = self._parsed.outputs[index].name
            if dtype is not None:
                outputs[index] = builder.cast(outputs[index], dtype)
            if outputs[index].dtype not in TO_ACL:
                raise AtcError(UNSUPPORTED, f"the type of output {builder.name!r} is not supported")
        graph = Graph([outer for outer, _ in bound], outputs, builder.nodes)
        graph.remove_dead_nodes()
        applied = optimise.fuse(graph, session, self._is_on)
        before, after = (sum(1 for _ in each.walk()) for each in (self._parsed, graph))
        precision.apply(graph, self._precision, self._exceptions)
        applied += optimise.fuse_typed(graph, self._is_on)
        for line in (
            f"Before optimization: {before} nodes",
            *(f"{name} applied {count} times" for name, count in applied.items()),
            f"After optimization: {after} nodes",
            f"Fused {max(0, before - after)} nodes",
        ):
            (log or self._log).info(f"graph optimize: [GE] {line}")
        return graph

    def _bind(self, builder: Builder, index: int, shape: Any) -> tuple[Value, Value]:
        """An input as the caller gives it, and as the model reads it."""
        value = self._parsed.inputs[index]
        value = dataclasses.replace(value, shape=shape, origin=f"input {value.name!r}")
        if index in self._aipp:
            given, read = self._aipp[index].attach(builder, value)
        else:
            is_halved = value.name in self._halved
            given = dataclasses.replace(value, dtype=FLOAT16) if is_halved else value
            builder.name = value.name
            read = builder.cast(given, value.dtype)
        read.origin = value.origin
        return given, read

    def _batch_check(self, gear: shape_flags.Gear) -> Callable[[Node], None]:
        """Refuses a node that has the exported batch size written into it."""
        pairs = zip(self._parsed.inputs, gear.shapes)
        changed = {
            (new[0], old.shape[0]) for old, new in pairs if old.shape and old.shape[0] != new[0]
        }

        def check(node: Node) -> None:
            sizes = node.input({"Reshape": 1, "Resize": 3}.get(node.op, len(node.inputs)))
            if not sizes or not sizes.tolist() or "axes" in node.attributes:
                return
            x = node.inputs[0]
            if x.shape and not x.constant and (x.shape[0], sizes.tolist()[0]) in changed:
                raise AtcError(
                    BAD_VALUE,
                    f"node {node.name!r} ({node.op}) fixes the batch at {sizes.tolist()[0]}, as it "
                    f"makes the shape {sizes.tolist()}",
                    "export the model with a dynamic batch dimension",
                )

        return check

    def _ports(self, graphs: list[Graph]) -> dict[str, Any]:
        inputs = []
        for index, value in enumerate(graphs[0].inputs):
            described = self._shapes.describe(index)
            layout = {"NCHW": {4: _NCHW}, "NCDHW": {5: _NCDHW}, "ND": {}}
            format = layout[self._options.input_format or "NCHW"].get(value.rank or 0, _ND)
            if index in self._aipp:
                format, shape = _NHWC, _common_shape([graph.inputs[index] for graph in graphs])
                described["shape"] = shape
                if self._aipp[index].is_nv12:
                    described["nv12"] = 1
                if "range" in described:
                    described["range"][1:] = [[size, size] for size in shape[1:]]
            inputs.append(
                {"name": value.name, "dtype": TO_ACL[value.dtype], "format": format, **described}
            )
        outputs = [
            {
                "name": output_flags.reported_name(value, self._options.out_nodes),
                "tensor": value.name,
                "dtype": TO_ACL[graphs[0].outputs[index].dtype],
                "shape": _common_shape([graph.outputs[index] for graph in graphs]),
            }
            for index, value in enumerate(self._parsed.outputs)
        ]
        return {"inputs": inputs, "outputs": outputs, "equal_sizes": self._equal_sizes}

    def _save(self, graph: Graph, stage: str, moment: str = "", plan: Any = None) -> None:
        if self._options.dump:
            dump.save(
                graph, self._path.with_name(f"{self._path.stem}_{stage}.onnx"), self.inputs, plan
            )
        if moment and (folder := os.environ.get("GE_GRAPH_SAVE_PATH")):
            dump.save(graph, Path(folder, f"{self._path.stem}_{moment}_optimize.onnx"), self.inputs)


def _operators(graph: Graph) -> list[str]:
    return [node.op for node in graph.walk()]


def _common_shape(values: list[Value]) -> Any:
    if len({value.rank for value in values}) > 1 or values[0].shape is None:
        return None
    columns = zip(*(value.shape for value in values))
    return [dims[0] if len(set(dims)) == 1 and isinstance(dims[0], int) else -1 for dims in columns]
