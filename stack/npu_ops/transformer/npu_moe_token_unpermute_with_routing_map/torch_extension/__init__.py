from .npu_moe_token_unpermute_with_routing_map import (
    _npu_moe_token_unpermute_with_routing_map,
    npu_moe_token_unpermute_with_routing_map,
    npu_moe_token_unpermute_with_routing_map_grad,
)

__all__ = [
    "_npu_moe_token_unpermute_with_routing_map",
    "npu_moe_token_unpermute_with_routing_map",
    "npu_moe_token_unpermute_with_routing_map_grad",
]
