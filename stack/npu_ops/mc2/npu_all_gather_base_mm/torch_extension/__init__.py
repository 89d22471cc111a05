from .npu_all_gather_base_mm import npu_all_gather_base_mm

__all__ = ["npu_all_gather_base_mm"]
