from .npu_moe_init_routing_v2 import npu_moe_init_routing_v2

__all__ = ["npu_moe_init_routing_v2"]
