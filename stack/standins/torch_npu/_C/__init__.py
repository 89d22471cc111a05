from soft_npu._missing import missing_attribute
from soft_npu._submit import weak_view as _weak_ref_tensor

from . import _distributed_c10d

__all__ = ["_distributed_c10d", "_weak_ref_tensor"]
__getattr__ = missing_attribute(__name__)
