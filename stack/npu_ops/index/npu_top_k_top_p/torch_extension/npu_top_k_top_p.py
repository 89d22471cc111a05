from __future__ import annotations

from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)


@folder.operator("npu_top_k_top_p(Tensor logits, Tensor? p=None, Tensor? k=None) -> Tensor")
def npu_top_k_top_p(logits: Tensor, p: Tensor | None = None, k: Tensor | None = None) -> Tensor:
    """`logits`, with minus infinity for those that each row's top-k and then its top-p reject."""
    return logits.new_empty(logits.shape)
