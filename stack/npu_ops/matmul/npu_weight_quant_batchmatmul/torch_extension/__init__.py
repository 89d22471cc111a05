from .npu_weight_quant_batchmatmul import npu_weight_quant_batchmatmul

__all__ = ["npu_weight_quant_batchmatmul"]
