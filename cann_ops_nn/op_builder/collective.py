"""What the operators that fuse a collective with a product share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .meta import check

_HALVES = (torch.float16, torch.bfloat16)
_FIRST_A3 = 250  # As torch.npu.get_soc_version numbers the chips.
_LEAST_DEPTH, _MOST_DEPTH = 256, 65534
_MOST_EXPERTS_OF_A_RANK, _MOST_EXPERTS = 32, 256


def group_named(hcom: str, size: int) -> Any:
    """The process group whose backend's `get_hccl_comm_name` gave `hcom`."""
    names = torch.distributed.distributed_c10d._world.pg_names
    groups = {str(name): group for group, name in names.items()}
    check(hcom in groups, lambda: f"hcom is {hcom!r}, but must come from get_hccl_comm_name")
    found = groups[hcom].size()
    check(found == size, lambda: f"the world size is {size}, but the group has {found} ranks")
    return groups[hcom]


def is_a3_or_later() -> bool:
    return bool(torch.npu.get_soc_version() >= _FIRST_A3)  # type: ignore[attr-defined]


def check_equal(name: str, value: object, only: object) -> None:
    check(value == only, lambda: f"{name} is {value!r}, but only {only!r} is supported")


def product_dtype(
    x: Tensor,
    x2: Tensor,
    world_size: int,
    x1_scale: Tensor | None,
    x2_scale: Tensor | None,
    output_dtype: torch.dtype | None,
    comm_mode: str | None,
) -> torch.dtype:
    """Checks a plain product's arguments, and gives the type of its result."""
    shapes = f"self has shape {list(x.shape)} and x2 has {list(x2.shape)}"
    check(x.dim() == x2.dim() == 2, lambda: f"{shapes}, but both must be matrices")
    check(x.shape[1] == x2.shape[0], lambda: f"{shapes}, which do not multiply")
    check(
        _LEAST_DEPTH <= x.shape[1] <= _MOST_DEPTH,
        lambda: f"{shapes}, but K must be from {_LEAST_DEPTH} to {_MOST_DEPTH}",
    )
    check(x.shape[0] < 2 or x.stride(0) != 1, lambda: "self must not be a transposed view")
    check(
        x.dtype == x2.dtype and x.dtype in (*_HALVES, torch.int8),
        lambda: f"self is {x.dtype} and x2 is {x2.dtype}, but both must be one half type, or int8",
    )
    sizes = (2, 4, 8, 16, 32) if is_a3_or_later() else (2, 4, 8)
    check(world_size in sizes, lambda: f"world_size is {world_size}, but must be one of {sizes}")
    check(comm_mode in (None, "ai_cpu", "aiv"), lambda: f"comm_mode is {comm_mode!r}")
    if x.dtype != torch.int8:
        check(x1_scale is x2_scale is None, lambda: "x1_scale and x2_scale are only for int8")
        return x.dtype
    check(comm_mode == "aiv", lambda: 'int8 needs comm_mode="aiv"')
    check(x2_scale is not None, lambda: "int8 needs x2_scale")
    return output_dtype or torch.bfloat16


def product(
    x: Tensor,
    x2: Tensor,
    bias: Tensor | None,
    x1_scale: Tensor | None,
    x2_scale: Tensor | None,
    dtype: torch.dtype,
) -> Tensor:
    check(bias is None or not bias.any(), lambda: "a bias that is not all zeros is not supported")
    if x2_scale is None:
        return torch.mm(x, x2)
    rows = None if x1_scale is None else x1_scale.reshape(-1)
    result: Tensor = torch.ops.npu.npu_quant_matmul(
        x, x2, x2_scale.reshape(-1), pertoken_scale=rows, output_dtype=dtype
    )
    return result


