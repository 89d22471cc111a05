from __future__ import annotations

from torch import Tensor

from cann_ops_nn.op_builder import Folder

folder = Folder(__name__)

_KEYWORDS = "*, int? customize_dtype=None, int? input_dtype=None"


@folder.operator(
    f"npu_format_cast(Tensor input, int acl_format, {_KEYWORDS}) -> Tensor",
    f"npu_format_cast.Tensor(Tensor input, Tensor dst, {_KEYWORDS}) -> Tensor",
)
def npu_format_cast(
    input: Tensor,
    acl_format: int | Tensor,
    *,
    customize_dtype: int | None = None,
    input_dtype: int | None = None,
) -> Tensor:
    """A copy with the same shape and values, in `acl_format` or in the format of that tensor."""
    return input.new_empty(input.shape)


@folder.operator(
    f"npu_format_cast_(Tensor(a!) input, Tensor src, {_KEYWORDS}) -> Tensor(a!)",
    f"npu_format_cast_.acl_format(Tensor(a!) input, int acl_format, {_KEYWORDS}) -> Tensor(a!)",
)
def npu_format_cast_(
    input: Tensor,
    acl_format: int | Tensor,
    *,
    customize_dtype: int | None = None,
    input_dtype: int | None = None,
) -> Tensor:
    """Gives `input` itself the format. Given a tensor, it copies that one into `input`."""
    return input


@folder.backward("npu_format_cast")
@folder.backward("npu_format_cast.Tensor")
def _backward(grad: Tensor) -> dict[str, Tensor]:
    return {"input": grad}
