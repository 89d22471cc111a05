import torch

from tests.operators._contract import FLOATS, Call, Operator, Workload
from tests.operators._folders import cases_of

rotary = cases_of("npu_rotary_mul")


def reference(query, key, cos, sin, layout="BSND", rotary_mode="half"):
    return [x.copy_(rotary.reference(x, cos, sin, rotary_mode)) for x in (query, key)]


def sample(dtype, layout, mode, tokens=5, width=64, table_batch=2):
    def tensor(heads, batch=2):
        sizes = {"B": batch, "S": tokens, "T": tokens, "N": heads, "D": width}
        return torch.randn([sizes[letter] for letter in layout]).to(dtype)

    return Call(tensor(4), tensor(2), tensor(1, table_batch), tensor(1, table_batch), layout, mode)


def samples():
    for dtype in FLOATS:
        yield sample(dtype, "BSND", "half")
        yield sample(dtype, "TND", "interleave", width=70)
        yield sample(dtype, "SBND", "quarter", width=36, table_batch=1)
        yield sample(dtype, "BNSD", "half", width=130, table_batch=1)
    yield sample(torch.float16, "TND", "half", tokens=0)
    yield sample(torch.bfloat16, "BSND", "half", tokens=100, width=128)
    yield sample(torch.float32, "TND", "half")


def bad_inputs():
    query, key, cos, sin, *_ = sample(torch.float16, "BSND", "half").args
    yield Call(query, key[:1], cos, sin), "key has shape"
    yield Call(query, key.float(), cos, sin), "key has dtype"
    yield Call(query, key, cos[:, :1], sin), "cos has shape"
    yield Call(query, key, cos, sin[:1]), "sin has shape"
    yield Call(query, key, cos, sin, "TND"), "query has shape"
    yield Call(query, key, cos, sin, "NTD"), "layout is 'NTD'"
    yield Call(query, key, cos, sin, "BSND", "third"), "rotary_mode is 'third'"
    yield sample(torch.float16, "TND", "quarter", width=6), "a multiple of 4"


def formula(query, key, cos, sin):
    return [x.copy_(rotary.formula(x, cos, sin)) for x in (query, key)]


def make(rows):
    angles = torch.randn(1, rows, 1, 64).repeat(1, 1, 1, 2)  # True turns, since calls pile up.
    tensors = (
        torch.randn(1, rows, 32, 128),
        torch.randn(1, rows, 8, 128),
        angles.cos(),
        angles.sin(),
    )
    return Call(*(tensor.bfloat16() for tensor in tensors))


OPERATORS = [
    Operator(
        "npu_apply_rotary_pos_emb",
        reference,
        samples,
        bad_inputs,
        workloads=[Workload("npu_apply_rotary_pos_emb", make, formula)],
    )
]
