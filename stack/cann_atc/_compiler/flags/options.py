"""The flags that shape a compilation. The command and `compile` share their names."""

# ruff: noqa: RUF009
from __future__ import annotations

import dataclasses
import os
from collections.abc import Collection
from typing import Any

from cann_toolkit import _acl

from ..._errors import BAD_VALUE, AtcError
from ..._log import LEVELS


def _flag(description: str, default: Any = None) -> Any:
    return dataclasses.field(default=default, metadata={"help": description})


@dataclasses.dataclass(frozen=True)
class Options:
    soc_version: str = _flag(
        "the chip, which is recorded, and sets some limits of AIPP", "Ascend950"
    )
    input_shape: Any = _flag('"a:1,3,224,224;b:1,4"; 1~10 is a range, -1 a gear slot or any size')
    input_shape_range: Any = _flag('"a:[8~20,3,-1];b:[5]"')
    dynamic_batch_size: Any = _flag('gears for the first dimension: "1,2,4,8"')
    dynamic_image_size: Any = _flag('gears for the height and width: "416,416;640,640"')
    dynamic_dims: Any = _flag('gears with a number for each -1: "1,32;1,64"')
    input_format: Any = _flag("NCHW (the default), NCDHW or ND")
    precision_mode: Any = _flag("force_fp16 (the default), must_keep_origin_dtype...")
    precision_mode_v2: Any = _flag("fp16, origin, cube_fp16in_fp32out, mixed_float16...")
    op_precision_mode: Any = _flag("a value of --precision_mode, or an .ini file (no effect)")
    keep_dtype: Any = _flag("a file of the nodes that keep the model's precision")
    customize_dtypes: Any = _flag("a file that gives nodes their types")
    modify_mixlist: Any = _flag("a JSON file that edits the lists of the mixed modes")
    is_weight_clip: Any = _flag("0 makes a constant that is too large infinite", True)
    input_fp16_nodes: Any = _flag('the inputs that are given as float16: "a;b"')
    output_type: Any = _flag('FP32, FP16, INT8...; or "node:0:FP16;..."')
    out_nodes: Any = _flag('the outputs: "node:0;node:1", or tensor names "y1;y2"')
    enable_fusion: Any = _flag("true (the default) or false", True)
    fusion_switch_file: Any = _flag("a file that switches fusion passes off and on")
    optimization_switch: Any = _flag('the same in a line: "APass:on;BPass:off"')
    oo_level: Any = _flag("O3 (the default), or O1 for no fusion", "O3")
    deterministic: Any = _flag("1 gives the same bits on every CPU", False)
    deterministic_level: Any = _flag("1, 2 and 3 mean --deterministic=1", "0")
    insert_op_conf: Any = _flag("a static AIPP file")
    disable_reuse_memory: Any = _flag("1 gives every tensor memory of its own", False)
    dump: Any = _flag("1 saves the graph after each stage as ONNX, beside the output", False)
    log: str = _flag("debug, info, warning, error or null (the default)", "null")
    op_select_implmode: Any = _flag("no effect")
    optypelist_for_implmode: Any = _flag("no effect")
    enable_small_channel: Any = _flag("no effect", False)

    def __post_init__(self) -> None:
        choose("log", self.log, LEVELS)
        choose("oo_level", self.oo_level, ("O1", "O3"))
        choose("deterministic_level", str(self.deterministic_level), ("0", "1", "2", "3"))
        choose("input_format", self.input_format or "NCHW", ("NCHW", "NCDHW", "ND"))
        modes = [
            f"high_{aim}{to}" for aim in ("performance", "precision") for to in ("", "_for_all")
        ]
        choose("op_select_implmode", self.op_select_implmode or modes[0], modes)
        if not _acl.library().softNpuFindChip(os.fsencode(str(self.soc_version)), b"it"):
            raise bad_value("soc_version", self.soc_version, _acl.recent_error())
        for field in dataclasses.fields(self):
            if isinstance(field.default, bool):
                text = str(getattr(self, field.name)).strip().lower()
                is_on = choose(field.name, text, ("0", "1", "false", "true")) in ("1", "true")
                object.__setattr__(self, field.name, is_on)

    @property
    def is_deterministic(self) -> bool:
        return self.deterministic or str(self.deterministic_level) != "0"

    def precision(self) -> tuple[str, Any]:
        """The mode's name and its Precision."""
        from ..precision import DEFAULT, MODES, MODES_V2

        given = {
            flag: value
            for flag in ("precision_mode", "precision_mode_v2", "op_precision_mode")
            if (value := getattr(self, flag))
            and not (flag == "op_precision_mode" and os.path.isfile(value))
        }
        if len(given) > 1:
            raise AtcError(BAD_VALUE, " and ".join(f"--{f}" for f in given) + " exclude each other")
        if not given:
            return "force_fp16", DEFAULT
        flag, name = given.popitem()
        if "hif8" in str(name):
            raise bad_value(flag, name, "HiFloat8 is not supported in an .om")
        modes = MODES_V2 if flag == "precision_mode_v2" else MODES
        return name, modes[choose(flag, name, modes)]


def bad_value(flag: str, value: Any, cause: str, code: str = BAD_VALUE) -> AtcError:
    return AtcError(code, f"--{flag}={value} is invalid: {cause}")


def choose(flag: str, value: Any, choices: Collection[str]) -> Any:
    if value not in choices:
        raise bad_value(flag, value, f"choose from {', '.join(choices)}")
    return value


def items(value: Any, separator: str = ";") -> list[str]:
    """The parts of a list as people type it, or of a Python sequence."""
    if isinstance(value, (list, tuple, range)):
        return [",".join(items(v)) if isinstance(v, (list, tuple)) else str(v) for v in value]
    text = unquoted("" if value is None else str(value))
    return [part.strip() for part in text.split(separator) if part.strip()]


def unquoted(text: str) -> str:
    """Without the quotes that survive when no shell reads the command."""
    text = text.strip()
    is_quoted = len(text) > 1 and text[0] + text[-1] in ('""', "''", "\u201c\u201d")
    return text[1:-1].strip() if is_quoted else text
