"""torch's streams are the runtime's."""

import ctypes
from concurrent.futures import ThreadPoolExecutor
from ctypes import c_void_p

import pytest
import torch

from cann_toolkit import _acl


def test_each_torch_stream_is_a_live_acl_stream():
    streams = [torch.npu.default_stream(0), torch.npu.default_stream(1)]
    streams += [torch.npu.Stream(device) for device in (0, 0, 1)]
    handles = {stream.npu_stream for stream in streams}
    assert len(handles - {0}) == len(streams)
    assert not any(map(_acl.library().aclrtSynchronizeStream, handles))
    assert len({torch.npu.Stream().npu_stream for _ in range(100)}) == 32


def test_a_made_up_stream_is_refused():
    real = torch.npu.current_stream()
    forged = torch.Stream(stream_id=999, device_index=0, device_type=real.device_type)
    with pytest.raises(RuntimeError, match="npu:0 has no stream with id 999"):
        torch.npu.set_stream(forged)
    assert torch.npu.current_stream() == real


def test_waiting_keeps_the_threads_own_context():
    acl, own, found = _acl.library(), c_void_p(), c_void_p()
    assert acl.aclrtCreateContext(ctypes.byref(own), 0) == 0
    torch.npu.synchronize(1)
    assert acl.aclrtGetCurrentContext(ctypes.byref(found)) == 0 and found.value == own.value
    assert acl.aclrtDestroyContext(own) == acl.aclrtSetDevice(0) == 0


def test_a_programs_own_reset_leaves_torchs_streams():
    acl, x = _acl.library(), torch.ones(2, device="npu")
    assert acl.aclrtSetDevice(0) == acl.aclrtResetDevice(0) == acl.aclrtResetDevice(0) == 0
    torch.npu.current_stream().synchronize()
    assert (x + 1).tolist() == [2, 2]


@pytest.mark.parametrize("device", ["npu:0", "npu:1"])
def test_a_new_thread_needs_no_context(device):
    def work():
        x = torch.ones(256, 256, dtype=torch.float16, device=device)
        event = torch.npu.Event()
        product = x @ x  # Large enough for Cube, whose launch checks the context.
        event.record(torch.npu.default_stream(device))
        event.synchronize()
        return product[0, 0].item()

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(work).result() == 256
