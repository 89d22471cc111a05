from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)

_FIRST = (
    "Tensor? pse_shift=None, Tensor? atten_mask=None, SymInt[]? actual_seq_lengths=None, "
    "SymInt[]? actual_seq_lengths_kv=None, Tensor? dequant_scale1=None, "
    "Tensor? quant_scale1=None, Tensor? dequant_scale2=None, Tensor? quant_scale2=None, "
    "Tensor? quant_offset2=None, Tensor? antiquant_scale=None, Tensor? antiquant_offset=None, "
    "Tensor? key_antiquant_scale=None, Tensor? key_antiquant_offset=None, "
    "Tensor? value_antiquant_scale=None, Tensor? value_antiquant_offset=None, "
    "Tensor? block_table=None, Tensor? query_padding_size=None, Tensor? kv_padding_size=None, "
    "Tensor? key_shared_prefix=None, Tensor? value_shared_prefix=None, "
    "SymInt[]? actual_shared_prefix_len=None, Tensor? query_rope=None, Tensor? key_rope=None, "
    "Tensor? key_rope_antiquant_scale=None, int num_heads=1, float scale=1.0, "
    "int pre_tokens=2147483647, int next_tokens=2147483647, str input_layout='BSH', "
    "int num_key_value_heads=0, int sparse_mode=0, int inner_precise=0, int block_size=0, "
    "int antiquant_mode=0, int key_antiquant_mode=0, int value_antiquant_mode=0, "
    "bool softmax_lse_flag=False"
)
_SECOND = (
    "Tensor? query_rope=None, Tensor? key_rope=None, Tensor? pse_shift=None, "
    "Tensor? atten_mask=None, SymInt[]? actual_seq_qlen=None, SymInt[]? actual_seq_kvlen=None, "
    "Tensor? block_table=None, Tensor? dequant_scale_query=None, Tensor? dequant_scale_key=None, "
    "Tensor? dequant_offset_key=None, Tensor? dequant_scale_value=None, "
    "Tensor? dequant_offset_value=None, Tensor? dequant_scale_key_rope=None, "
    "Tensor? quant_scale_out=None, Tensor? quant_offset_out=None, Tensor? quant_scale_p=None, "
    "Tensor? learnable_sink=None, int num_query_heads=1, int num_key_value_heads=0, "
    "float softmax_scale=1.0, int pre_tokens=2147483647, int next_tokens=2147483647, "
    "str input_layout='BSH', int sparse_mode=0, int block_size=0, int query_quant_mode=0, "
    "int key_quant_mode=0, int value_quant_mode=0, int inner_precise=0, "
    "bool return_softmax_lse=False, int? query_dtype=None, int? key_dtype=None, "
    "int? value_dtype=None, int? query_rope_dtype=None, int? key_rope_dtype=None, "
    "int? key_shared_prefix_dtype=None, int? value_shared_prefix_dtype=None, "
    "int? dequant_scale_query_dtype=None, int? dequant_scale_key_dtype=None, "
    "int? dequant_scale_value_dtype=None, int? dequant_scale_key_rope_dtype=None, "
    "int? out_dtype=None"
)
_PAGED = (
    "Tensor key_cache, Tensor value_cache, int num_kv_heads, int num_heads, float scale_value, "
    "Tensor block_table, Tensor context_lens"
)


def _schemas(*templates: str) -> list[str]:
    operands = "Tensor key, Tensor value, *"
    parts = {
        "first": f"{operands}, {_FIRST}",
        "second": f"{operands}, {_SECOND}",
        "out": "Tensor? workspace=None, Tensor(a!)[] out",
        "paged": _PAGED,
    }
    return [template.format(**parts) for template in templates]


def _results(
    query: Tensor,
    value: Tensor,
    heads: int,
    quantised: bool,
    has_lse: bool,
    options: dict[str, Any],
) -> tuple[Tensor, Tensor]:
    if "out" in options:
        return options["out"][0], options["out"][1]
    layouts = options.get("input_layout", "BSH").split("_")
    merged = layouts[0] == "BSH" if options.get("block_table") is None else value.dim() == 3
    features = value.shape[2] * value.shape[4] if value.dim() == 5 else value.shape[-1]
    if merged:
        features //= options.get("num_key_value_heads") or heads
    sizes = {"B": 1, **dict(zip(layouts[0], query.shape))}
    sizes.update({"N": heads, "D": features, "H": heads * features, "1": 1})
    out = [sizes[letter] for letter in layouts[-1]]
    lse = [sizes[letter] for letter in ("TN1" if "T" in sizes else "BNS1")] if has_lse else [0]
    dtype = torch.int8 if quantised else query.dtype
    return query.new_empty(out, dtype=dtype), query.new_empty(lse, dtype=torch.float32)


@folder.operator(
    *_schemas(
        "npu_fused_infer_attention_score(Tensor query, {first}) -> (Tensor, Tensor)",
        "npu_fused_infer_attention_score.out(Tensor query, {first}, {out}) -> (Tensor, Tensor)",
    )
)
def npu_fused_infer_attention_score(
    query: Tensor, key: Tensor, value: Tensor, **options: Any
) -> tuple[Tensor, Tensor]:
    """Attention for prefill and decoding, and the logarithm of each softmax's divisor."""
    quantised = options.get("quant_scale2") is not None
    has_lse = options.get("softmax_lse_flag", False)
    return _results(query, value, options.get("num_heads", 1), quantised, has_lse, options)


@folder.operator(
    *_schemas(
        "npu_fused_infer_attention_score_v2(Tensor query, {second}) -> (Tensor, Tensor)",
        "npu_fused_infer_attention_score_v2.out(Tensor query, {second}, {out}) -> (Tensor, Tensor)",
    )
)
def npu_fused_infer_attention_score_v2(
    query: Tensor, key: Tensor, value: Tensor, **options: Any
) -> tuple[Tensor, Tensor]:
    """`npu_fused_infer_attention_score` with other names for its options, and attention sinks."""
    quantised = options.get("quant_scale_out") is not None
    has_lse = options.get("return_softmax_lse", False)
    return _results(query, value, options.get("num_query_heads", 1), quantised, has_lse, options)


@folder.operator(
    *_schemas(
        "atb::_npu_paged_attention(Tensor query, {paged}, Tensor(a!) out, *, "
        "Tensor? workspace=None) -> ()"
    )
)
def _npu_paged_attention(query: Tensor, *arguments: Any, workspace: Tensor | None = None) -> None:
    """Write the attention of one new token of each sequence over a paged cache to `out`."""


@folder.composition(
    *_schemas(
        "_npu_fused_infer_attention_score_get_max_workspace(Tensor query, {first}) -> Tensor",
        "_npu_fused_infer_attention_score_v2_get_max_workspace(Tensor query, {second}) -> Tensor",
        "atb::_npu_paged_attention_get_workspace(Tensor query, {paged}, Tensor out) -> Tensor",
    )
)
def _workspace(query: Tensor, *arguments: Any, **options: Any) -> Tensor:
    """The kernel keeps its own scratch memory, so this is only something to pass back."""
    return query.new_empty(1, dtype=torch.uint8)
