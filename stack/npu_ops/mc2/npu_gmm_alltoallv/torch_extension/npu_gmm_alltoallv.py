from __future__ import annotations

from collections.abc import Sequence

from torch import Tensor

from cann_ops_nn.op_builder import Folder
from cann_ops_nn.op_builder.collective import Exchange, refuse_count_tensors, shared_expert

folder = Folder(__name__)


@folder.composition(
    "npu_gmm_alltoallv(Tensor gmm_x, Tensor gmm_weight, str hcom, int ep_world_size, "
    "int[] send_counts, int[] recv_counts, *, Tensor? send_counts_tensor=None, "
    "Tensor? recv_counts_tensor=None, Tensor? mm_x=None, Tensor? mm_weight=None, "
    "bool trans_gmm_weight=False, bool trans_mm_weight=False, "
    "str? comm_mode=None) -> (Tensor, Tensor)"
)
def npu_gmm_alltoallv(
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
    comm_mode: str | None = None,
) -> tuple[Tensor, Tensor | None]:
    """Multiplies each row by its expert's weight, and sends it back to the rank it came from."""
    refuse_count_tensors(send_counts_tensor, recv_counts_tensor)
    exchange = Exchange(
        gmm_x, gmm_weight, trans_gmm_weight, ep_world_size, send_counts, recv_counts
    )
    shared = shared_expert(mm_x, mm_weight, trans_mm_weight)
    if gmm_x.is_meta:
        return gmm_x.new_empty(sum(recv_counts), exchange.weight.shape[2]), shared
    rows = exchange.by_rank(exchange.multiply(gmm_x, send_counts), send_counts)
    return exchange.swap(rows, hcom), shared
