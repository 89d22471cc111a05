from .npu_gmm_alltoallv import npu_gmm_alltoallv

__all__ = ["npu_gmm_alltoallv"]
