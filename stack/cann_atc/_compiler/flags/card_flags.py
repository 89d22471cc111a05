"""The flags of a card's atc that mean nothing here, or that cannot be honoured."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..._errors import BAD_VALUE, AtcError
from ..._log import Log
from .options import choose, items


def _each(names: str, values: Sequence[Any]) -> dict[str, list[str]]:
    return {name: list(map(str, values)) for name in names.split()}


# They tune a card's compiler. Each has its values, or none if any will do.
WITHOUT_EFFECT = {
    **_each("buffer_optimize", ("l2_optimize", "l1_optimize", "off_optimize")),
    **_each(
        "allow_hf32 enable_attr_compression enable_single_stream oo_constant_folding "
        "oo_dead_code_elimination raw_ge_options_ignore_unsupported save_original_model",
        ("true", "false"),
    ),
    **_each(
        "ac_parallel_enable atomic_clean_policy quant_dumpable sparsity status_check "
        "tiling_schedule_optimize virtual_type",
        range(2),
    ),
    **_each("export_compile_stat external_weight jit_compile", range(3)),
    **_each("topo_sorting_mode", range(4)),
    **_each("op_debug_level", range(5)),
    **_each("op_compiler_cache_mode", ("enable", "disable", "force")),
    **_each("core_type", ("AiCore", "VectorCore")),
    **_each("shape_generalized_build_mode", ("shape_precise", "shape_generalized")),
    **_each(
        "aicore_num build_config debug_dir device_id enable_scope_fusion_passes "
        "h2d_overlapped_with_compute input_hint_shape mdl_bank_path multi_stream_parallel_mode "
        "op_bank_path op_compiler_cache_dir op_debug_config static_model_ops_lower_limit target",
        (),
    ),
}

_TILED = "the caller's data would be in the tiled format NC1HWC0"
_COMPRESSES = "it quantises or compresses the weights, which changes the results"
_OPEN_ENDED = "its file can change anything in the compiler"
_CLUSTER = "it compiles for a cluster, and not to one .om"
REFUSED = {
    "auto_tune_mode": "a card's atc refuses it too. Its tuning is now done by the AOE tool",
    "is_input_adjust_hw_layout": _TILED,
    "is_output_adjust_hw_layout": _TILED,
    "cal_conf": _COMPRESSES,
    "compress_weight_conf": _COMPRESSES,
    "compression_optimize_conf": _COMPRESSES,
    "enable_compress_weight": _COMPRESSES,
    "op_name_map": _OPEN_ENDED,
    "raw_ge_options": _OPEN_ENDED,
    "singleop": "it compiles single operators, and not a model",
    "cluster_config": _CLUSTER,
    "hccl_sub_comm_config": _CLUSTER,
}
# These do no harm while they are off.
_SWITCHES = ("is_input_adjust_hw_layout", "is_output_adjust_hw_layout", "enable_compress_weight")
NAMES = (*WITHOUT_EFFECT, *REFUSED)


def check(flags: dict[str, Any]) -> None:
    """Looks at those of the flags that this file knows."""
    for name, given in flags.items():
        value = str(given).lower() if isinstance(given, bool) else str(given)
        if name in _SWITCHES:
            states = {choose(name, each.lower(), ("true", "false")) for each in items(value, ",")}
            if "true" not in states:
                continue
        if name in REFUSED:
            raise AtcError(BAD_VALUE, f"--{name} is not supported: {REFUSED[name]}", "leave it out")
        if WITHOUT_EFFECT.get(name):
            choose(name, value, WITHOUT_EFFECT[name])
        if name == "external_weight" and value != "0":
            Log().notice("--external_weight has no effect: the weights stay in the .om")