class Exchange:
    """Rows that travel between ranks, each of which holds some of a layer's experts.

    Entry `rank * experts + expert` of the counts is for the rows that go to that rank, or come
    from it. The expert is numbered within the rank that computes.
    """

    def __init__(
        self,
        x: Tensor,
        weight: Tensor,
        transposed: bool,
        ranks: int,
        sent: Sequence[int],
        received: Sequence[int],
    ) -> None:
        check(is_a3_or_later(), lambda: "it needs an Ascend910_93 or an Ascend950 (SOFT_NPU_SOC)")
        shapes = f"gmm_x has shape {list(x.shape)} and gmm_weight has {list(weight.shape)}"
        check(x.dim() == 2 and weight.dim() == 3, lambda: f"{shapes}, but need ranks 2 and 3")
        self.weight = weight.mT if transposed else weight
        check(x.shape[1] == self.weight.shape[1], lambda: f"{shapes}, which do not multiply")
        check(
            x.dtype == weight.dtype and x.dtype in _HALVES,
            lambda: f"gmm_x is {x.dtype} and gmm_weight is {weight.dtype}, but need one half type",
        )
        check(
            ranks in (2, 4, 8, 16, 32, 64, 128),
            lambda: f"ep_world_size is {ranks}, but must be a power of two from 2 to 128",
        )
        experts = weight.shape[0]
        check(
            0 < experts <= min(_MOST_EXPERTS_OF_A_RANK, _MOST_EXPERTS // ranks),
            lambda: (
                f"{shapes}, but a rank may have {_MOST_EXPERTS_OF_A_RANK} experts, "
                f"and all of them {_MOST_EXPERTS}"
            ),
        )
        check(
            len(sent) == len(received) == ranks * experts and min(*sent, *received) >= 0,
            lambda: f"send_counts and recv_counts must each have {ranks * experts} counts",
        )
        check(sum(sent) == x.shape[0], lambda: f"{shapes}, but send_counts sum to {sum(sent)}")
        self._ranks, self._experts = ranks, int(experts)
        self._sent, self._received = list(sent), list(received)

    def swap(self, rows: Tensor, hcom: str) -> Tensor:
        """Both the rows and the result are ordered by rank, then by expert."""
        result = rows.new_empty(sum(self._received), rows.shape[1])
        received, sent = map(self._for_each_rank, (self._received, self._sent))
        group = group_named(hcom, self._ranks)
        torch.distributed.all_to_all_single(result, rows.contiguous(), received, sent, group=group)
        return result

    def by_expert(self, rows: Tensor, counts: Sequence[int]) -> Tensor:
        """From the order (rank, expert) to (expert, rank)."""
        return torch.cat(_transposed(rows.split(list(counts)), self._experts))

    def by_rank(self, rows: Tensor, counts: Sequence[int]) -> Tensor:
        """The reverse."""
        return torch.cat(_transposed(rows.split(_transposed(counts, self._experts)), self._ranks))

    def multiply(self, rows: Tensor, counts: Sequence[int]) -> Tensor:
        """Each expert's rows by its weight."""
        sizes = [sum(counts[expert :: self._experts]) for expert in range(self._experts)]
        ends = torch.tensor(sizes, device="cpu").cumsum(0).to(rows.device)
        result: list[Tensor] = torch.ops.npu.npu_grouped_matmul(
            [rows], [self.weight], group_list=ends, split_item=3, group_type=0
        )
        return result[0]

    def _for_each_rank(self, counts: list[int]) -> list[int]:
        return [sum(counts[i : i + self._experts]) for i in range(0, len(counts), self._experts)]


def _transposed(table: Sequence[Any], columns: int) -> list[Any]:
    return [item for column in range(columns) for item in table[column::columns]]


def shared_expert(x: Tensor | None, weight: Tensor | None, transposed: bool) -> Tensor | None:
    check((x is None) == (weight is None), lambda: "mm_x and mm_weight must be given together")
    return None if x is None or weight is None else x @ (weight.T if transposed else weight)


def refuse_count_tensors(*tensors: Tensor | None) -> None:
    is_absent = all(tensor is None for tensor in tensors)
    check(is_absent, lambda: "send_counts_tensor and recv_counts_tensor are not supported")
