"""`torch.npu`, which is also `torch_npu.npu`."""

from .._missing import missing_attribute as _missing_attribute
from . import amp, memory, random, streams, utils
from ._options import *  # noqa: F403
from .amp import *  # noqa: F403
from .memory import *  # noqa: F403
from .random import *  # noqa: F403
from .streams import *  # noqa: F403
from .utils import *  # noqa: F403

# Activation checkpointing saves a device's random state only if this is true.
_initialized = True

# torch looks for these by name.
_lazy_init = utils.init
_is_in_bad_fork = utils._is_in_bad_fork
_utils = utils

default_generators = random._DefaultGenerators()

__getattr__ = _missing_attribute("torch.npu")
