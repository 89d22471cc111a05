"""Puts swiglu_group into torchair's graphs, on a card. Without torchair this does nothing."""

from typing import Any

import torch

try:
    from torchair._ge_concrete_graph.compat_ir import IrDef, ge_op
    from torchair._ge_concrete_graph.fx2ge_converter import register_fx_node_ge_converter
    from torchair.ge import attr
except ImportError:
    pass
else:

    @register_fx_node_ge_converter(torch.ops.cann_ops_nn.swiglu_group.default)
    def convert_swiglu_group(
        x: Any,
        weight: Any = None,
        group_index: Any = None,
        *,
        clamp_limit: float = -1.0,
        meta_outputs: Any = None,
    ) -> Any:
        floats = "DT_FLOAT16, DT_BF16, DT_FLOAT"
        inputs = {"x": x, "weight": weight, "group_index": group_index}
        return ge_op(
            op_type="SwigluGroup",
            inputs={name: value for name, value in inputs.items() if value is not None},
            attrs={"clamp_limit": attr.Float(clamp_limit)},
            outputs=["y"],
            ir=IrDef("SwigluGroup")
            .input("x", floats)
            .optional_input("weight", "DT_FLOAT")
            .optional_input("group_index", "DT_INT64")
            .attr("clamp_limit", attr.Float(-1.0))
            .output("y", floats),
        )
