"""Long sums of 16-bit floats are kept in float32. test_opinfo.py has the search through OpInfo."""

import pytest
import torch
import torch.nn.functional as F

from tests.device.scripts.against_float32 import HALVES, AgainstFloat32, tensors
from tests.device.scripts.switch import unchecked

pytestmark = pytest.mark.filterwarnings("ignore:index_reduce", "ignore:Default grid_sample")

N = 4096


def zeros(*shape):
    return torch.zeros(shape, dtype=torch.long, device="npu")


def resized(mode, rank, **options):
    side = round(N ** (1 / rank))
    return lambda new: F.interpolate(new(1, 2, *[1] * rank), [side] * rank, mode=mode, **options)


def shrunk(mode):
    return lambda new: F.interpolate(new(1, 1, 2, N), (1, 1), mode=mode, antialias=True)


def cube(rank):
    return [round(N ** (1 / rank))] * rank


def peaked(x):
    """Its middle element is the greatest of every window."""
    peak = torch.zeros_like(x)
    peak[(..., *[size // 2 for size in x.shape[2:]])] = 9
    return x + peak


# Each takes `new`, which makes a positive tensor of a shape. OpInfo's samples cannot be stretched
# to reach those whose length is a number in the call, such as a window or an output size.
LONG_SUMS = {
    "layer_norm": lambda new: F.layer_norm(new(N, 1) + new(4) * 9, [4], new(4), new(4)),
    "group_norm": lambda new: F.group_norm(new(N, 4, 2) + new(4, 1) * 9, 2, new(4), new(4)),
    "group_norm wide": lambda new: F.group_norm(new(1, 4, N) + new(4, 1) * 9, 2, new(4), new(4)),
    "batch_norm": lambda new: F.batch_norm(new(N, 4), None, None, new(4), new(4), True),
    "batch_norm 2d": lambda new: F.batch_norm(new(2, 4, N, 2), None, None, new(4), new(4), True),
    "batch_norm strided": lambda new: F.batch_norm(
        new(2, 4, N, 4)[..., ::2], None, None, new(4), new(4), True
    ),
    "weight_norm": lambda new: torch._weight_norm(new(2, N), new(2, 1), 0),
    "weight_norm last": lambda new: torch._weight_norm(new(N, 2), new(1, 2), 1),
    "softmax": lambda new: new(N, 3).softmax(0) + new(N, 3).log_softmax(0),
    "embedding": lambda new: F.embedding(zeros(N), new(2, 4)),
    "embedding scaled": lambda new: F.embedding(zeros(N), new(2, 4), scale_grad_by_freq=True),
    "embedding_bag": lambda new: F.embedding_bag(zeros(1, N), new(2, 4), mode="sum"),
    "embedding_bag frozen": lambda new: F.embedding_bag(zeros(1, N), new(2, 4).detach()),
    "embedding_bag padded": lambda new: F.embedding_bag(zeros(1, N), new(4, 2).t(), padding_idx=1),
    "embedding_bag max": lambda new: F.embedding_bag(zeros(N, 1), new(2, 4), mode="max"),
    "embedding_bag weights": lambda new: F.embedding_bag(
        zeros(1, 2), new(2, N), mode="sum", per_sample_weights=new(1, 2)
    ),
    "index": lambda new: new(2, 4)[zeros(N)],
    "index_put_": lambda new: new(2, 4).clone().index_put_((zeros(N),), new(N, 4), True),
    "index_select": lambda new: new(2, 4).index_select(0, zeros(N)),
    "index_add_": lambda new: new(2, 4).clone().index_add_(0, zeros(N), new(N, 4), alpha=2),
    "index_reduce": lambda new: new(2).index_reduce(0, zeros(N), new(N), "mean"),
    "take": lambda new: new(2).take(zeros(N)),
    "gather": lambda new: new(2).gather(0, zeros(N)),
    "scatter_reduce": lambda new: new(2).scatter_reduce(0, zeros(N), new(N), "mean"),
    "scatter": lambda new: new(2).detach().scatter(0, zeros(N), 1.0, reduce="add"),
    "segment_reduce": lambda new: torch.segment_reduce(new(N), "mean", lengths=zeros(1) + N),
    "segment_reduce max": lambda new: torch.segment_reduce(
        new(1).repeat(N), "max", lengths=zeros(1) + N
    ),
    "histc": lambda new: new(N).detach().histc(2),
    "trace": lambda new: new(1).expand(N, N).detach().trace(),
    "logcumsumexp": lambda new: new(N).logcumsumexp(0),
    "norms": lambda new: [new(N, 2).norm(p, 0) for p in (0, 1, 2, 3)],
    "foreach_norm": lambda new: torch._foreach_norm([new(N)], 1),
    "addbmm": lambda new: new(2, 2).addbmm(new(N, 2, 2), new(N, 2, 2)),
    "products": lambda new: [new(2, N) @ new(N, 2), new(N, 2).t() @ new(N), new(N) @ new(N, 2)],
    "bilinear": lambda new: F.bilinear(new(N, 2), new(N, 2), new(2, 2, 2)),
    "bilinear wide": lambda new: F.bilinear(new(1, 2), new(1, 2), new(N, 2, 2)),
    "nll_loss": lambda new: F.nll_loss(new(N, 2), zeros(N), new(2).detach()),
    "nll_loss 2d": lambda new: F.nll_loss(new(1, 2, 32, N), zeros(1, 32, N)),
    "nll_loss many": lambda new: F.nll_loss(new(32 * N, 2), zeros(32 * N)),
    "mean losses": lambda new: [
        loss(new(32 * N), new(32 * N).detach() * 0)
        for loss in (F.mse_loss, F.huber_loss, F.soft_margin_loss)
    ],
    "smooth_l1_loss": lambda new: F.smooth_l1_loss(new(32 * N), new(32 * N).detach() * 0),
    "binary_cross_entropy": lambda new: F.binary_cross_entropy(new(N) / 2, new(N).detach() / 2),
    "attention": lambda new: F.scaled_dot_product_attention(
        new(1, 1, N, 8), new(1, 1, 4, 8), new(1, 1, 4, 8)
    ),
    "attention keys": lambda new: F.scaled_dot_product_attention(
        new(1, 1, 4, 8), new(1, 1, N, 8), new(1, 1, N, 8)
    ),
    "conv": lambda new: F.conv2d(new(N, 1, 2, 2), new(2, 1, 2, 2), new(2)),
    "conv dilated": lambda new: F.conv2d(new(N, 1, 3, 3), new(2, 1, 2, 2), new(2), dilation=2),
    "conv long kernel": lambda new: F.conv1d(new(1, 1, 1024), new(1, 1, 512)),
    "conv_transpose": lambda new: F.conv_transpose1d(new(1, 1, 1024), new(1, 1, 1024)),
    "conv_tbc": lambda new: F.conv_tbc(
        new(N, 1, 1).detach(), new(N, 1, 1).detach(), new(1).detach()
    ),
    "fold": lambda new: F.fold(new(1, 1024, 1024), (1, 2047), (1, 1024)),
    "unfold": lambda new: new(2047).unfold(0, 1024, 1),
    "grid_sample 2d": lambda new: F.grid_sample(new(1, 1, 2, 2), new(1, 1, N, 2) / 2),
    "grid_sample 3d": lambda new: F.grid_sample(new(1, 1, 2, 2, 2), new(1, 1, 1, N, 3) / 2),
    "antialias bilinear": shrunk("bilinear"),
    "antialias bicubic": shrunk("bicubic"),
    "linear": resized("linear", 1),
    "bilinear resize": resized("bilinear", 2),
    "bicubic": resized("bicubic", 2),
    "trilinear": resized("trilinear", 3),
}
for rank in 1, 2, 3:

    def pooled(name, rank=rank):
        return getattr(F, f"{name}{rank}d")

    def windows(name, rank=rank):
        side = {1: 1025, 2: 33, 3: 9}[rank]
        return lambda new: pooled(name, rank)(peaked(new(1, 1, *[2 * side - 1] * rank)), side, 1)

    def adaptive(name, sizes, to, rank=rank):
        return lambda new: pooled(name, rank)(new(1, 2, *sizes), to)

    LONG_SUMS |= {
        f"nearest {rank}d": resized("nearest", rank),
        f"nearest-exact {rank}d": resized("nearest-exact", rank),
        f"replicate {rank}d": lambda new, rank=rank: F.pad(
            new(1, 1, *[1] * rank), [cube(rank)[0] // 2] * 2 * rank, "replicate"
        ),
        f"avg_pool {rank}d": windows("avg_pool"),
        f"max_pool {rank}d": windows("max_pool"),
        f"adaptive_avg_pool {rank}d": adaptive("adaptive_avg_pool", [2 * s for s in cube(rank)], 2),
        f"adaptive_avg_pool {rank}d up": adaptive("adaptive_avg_pool", [1] * rank, cube(rank)),
        f"adaptive_max_pool {rank}d up": adaptive("adaptive_max_pool", [1] * rank, cube(rank)),
    }


def run_both_ways(call, dtype, device="npu"):
    def new(*shape):
        return (torch.rand(shape) + 0.5).to(device, dtype).requires_grad_()

    with AgainstFloat32() as mode:
        results = [tensor for tensor in tensors(call(new)) if tensor.requires_grad]
        torch.autograd.backward(results, [torch.rand_like(result) + 0.5 for result in results])
    return mode


def skip_without_a_cpu_kernel(call, dtype):
    try:
        run_both_ways(call, dtype, "cpu")
    except RuntimeError as error:
        if "not implemented for" not in str(error):
            raise
        pytest.skip(f"this torch lacks it on the CPU too: {error}")


@pytest.mark.parametrize("dtype", HALVES, ids=str)
@pytest.mark.parametrize("name", LONG_SUMS)
def test_long_sums_match_float32(name, dtype):
    if name in ("trace", "logcumsumexp", "smooth_l1_loss"):
        skip_without_a_cpu_kernel(LONG_SUMS[name], dtype)
    with unchecked():  # A card lacks some of these in 16 bits.
        mode = run_both_ways(LONG_SUMS[name], dtype)
    assert mode.compared and not mode.failures


def test_the_comparison_finds_a_sum_that_stalls():
    """The CPU's own kernel is the planted fault."""
    with AgainstFloat32() as mode:
        torch.zeros(1).bfloat16().index_put((zeros(N).cpu(),), torch.ones(N).bfloat16(), True)
    assert list(mode.failures) == ["index_put"]


@pytest.mark.parametrize("dtype", HALVES, ids=str)
def test_widened_calls_write_to_views_and_outputs(dtype):
    base = torch.zeros(3, 2, dtype=dtype, device="npu")
    ones = base.new_ones(N)
    column = base[:, 1]
    assert column.index_add_(0, zeros(N) + 2, ones) is column
    assert base.tolist() == [[0, 0], [0, 0], [0, N]]
    out = base.new_empty(0)
    assert torch.index_add(column, 0, zeros(N), ones, out=out) is out
    assert (out.dtype, out.tolist()) == (dtype, [N, 0, N])
    with pytest.raises(RuntimeError, match="same scalar type"):
        column.index_add_(0, zeros(N), ones.float())


def test_float32_parameters_of_a_16_bit_layer_norm():
    norm = torch.nn.LayerNorm(2).npu()
    x = torch.tensor([-1, 1]).repeat(N + 1, 1).to("npu", torch.bfloat16).requires_grad_()
    norm(x).sum().backward()
    assert (x.grad.dtype, norm.bias.grad.tolist()) == (torch.bfloat16, [N + 1, N + 1])


@pytest.mark.parametrize("dtype", [torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64])
def test_histc_counts_integers(dtype):
    for experts in 2, 7, 49, 100:
        chosen = torch.randint(experts + 1, (200 if experts > 2 else 99,))
        expected = chosen.bincount(minlength=experts + 1)[:experts].to(dtype)
        x, out = chosen.to("npu", dtype), torch.empty(0, dtype=dtype, device="npu")
        torch.histc(x, experts, 0, experts - 1, out=out)
        for counts in out, x.histc(experts, 0, experts - 1):
            torch.testing.assert_close(counts, expected.npu())


def test_histc_refuses_a_count_that_does_not_fit():
    with pytest.raises(RuntimeError, match="counts 128 elements, which does not fit"):
        zeros(128).to(torch.int8).histc(2, 0, 1)
