from __future__ import annotations

from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)


@folder.operator(
    "gemm_syrk(Tensor a, Tensor(b!) c, *, Scalar? alpha=None, Scalar? beta=None, "
    'bool transpose_x=False, str fill_mode="full") -> Tensor(b!)'
)
def gemm_syrk(
    a: Tensor,
    c: Tensor,
    *,
    alpha: float | None = None,
    beta: float | None = None,
    transpose_x: bool = False,
    fill_mode: str = "full",
) -> Tensor:
    """Sets `c` to `alpha * (a @ a.mT) + beta * c`, and returns it."""
    return c


folder.returns_argument("gemm_syrk", "c")
