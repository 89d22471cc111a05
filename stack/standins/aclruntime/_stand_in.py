"""What `import aclruntime` gives. This file also marks the package as a stand-in."""

from ._session import InferenceSession, session_options, tensor_desc
from ._tensor import Tensor, dtype

__all__ = ["InferenceSession", "Tensor", "dtype", "session_options", "tensor_desc"]
