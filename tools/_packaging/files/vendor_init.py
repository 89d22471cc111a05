"""Operators that add to cann_ops_nn or override its own. Importing that package puts them here."""

try:
    import cann_ops_nn.op_builder  # noqa: F401
except ModuleNotFoundError as error:
    if error.name not in ("cann_ops_nn", "cann_ops_nn.op_builder"):
        raise
    raise ModuleNotFoundError(
        f"{__name__} holds only some operators. It needs the full cann_ops_nn package, which is "
        "not installed: build its wheel with `bash build.sh --torch_extension`, and install that.",
        name="cann_ops_nn",
    ) from None
