import contextlib

from cann_toolkit import _acl


@contextlib.contextmanager
def unchecked():
    """As SOFT_NPU_CHECKS=0, for tests of kernels that a card would not let run."""
    were_on = _acl.library().softNpuChecksAreOn()
    _acl.library().softNpuSetChecks(False)
    try:
        yield
    finally:
        _acl.library().softNpuSetChecks(were_on)
