from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from cann_ops_nn.op_builder import Folder, acl_dtype, check, torch_dtype
from cann_ops_nn.op_builder.matmul import logical_size

folder = Folder(__name__)


@folder.operator(
    "npu_grouped_matmul(Tensor[] x, Tensor[] weight, *, Tensor[]? bias=None, "
    "Tensor[]? scale=None, Tensor[]? offset=None, Tensor[]? antiquant_scale=None, "
    "Tensor[]? antiquant_offset=None, Tensor[]? per_token_scale=None, Tensor? group_list=None, "
    "Tensor[]? activation_input=None, Tensor[]? activation_quant_scale=None, "
    "Tensor[]? activation_quant_offset=None, int? split_item=0, int? group_type=None, "
    "int? group_list_type=0, int? act_type=0, int[]? tuning_config=None, int? output_dtype=None, "
    "int? x_dtype=None, int? weight_dtype=None, int? scale_dtype=None, "
    "int? per_token_scale_dtype=None) -> Tensor[]",
    "npu_grouped_matmul.List(Tensor[] x, Tensor[] weight, *, Tensor[]? bias=None, "
    "Tensor[]? scale=None, Tensor[]? offset=None, Tensor[]? antiquant_scale=None, "
    "Tensor[]? antiquant_offset=None, Tensor[]? per_token_scale=None, int[]? group_list=None, "
    "Tensor[]? activation_input=None, Tensor[]? activation_quant_scale=None, "
    "Tensor[]? activation_quant_offset=None, int? split_item=0, int? group_type=None, "
    "int? group_list_type=0, int? act_type=0, ScalarType? output_dtype=None) -> Tensor[]",
)
def npu_grouped_matmul(
    x: Sequence[Tensor],
    weight: Sequence[Tensor],
    *,
    group_list: Any = None,
    split_item: int | None = 0,
    group_type: int | None = None,
    group_list_type: int | None = 0,
    output_dtype: int | None = None,
    x_dtype: int | None = None,
    weight_dtype: int | None = None,
    **options: Any,
) -> list[Tensor]:
    """One matrix product for each group of rows, each group of the depth, or each pair."""
    rows = [logical_size(tensor, x_dtype, -2) for tensor in x]
    columns = [logical_size(tensor, weight_dtype, -1) for tensor in weight]
    shapes: list[tuple[int, ...]]
    if group_type == 2:
        groups = group_list.shape[0] if isinstance(group_list, Tensor) else len(group_list)
        shapes = [(groups, rows[0], columns[0])]
    elif (split_item or 0) >= 2 or weight[0].dim() == 3:
        shapes = [(sum(rows), columns[0])]
    elif len(x) == len(weight):
        shapes = [(*tensor.shape[:-2], m, n) for tensor, m, n in zip(x, rows, columns)]
    else:
        check(
            isinstance(group_list, Sequence),
            lambda: "a result for each weight needs group_list as a list of ints",
        )
        starts = [0] * len(group_list) if group_list_type == 1 else [0, *group_list]
        shapes = [(end - start, n) for start, end, n in zip(starts, group_list, columns)]
    dtype = None if output_dtype is None else torch_dtype(acl_dtype(output_dtype, "output_dtype"))
    return [x[0].new_empty(shape, dtype=dtype) for shape in shapes]
