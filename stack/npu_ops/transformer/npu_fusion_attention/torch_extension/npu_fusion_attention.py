from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)

_NO_LIMIT = 2147483647


@folder.operator(
    "npu_fusion_attention(Tensor query, Tensor key, Tensor value, int head_num, str input_layout, "
    "Tensor? pse=None, Tensor? padding_mask=None, Tensor? atten_mask=None, float scale=1., "
    "float keep_prob=1., int pre_tockens=2147483647, int next_tockens=2147483647, "
    "int inner_precise=0, int[]? prefix=None, int[]? actual_seq_qlen=None, "
    "int[]? actual_seq_kvlen=None, int sparse_mode=0, bool gen_mask_parallel=True, "
    "bool sync=False, str softmax_layout='', Tensor? sink=None, Tensor? dropout_mask=None, "
    "int seed=0, int offset=0) -> (Tensor, Tensor, Tensor, Tensor, int, int, int)"
)
def npu_fusion_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    head_num: int,
    input_layout: str,
    pse: Tensor | None = None,
    padding_mask: Tensor | None = None,
    atten_mask: Tensor | None = None,
    scale: float = 1.0,
    keep_prob: float = 1.0,
    pre_tockens: int = _NO_LIMIT,
    next_tockens: int = _NO_LIMIT,
    inner_precise: int = 0,
    prefix: Sequence[int] | None = None,
    actual_seq_qlen: Sequence[int] | None = None,
    actual_seq_kvlen: Sequence[int] | None = None,
    sparse_mode: int = 0,
    gen_mask_parallel: bool = True,
    sync: bool = False,
    softmax_layout: str = "",
    sink: Tensor | None = None,
    dropout_mask: Tensor | None = None,
    seed: int = 0,
    offset: int = 0,
) -> tuple[Tensor, Tensor, Tensor, Tensor, int, int, int]:
    """`softmax(scale * query @ key.mT) @ value`, where True in `atten_mask` hides a score.

    Returns it with each row's maximum and sum, an empty tensor, and the dropout's seed, offset and
    length.
    """
    input_layout = input_layout.upper()
    if keep_prob != 1 and isinstance(query, torch._subclasses.FakeTensor):
        # A graph would keep the seed that is returned here, and drop other scores in backward.
        raise torch._subclasses.fake_tensor.DataDependentOutputException(
            torch.ops.npu.npu_fusion_attention.default
        )
    sizes = dict(zip(input_layout, query.shape))
    rows = (sizes["T"], head_num) if "T" in sizes else (sizes["B"], head_num, sizes["S"])
    features = value.shape[-1]
    if "H" in sizes:
        features = sizes["H"] * features // key.shape[-1]
    return (
        query.new_empty(*query.shape[:-1], features),
        query.new_empty(*rows, 8, dtype=torch.float32),
        query.new_empty(*rows, 8, dtype=torch.float32),
        query.new_empty(0),
        seed,
        offset,
        0,
    )


_GRAD_ARGUMENTS = (
    "Tensor query, Tensor key, Tensor value, Tensor dy, int head_num, "
    "str input_layout, *, Tensor? pse=None, Tensor? padding_mask=None, Tensor? atten_mask=None, "
    "Tensor? softmax_max=None, Tensor? softmax_sum=None, Tensor? softmax_in=None, "
    "Tensor? attention_in=None, float scale_value=1., float keep_prob=1., "
    "int pre_tockens=2147483647, int next_tockens=2147483647, int inner_precise=0, int seed=0, "
    "int offset=0, int numels=0, int[]? prefix=None, int[]? actual_seq_qlen=None, "
    "int[]? actual_seq_kvlen=None, int sparse_mode=0, bool gen_mask_parallel=True, "
    "bool sync=False, str softmax_layout='', Tensor? sink=None"
)
_GRADIENTS = "(Tensor, Tensor, Tensor, Tensor, Tensor)"


@folder.operator(f"npu_fusion_attention_grad({_GRAD_ARGUMENTS}) -> {_GRADIENTS}")
def npu_fusion_attention_grad(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    dy: Tensor,
    head_num: int,
    input_layout: str,
    **options: Any,
) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
    """The gradients of query, key and value, and two empty tensors for those of pse and sink."""
    return _empty_gradients(query, key, value)


# torch_npu's gradient takes no mask: it can only draw the bits again from the seed.
@folder.operator(
    f"_npu_fusion_attention_masked_grad({_GRAD_ARGUMENTS}, Tensor? dropout_mask=None) "
    f"-> {_GRADIENTS}"
)
def _npu_fusion_attention_masked_grad(
    query: Tensor, key: Tensor, value: Tensor, *others: Any, **options: Any
) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
    return _empty_gradients(query, key, value)


def _empty_gradients(
    query: Tensor, key: Tensor, value: Tensor
) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
    dq, dk, dv = (tensor.new_empty(tensor.shape) for tensor in (query, key, value))
    return dq, dk, dv, query.new_empty(0), query.new_empty(0, dtype=torch.float32)


@folder.backward("npu_fusion_attention", results=("out", "row_max", "row_sum", "_", "used_seed"))
def _backward(
    grad: Tensor,
    *,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    head_num: int,
    input_layout: str,
    pse: Tensor | None,
    atten_mask: Tensor | None,
    scale: float,
    keep_prob: float,
    pre_tockens: int,
    next_tockens: int,
    actual_seq_qlen: Sequence[int] | None,
    actual_seq_kvlen: Sequence[int] | None,
    sparse_mode: int,
    softmax_layout: str,
    dropout_mask: Tensor | None,
    offset: int,
    out: Tensor,
    row_max: Tensor,
    row_sum: Tensor,
    used_seed: int,
    needs_grad: frozenset[str],
) -> dict[str, Tensor | None]:
    if "pse" in needs_grad:
        raise RuntimeError("npu_fusion_attention: the gradient of pse is not implemented")
    gradient: Any = npu_fusion_attention_grad
    if dropout_mask is not None:
        gradient = functools.partial(_npu_fusion_attention_masked_grad, dropout_mask=dropout_mask)
    grads = gradient(
        query,
        key,
        value,
        grad,
        head_num,
        input_layout,
        pse=pse,
        atten_mask=atten_mask,
        softmax_max=row_max,
        softmax_sum=row_sum,
        attention_in=out,
        scale_value=scale,
        keep_prob=keep_prob,
        pre_tockens=pre_tockens,
        next_tockens=next_tockens,
        seed=used_seed,
        offset=offset,
        actual_seq_qlen=actual_seq_qlen,
        actual_seq_kvlen=actual_seq_kvlen,
        sparse_mode=sparse_mode,
        softmax_layout=softmax_layout,
    )
    return dict(zip(("query", "key", "value"), grads))
