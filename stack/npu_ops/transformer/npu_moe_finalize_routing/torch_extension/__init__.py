from .npu_moe_finalize_routing import npu_moe_finalize_routing

__all__ = ["npu_moe_finalize_routing"]
