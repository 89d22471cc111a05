from .npu_gather_pa_kv_cache import npu_gather_pa_kv_cache

__all__ = ["npu_gather_pa_kv_cache"]
