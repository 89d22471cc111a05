from .npu_kv_rmsnorm_rope_cache import npu_kv_rmsnorm_rope_cache

__all__ = ["npu_kv_rmsnorm_rope_cache"]
