from .npu_trans_quant_param import npu_trans_quant_param

__all__ = ["npu_trans_quant_param"]
