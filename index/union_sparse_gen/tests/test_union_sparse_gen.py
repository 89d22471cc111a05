import pytest
import torch

import cann_ops_nn
from tests.operators._folders import cases_of
from tests.operators._running import digest, expected_of

(OPERATOR,) = cases_of("union_sparse_gen").OPERATORS


@pytest.mark.parametrize("dtype", [torch.int32, torch.int64])
def test_the_function_works_out_the_sizes(dtype):
    for call in OPERATOR.seeded_samples():
        chosen, counts, *lengths = call.args
        lengths = [None if t is None else t.to(dtype) for t in lengths]
        options = {
            name: call.kwargs[name] for name in call.kwargs.keys() & {"mask_type", "max_q_seqlen"}
        }
        got = cann_ops_nn.union_sparse_gen(chosen.npu(), counts.npu(), *lengths, **options)
        want = expected_of(OPERATOR, call)
        assert [t.shape for t in got] == [t.shape for t in want]
        assert digest(t.cpu() for t in got) == digest(want)


WRONG = [
    ("cu_sqlen_q", torch.tensor([0, 8]), "ends at 8"),
    ("cu_sqlen_q", torch.tensor([1, 9]), "must start at 0"),
    ("cu_sqlen_q", torch.tensor([0.0, 9]), "has dtype"),
    ("cu_sqlen_q", torch.tensor([[0, 9]]), "has shape"),
    ("cu_sqlen_q", torch.tensor([0, 9], device="meta"), "is on meta"),
    ("cu_sqlen_kv", torch.tensor([0, -1]), "must start at 0 and never fall"),
    ("seq_used_q", torch.tensor([10]), "is 10"),
    ("seq_used_q", torch.tensor([1, 2]), "has 2 lengths"),
    ("seq_used_kv", torch.tensor([2**32 + 1]), "is 4294967297"),
    ("max_q_seqlen", 8, "is 8"),
]


@pytest.mark.parametrize(("name", "value", "words"), WRONG)
def test_bad_lengths_are_named(name, value, words):
    chosen, counts = torch.zeros(1, 9, 2).int().npu(), torch.ones(1, 9).int().npu()
    lengths = {"cu_sqlen_q": torch.tensor([0, 9]), "cu_sqlen_kv": torch.tensor([0, 2**33])}
    with pytest.raises(RuntimeError, match=f"{name}.* {words}"):
        cann_ops_nn.union_sparse_gen(chosen, counts, **lengths | {name: value})
