from soft_npu._missing import missing_attribute
from soft_npu._npu.utils import get_cann_version

__all__ = ["get_cann_version"]
__getattr__ = missing_attribute(__name__)
