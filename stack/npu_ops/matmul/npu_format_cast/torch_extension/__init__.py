from .npu_format_cast import npu_format_cast, npu_format_cast_

__all__ = ["npu_format_cast", "npu_format_cast_"]
