from .npu_transpose_batchmatmul import npu_transpose_batchmatmul

__all__ = ["npu_transpose_batchmatmul"]
