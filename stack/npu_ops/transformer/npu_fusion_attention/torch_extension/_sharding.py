from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from cann_ops_nn.op_builder.sharding import Split

_LIKE_QUERY = "query", "key", "value", "dy", "attention_in"


def _splits(arguments: dict[str, Any], results: str) -> Iterator[Split]:
    """By batch and by head. `results` has a q for each laid out as query, an s for a statistic."""
    layout, heads = arguments["input_layout"].upper(), arguments["head_num"]
    query, key = arguments["query"], arguments["key"]
    if arguments["keep_prob"] != 1:
        raise RuntimeError("npu_fusion_attention: keep_prob below 1 is not implemented for DTensor")
    if not len(layout) == query.dim() == key.dim() or query.numel() == 0:
        return

    def split(dim: int, score_dim: int, **options: Any) -> Split:
        cuts = dict.fromkeys(_LIKE_QUERY, dim) | dict.fromkeys(
            ["softmax_max", "softmax_sum"], score_dim
        )
        for name in "atten_mask", "pse":
            scores = arguments[name]
            if scores is not None and scores.dim() == 4 and scores.shape[score_dim] != 1:
                cuts[name] = score_dim
        return Split(cuts, [dim if kind == "q" else score_dim for kind in results], **options)

    if "B" in layout:
        yield split(layout.index("B"), 0)
    # By default the statistics of packed sequences are not in the order that their shape suggests.
    if "B" in layout or arguments["softmax_layout"] == "TND":
        dim = max(layout.find("N"), layout.find("H"))
        key_heads = heads * key.shape[dim] // query.shape[dim]
        yield split(dim, 1, groups=key_heads, counts=["head_num"])


def npu_fusion_attention(**arguments: Any) -> Iterator[Split]:
    return _splits(arguments, "qss")


def npu_fusion_attention_grad(**arguments: Any) -> Iterator[Split]:
    return _splits(arguments, "qqq")


_npu_fusion_attention_masked_grad = npu_fusion_attention_grad
