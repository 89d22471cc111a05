"""BatchMultiClassNMS, which is CANN's own. ONNX has no schema for it."""

from __future__ import annotations

from ..._dtypes import FLOAT16, FLOAT32, INT32
from ..building.builder import Builder
from ..building.infer import misfit
from ..graph import Node, Value
from . import Unsupported

_THRESHOLDS = ("score_threshold", "iou_threshold")
_LIMITS = ("max_size_per_class", "max_total_size")


def _batch_multi_class_nms(b: Builder, node: Node) -> list[Value]:
    if len(node.inputs) != 2 or None in node.inputs or len(node.outputs) > 4:
        raise Unsupported("it must have boxes and scores as its inputs, and at most 4 outputs")
    boxes, scores = node.inputs
    if boxes.dtype != scores.dtype or boxes.dtype not in (FLOAT16, FLOAT32):
        raise Unsupported(f"boxes of {boxes.dtype} with scores of {scores.dtype}")
    if boxes.rank not in (4, None) or scores.rank not in (3, None):
        raise misfit(node, "boxes must be [B, N, 1 or C, 4], and scores [B, N, C]")
    settings = {name: node.attributes.get(name) for name in (*_THRESHOLDS, *_LIMITS)}
    for name, value in settings.items():
        if name in _LIMITS and not (isinstance(value, int) and value > 0):
            raise Unsupported(f"its {name} is {value}, but must be a whole number above 0")
        if not isinstance(value, (int, float)):
            raise Unsupported(f"its {name} is {value}, but must be a number")
    batch = boxes.shape[0] if boxes.shape else b.session.infer.unknown()
    rows = (batch, settings["max_total_size"])
    types = [(boxes.dtype, (*rows, 4)), (boxes.dtype, rows), (boxes.dtype, rows), (INT32, (batch,))]
    return b.kernels(node.op, node.inputs, types, **settings)


WITHOUT_SCHEMA = {"BatchMultiClassNMS": _batch_multi_class_nms}
