import math

import torch

from tests.operators._contract import Call, Operator, Workload


def reference(lse, local_out, update_type):
    logs, parts = torch.stack(lse).double(), torch.stack(local_out).double()
    is_empty = logs.isinf()
    total = logs.masked_fill(is_empty, -math.inf).logsumexp(0)
    terms = (parts * (logs - total).exp()[..., None]).masked_fill(is_empty[..., None], 0)
    return terms.sum(0).to(local_out[0].dtype), total.float() if update_type else None


def sample(parts, rows, width, dtype, update_type=1):
    lse = [torch.randn(rows) * 3 + 100 for _ in range(parts)]
    return Call(lse, [torch.randn(rows, width).to(dtype) for _ in range(parts)], update_type)


def samples():
    yield sample(2, 5, 8, torch.float16)
    yield sample(1, 3, 40, torch.float32)
    yield sample(3, 0, 16, torch.bfloat16, 0)
    with_empty_parts = sample(2, 4, 24, torch.float32)
    lse = with_empty_parts.args[0]
    lse[0][:3] = torch.tensor([math.inf, -math.inf, math.inf])
    lse[1][2] = math.inf
    yield with_empty_parts
    yield sample(16, 37, 512, torch.bfloat16, 0)


def bad_inputs():
    lse, parts, _ = sample(2, 5, 16, torch.float16).args
    yield Call(lse, parts, 2), "update_type is 2"
    yield Call(lse[:1], parts, 0), "lse has 1 tensors"
    yield Call(lse * 9, parts * 9, 0), "must have 1 to 16"
    yield Call([lse[0], lse[1][:4]], parts, 0), "lse.* has shape"
    yield Call(lse, [parts[0], parts[1].float()], 0), "local_out"
    yield Call(lse, [part[:, :12] for part in parts], 0), "multiple of 8"


def formula(lse, local_out, update_type):
    weights = torch.stack(lse).softmax(0)[..., None]
    return sum(part * weight for part, weight in zip(local_out, weights)).to(local_out[0].dtype)


def make(rows):
    return sample(4, rows, 512, torch.bfloat16, 0)


OPERATORS = [
    Operator(
        "npu_attention_update",
        reference,
        samples,
        bad_inputs,
        workloads=[Workload("npu_attention_update, 4 parts", make, formula)],
    )
]
