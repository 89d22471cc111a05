from .npu_scatter_pa_kv_cache import npu_scatter_pa_kv_cache, npu_scatter_pa_kv_cache_functional

__all__ = ["npu_scatter_pa_kv_cache", "npu_scatter_pa_kv_cache_functional"]
