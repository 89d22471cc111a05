from .transpose_quant_batch_mat_mul import transpose_quant_batch_mat_mul

__all__ = ["transpose_quant_batch_mat_mul"]
