from .transpose_batch_mat_mul import transpose_batch_mat_mul

__all__ = ["transpose_batch_mat_mul"]
