from .quant_matmul_activation_quant import quant_matmul_activation_quant

__all__ = ["quant_matmul_activation_quant"]
