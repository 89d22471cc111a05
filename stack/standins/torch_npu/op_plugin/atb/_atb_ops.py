"""ATB is CANN's library of transformer operators. They are `torch.ops.atb._npu_*`."""


def _register_atb_extensions() -> None:
    """Importing torch_npu has defined them already."""
