"""A script for CUDA. Only the import, and what it asserts, know of the NPU."""

import importlib
import io

import torch
import torch.distributed as dist
import torch_npu  # noqa: F401

assert torch.cuda.is_available() and torch.cuda.device_count() == 8
torch.cuda.set_device(torch.device("cuda", 1))
device = torch.device("cuda")
x = torch.ones(2, 2, device=device)
file = io.BytesIO()
torch.save(torch.ones(1), file)
with torch.device("cuda"):
    by_default = torch.ones(1)
generator = torch.Generator(device="cuda")
assert isinstance(generator, torch.Generator)
for tensor in (
    x,
    by_default,
    torch.ones(1).cuda(),
    torch.ones(1).to("cuda:1"),
    torch.ones(1).new_zeros(1, device="cuda"),
    torch.zeros_like(torch.ones(1), device="cuda"),
    torch.randn(1, device="cuda", generator=generator),
    torch.nn.Linear(1, 1, device="cuda").weight,
    torch.nn.Linear(1, 1).to(device).weight,
    torch.load(io.BytesIO(file.getvalue()), map_location="cuda:1"),
):
    assert tensor.is_cuda and str(tensor.device) == "npu:1"
with torch.cuda.stream(torch.cuda.Stream()):
    assert torch.cuda.memory_allocated(device) > 0

dist.init_process_group("nccl", store=dist.HashStore(), rank=0, world_size=1)
assert dist.get_backend() == "hccl"
assert dist.init_device_mesh("cuda", (1,)).device_type == "npu"
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 2).cuda(), device_ids=[1])
optimizer, scaler = torch.optim.AdamW(model.parameters()), torch.amp.GradScaler("cuda", 2.0)
before = model.module.weight.clone()
with torch.autocast("cuda"):
    y = model(x)
assert y.dtype == torch.float16
scaler.scale(y.sum()).backward()
scaler.step(optimizer)
assert not torch.equal(model.module.weight, before)
assert torch.compile(lambda t: t @ t.to("cuda"), fullgraph=True)(x).tolist() == [[2, 2], [2, 2]]
assert torch.jit.script(abs) is abs

event = torch.Event(device="cuda")
assert isinstance(event, torch.Event) and isinstance(torch.npu.Event(), torch.Event)
assert not isinstance(event, type("Derived", (torch.Event,), {}))
for made in event, torch.UntypedStorage(4, device="cuda"), torch.fft.rfftfreq(4, device="cuda"):
    assert made.device.type == "npu"
assert torch.get_device_module("cuda") is torch.npu and torch.cuda.CUDAGraph is torch.npu.NPUGraph
assert torch.cuda.DoubleTensor([1]).dtype == torch.float32
assert torch.cuda.get_device_capability() is None
assert dist.group.WORLD._get_backend(device).get_hccl_comm_name(0)
assert dist.new_group([0], pg_options=dist.ProcessGroupNCCL.Options()).size() == 1
sharded = importlib.import_module("torch.distributed.fsdp").FullyShardedDataParallel
assert sharded(torch.nn.Linear(2, 2), device_id="cuda:1").compute_device == x.device
dist.destroy_process_group()
