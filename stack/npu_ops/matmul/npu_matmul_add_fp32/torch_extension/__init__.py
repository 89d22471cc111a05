from .npu_matmul_add_fp32 import _npu_matmul_add_fp32

__all__ = ["_npu_matmul_add_fp32"]
