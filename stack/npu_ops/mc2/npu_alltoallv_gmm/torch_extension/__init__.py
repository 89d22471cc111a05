from .npu_alltoallv_gmm import npu_alltoallv_gmm

__all__ = ["npu_alltoallv_gmm"]
