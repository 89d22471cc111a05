from __future__ import annotations

from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)


@folder.operator(
    "npu_rotary_mul(Tensor input, Tensor r1, Tensor r2, str rotary_mode='half', "
    "Tensor? rotate=None) -> Tensor"
)
def npu_rotary_mul(
    input: Tensor, r1: Tensor, r2: Tensor, rotary_mode: str = "half", rotate: Tensor | None = None
) -> Tensor:
    """`input * r1 + turned * r2`, where the cosines `r1` and the sines `r2` broadcast.

    Turning takes (a, b) to (-b, a), for the halves of a row ("half"), for the halves of each half
    ("quarter") or for neighbouring elements ("interleave"). "interleave-half" first moves the
    neighbours into halves. With `rotate`, turning is `input @ rotate`.
    """
    return input.new_empty(input.shape)


@folder.operator(
    "npu_rotary_mul_backward(Tensor grad, Tensor input, Tensor r1, Tensor r2, "
    "str rotary_mode='half') -> (Tensor, Tensor, Tensor)"
)
def npu_rotary_mul_backward(
    grad: Tensor, input: Tensor, r1: Tensor, r2: Tensor, rotary_mode: str = "half"
) -> tuple[Tensor, Tensor, Tensor]:
    """The gradients of `npu_rotary_mul` for `input`, `r1` and `r2`."""
    return grad.new_empty(grad.shape), r1.new_empty(r1.shape), r2.new_empty(r2.shape)


# The tables are nearly always constant, and their gradients would more than double the work.
@folder.operator(
    "_npu_rotary_mul_input_grad(Tensor grad, Tensor r1, Tensor r2, "
    "str rotary_mode='half') -> Tensor"
)
def _npu_rotary_mul_input_grad(
    grad: Tensor, r1: Tensor, r2: Tensor, rotary_mode: str = "half"
) -> Tensor:
    return grad.new_empty(grad.shape)


@folder.backward("npu_rotary_mul")
def _backward(
    grad: Tensor,
    *,
    input: Tensor,
    r1: Tensor,
    r2: Tensor,
    rotary_mode: str,
    rotate: Tensor | None,
    needs_grad: frozenset[str],
) -> dict[str, Tensor]:
    if rotate is not None:
        return _backward_with_matrix(grad, input, r1, r2, rotate, needs_grad)
    if needs_grad == {"input"}:
        return {"input": _npu_rotary_mul_input_grad(grad, r1, r2, rotary_mode)}
    return dict(
        zip(("input", "r1", "r2"), npu_rotary_mul_backward(grad, input, r1, r2, rotary_mode))
    )


def _backward_with_matrix(
    grad: Tensor, x: Tensor, r1: Tensor, r2: Tensor, rotate: Tensor, needs_grad: frozenset[str]
) -> dict[str, Tensor]:
    """The backward operator takes no matrix, so torch computes these."""
    grad, x, cos, sin, rotate = (t.to(x.dtype).float() for t in (grad, x, r1, r2, rotate))
    grad_turned, width = grad * sin, x.shape[-1]
    formulas = {
        "input": lambda: grad * cos + grad_turned @ rotate.T,
        "r1": lambda: (grad * x).sum_to_size(r1.shape),
        "r2": lambda: (grad * (x @ rotate)).sum_to_size(r2.shape),
        "rotate": lambda: x.reshape(-1, width).T @ grad_turned.reshape(-1, width),
    }
    return {name: formulas[name]() for name in needs_grad}
