from __future__ import annotations

from collections.abc import Sequence

from torch import Tensor

from cann_ops_nn.op_builder import Folder
from cann_ops_nn.op_builder.collective import Exchange, refuse_count_tensors, shared_expert

folder = Folder(__name__)


@folder.composition(
    "npu_alltoallv_gmm(Tensor gmm_x, Tensor gmm_weight, str hcom, int ep_world_size, "
    "int[] send_counts, int[] recv_counts, *, Tensor? send_counts_tensor=None, "
    "Tensor? recv_counts_tensor=None, Tensor? mm_x=None, Tensor? mm_weight=None, "
    "bool trans_gmm_weight=False, bool trans_mm_weight=False, bool permute_out_flag=False, "
    "str? comm_mode=None) -> (Tensor, Tensor, Tensor)"
)
def npu_alltoallv_gmm(
    gmm_x: Tensor,
    gmm_weight: Tensor,
    hcom: str,
    ep_world_size: int,
    send_counts: Sequence[int],
    recv_counts: Sequence[int],
    *,
    send_counts_tensor: Tensor | None = None,
    recv_counts_tensor: Tensor | None = None,
    mm_x: Tensor | None = None,
    mm_weight: Tensor | None = None,
    trans_gmm_weight: bool = False,
    trans_mm_weight: bool = False,
    permute_out_flag: bool = False,
    comm_mode: str | None = None,
) -> tuple[Tensor, Tensor | None, Tensor | None]:
    """Sends each row to its expert's rank, and there multiplies it by the expert's weight."""
    refuse_count_tensors(send_counts_tensor, recv_counts_tensor)
    exchange = Exchange(
        gmm_x, gmm_weight, trans_gmm_weight, ep_world_size, send_counts, recv_counts
    )
    shared = shared_expert(mm_x, mm_weight, trans_mm_weight)
    if gmm_x.is_meta:
        rows = gmm_x.new_empty(sum(recv_counts), gmm_x.shape[1])
        result = gmm_x.new_empty(sum(recv_counts), exchange.weight.shape[2])
    else:
        rows = exchange.by_expert(exchange.swap(gmm_x, hcom), recv_counts)
        result = exchange.multiply(rows, recv_counts)
    return result, shared, rows if permute_out_flag else None
