"""Stage 2: fuses nodes and chooses layouts, in a graph that the builder has already folded."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

from ..building.builder import Session
from ..graph import Graph
from . import attention, convolution, elementwise, epilogue, layout, quantized, spelled_out
from .rewrite import Rule, rewrite

# In order. Those without a name are needed to run at all, and cannot be switched off.
_PASSES: list[tuple[str | None, Rule]] = [
    ("QuantProductFusionPass", quantized.integer_product),
    ("QuantRoundTripFusionPass", quantized.skip_round_trip),
    ("PadConvFusionPass", convolution.absorb_pad),
    ("ConvBatchnormFusionPass", convolution.absorb_batch_norm),
    ("ConvScaleFusionPass", convolution.absorb_scale),
    ("LayerNormFusionPass", spelled_out.layer_norm),
    ("RmsNormFusionPass", spelled_out.rms_norm),
    ("GeluFusionPass", spelled_out.gelu),
    ("SwishFusionPass", spelled_out.swish),
    ("ReshapeTransposeFusionPass", layout.merge_moves),
    ("AttentionFusionPass", attention.fuse_attention),
    ("ReshapeTransposeFusionPass", layout.merge_moves),
    (None, convolution.to_kernels),
    ("LayoutFusionPass", layout.carry_channels_last),
    ("MatMulDequantFusionPass", epilogue.absorb_dequantisation),
    ("MatMulBiasAddFusionPass", epilogue.absorb_bias),
    ("MatMulAddFusionPass", epilogue.residual_into(epilogue.MATMULS)),
    ("ConvAddFusionPass", epilogue.residual_into(epilogue.CONVOLUTIONS)),
    ("MatMulActivationFusionPass", epilogue.activation_into(epilogue.MATMULS)),
    ("ConvActivationFusionPass", epilogue.activation_into(epilogue.CONVOLUTIONS)),
    ("RequantFusionPass", quantized.absorb_quantisation),
    ("QkvFusionPass", attention.merge_projections),
]
_CHAINS = "ElementwiseFusionPass"
_CONCATS = "ConcatConvFusionPass"
PASS_NAMES = [*dict.fromkeys(name for name, _ in _PASSES if name), _CHAINS, _CONCATS]


def fuse(graph: Graph, session: Session, is_on: Callable[[str], bool]) -> Counter[str]:
    """Returns how often each pass applied."""
    applied: Counter[str] = Counter()
    for name, rule in _PASSES:
        if name is None:
            rewrite(graph, session, rule)
        elif is_on(name):
            applied[name] += rewrite(graph, session, rule)
    applied[_CHAINS] = elementwise.to_programs(graph, is_on(_CHAINS))
    return +applied


def fuse_typed(graph: Graph, is_on: Callable[[str], bool]) -> Counter[str]:
    """The same for the pass that needs each tensor's final type."""
    return +Counter({_CONCATS: is_on(_CONCATS) and convolution.read_concats_in_parts(graph)})
