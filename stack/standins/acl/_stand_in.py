"""pyACL's top level. This file also marks the package as a stand-in."""

from __future__ import annotations

from collections.abc import Sequence as _Sequence
from ctypes import c_int32 as _c_int32
from ctypes import c_int64 as _c_int64

from cann_toolkit import _acl

from . import mdl as mdl
from . import media as media
from . import rt as rt
from . import util as util
from ._calls import direct as _direct
from ._calls import filling as _filling
from ._calls import filling_last as _filling_last

finalize = _direct("aclFinalize")
get_recent_err_msg = _direct("aclGetRecentErrMsg")
get_soc_name = _direct("aclrtGetSocName")
get_version = _filling_last("aclrtGetVersion", _c_int32, 3)
data_type_size = _direct("aclDataTypeSize")

create_data_buffer = _direct("aclCreateDataBuffer")
update_data_buffer = _direct("aclUpdateDataBuffer")
destroy_data_buffer = _direct("aclDestroyDataBuffer")
get_data_buffer_addr = _direct("aclGetDataBufferAddr")
get_data_buffer_size = get_data_buffer_size_v2 = _direct("aclGetDataBufferSizeV2")

destroy_tensor_desc = _direct("aclDestroyTensorDesc")
get_tensor_desc_type = _direct("aclGetTensorDescType")
get_tensor_desc_format = _direct("aclGetTensorDescFormat")
get_tensor_desc_size = _direct("aclGetTensorDescSize")
get_tensor_desc_element_count = _direct("aclGetTensorDescElementCount")
get_tensor_desc_num_dims = _direct("aclGetTensorDescNumDims")
get_tensor_desc_dim = _direct("aclGetTensorDescDim")
get_tensor_desc_dim_v2 = _filling("aclGetTensorDescDimV2", _c_int64)


def init(config_path: str | None = None) -> int:
    return _direct("aclInit")(config_path)


def app_log(log_level: int, message: str) -> None:
    """No effect. A card writes to a log file, and never to the program's own output."""


def create_tensor_desc(data_type: int, dims: _Sequence[int], format: int) -> int:
    return _acl.create_tensor_desc(data_type, dims, format) or 0
