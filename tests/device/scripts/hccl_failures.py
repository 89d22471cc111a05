import datetime
import os
import signal

import pytest
import torch
import torch._dynamo  # A collective needs it, so import it once for both ranks.
import torch.distributed as dist
import torch_npu  # noqa: F401

other = os.fork()
rank = int(other == 0)
dist.init_process_group("hccl", "file://" + os.path.abspath("store"), rank=rank, world_size=2)
x = torch.ones(2, device=f"npu:{rank}")
dist.all_reduce(x)
impatient = dist.new_group(timeout=datetime.timedelta(seconds=3))
if rank == 1:
    signal.alarm(120)
    signal.pause()

try:
    with pytest.raises(RuntimeError, match="Timed out"):
        dist.all_reduce(x, group=impatient)
finally:
    os.kill(other, signal.SIGKILL)
    os.waitpid(other, 0)
with pytest.raises(RuntimeError, match=r"by peer|Broken pipe|closed"):
    dist.all_reduce(x, dist.ReduceOp.AVG)
