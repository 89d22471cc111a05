from __future__ import annotations

from collections.abc import Sequence

from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)


@folder.operator(
    "npu_attention_update(Tensor[] lse, Tensor[] local_out, int update_type) -> (Tensor, Tensor)"
)
def npu_attention_update(
    lse: Sequence[Tensor], local_out: Sequence[Tensor], update_type: int
) -> tuple[Tensor, Tensor | None]:
    """Merges attentions over separate parts of the keys. `update_type` 1 also gives their `lse`."""
    out = local_out[0].new_empty(local_out[0].shape)
    return out, lse[0].new_empty(lse[0].shape) if update_type == 1 else None
