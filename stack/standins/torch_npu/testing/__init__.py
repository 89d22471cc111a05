from soft_npu._missing import missing_attribute

from . import common_distributed, common_utils, decorator, testcase

__all__ = ["common_distributed", "common_utils", "decorator", "testcase"]
__getattr__ = missing_attribute(__name__)
