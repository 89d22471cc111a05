from .npu_scatter_nd_update import npu_scatter_nd_update, npu_scatter_nd_update_

__all__ = ["npu_scatter_nd_update", "npu_scatter_nd_update_"]
