from .npu_dynamic_block_quant import npu_dynamic_block_quant

__all__ = ["npu_dynamic_block_quant"]
