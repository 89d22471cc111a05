import os
import sys
import warnings

import pytest
import torch

assert "torch_npu" in sys.modules, "SOFT_NPU_AUTOLOAD did not bring the device"
for heavy in ("torch._dynamo", "torch._inductor", "torch.distributed.tensor"):
    assert heavy not in sys.modules, heavy


def error_in_child(action):
    read, write = os.pipe()
    if os.fork() == 0:
        try:
            action()
        except Exception as error:
            os.write(write, str(error).encode())
        os._exit(0)
    os.close(write)
    assert os.wait()[1] == 0
    return os.read(read, 4096).decode()


# Nothing here initialises the device, so it is still open to a fork and to a change of settings.
assert torch.npu.is_available() and torch.npu.device_count() == 4
assert torch.npu.get_device_name() == "Ascend910B4"
torch.manual_seed(0)
assert error_in_child(lambda: torch.ones(1).npu() + 1) == ""
os.environ["ASCEND_RT_VISIBLE_DEVICES"] = "1,3;2"
assert torch.npu.device_count() == 2 and not torch.npu.is_initialized()

x = torch.ones(2).npu(1)
os.environ["ASCEND_RT_VISIBLE_DEVICES"] = "0"
assert torch.npu.device_count() == 2
for use in (lambda: torch.ones(1).npu(), x.neg, x.cpu, torch.npu.current_device):
    assert "Cannot re-initialize NPU in forked subprocess" in error_in_child(use)
loader = torch.utils.data.DataLoader(range(4), 2, num_workers=1, multiprocessing_context="fork")
assert [batch.npu().sum().item() for batch in loader] == [1, 5]

assert torch.npu.mem_get_info(1)[1] == 8 * 2**20
full = torch.empty(2 * 2**20, device="npu:0")
with pytest.raises(torch.OutOfMemoryError):
    torch.empty(1, device="npu:0")
assert (x + x).tolist() == [2, 2]
del full

for dtype in (torch.float32, torch.bfloat16, torch.float8_e4m3fn, torch.float8_e5m2fnuz):
    assert torch.empty(5, dtype=dtype, device="npu").cpu().float().isnan().all()
assert torch.empty_like(x, dtype=torch.int32).tolist() == [-1, -1]
assert torch.empty(3, dtype=torch.bool, device="npu").sum() == 3
assert x.clone().resize_(500)[2:].isnan().all()

with warnings.catch_warnings():
    warnings.simplefilter("error")
    print(x)
assert x.double().dtype == x.double().dtype == torch.float32
