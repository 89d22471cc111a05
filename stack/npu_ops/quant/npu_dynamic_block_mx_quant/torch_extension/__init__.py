from .npu_dynamic_block_mx_quant import npu_dynamic_block_mx_quant

__all__ = ["npu_dynamic_block_mx_quant"]
