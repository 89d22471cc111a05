"""Which ONNX operators compile. Run with `python -m`, it prints the list as an .ini file."""

from __future__ import annotations

import functools

import onnx

from ..._om.runtime import executor_operators
from ..graph import CANN_TYPES
from ..lowering import lowerings
from ..lowering.detection import WITHOUT_SCHEMA
from ..lowering.sequences import CONTAINER_OPERATORS
from ..schemas import schema_of
from ..steps import STEP_OPERATORS
from .card_operators import SPELLED_OUT

# The optimiser turns these into the executor's, once it has fused what it can.
LOWERED_LATE = frozenset({"Conv", "BatchNormalization", "AveragePool", "MaxPool"})
_PARSED_AWAY = frozenset({"Constant", "Scatter", "Upsample", *CONTAINER_OPERATORS})
_OF_A_CARD = frozenset({*SPELLED_OUT, *WITHOUT_SCHEMA})  # ONNX does not have these.
_BODY_NEEDS = {"Bernoulli": "RandomUniformLike"}


@functools.cache
def is_supported(op: str) -> bool:
    schema = schema_of(op)
    if schema is None:
        return op in _OF_A_CARD
    tables = (executor_operators(), lowerings(), STEP_OPERATORS, LOWERED_LATE, _PARSED_AWAY)
    if any(op in table for table in tables):
        return True
    has_body = schema.has_function or schema.has_context_dependent_function
    return has_body and (op not in _BODY_NEEDS or is_supported(_BODY_NEEDS[op]))


def operator_list() -> str:
    names = {schema.name for schema in onnx.defs.get_all_schemas() if not schema.domain}
    sections = [
        f"[{op}]\nopType.value={CANN_TYPES.get(op, op)}\n"
        for op in sorted(filter(is_supported, names | _OF_A_CARD))
    ]
    return "\n".join(["# Written by `python -m cann_atc._compiler.parsing.support`.\n", *sections])


if __name__ == "__main__":
    print(operator_list(), end="")
