"""The vector API and the library, against numpy."""

import math
from fractions import Fraction

import numpy as np
import pytest

from tests.ascend_c._cases import (
    CEIL,
    FLOOR,
    NONE,
    ODD,
    RINT,
    ROUND,
    TRUNC,
    TYPES,
    assert_starts_with,
    runner,
    sample,
)

run = runner("tensors", "dav-2201")
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
FLOATS, COUNT = ("float", "half"), 333
NUMBERS = (*FLOATS, "int16_t", "int32_t")
A, B = sample(np.float32), sample(np.float32, seed=1)

EXACT = {
    "Add": (NUMBERS, lambda a, b, d: a + b),
    "Sub": (NUMBERS, lambda a, b, d: a - b),
    "Mul": (NUMBERS, lambda a, b, d: a * b),
    "Max": (NUMBERS, lambda a, b, d: np.maximum(a, b)),
    "Min": (NUMBERS, lambda a, b, d: np.minimum(a, b)),
    "Div": (FLOATS, lambda a, b, d: a / b),
    "Adds": (NUMBERS, lambda a, b, d: a + b[0]),
    "Muls": (NUMBERS, lambda a, b, d: a * b[0]),
    "Maxs": (FLOATS, lambda a, b, d: np.maximum(a, b[0])),
    "LeakyRelu": (FLOATS, lambda a, b, d: np.where(a < 0, a * b[0], a)),
    "Axpy": (FLOATS, lambda a, b, d: d + a.astype(float) * b[0]),
    "MulAddDst": (FLOATS, lambda a, b, d: d + a.astype(float) * b),
    "FusedMulAdd": (FLOATS, lambda a, b, d: d.astype(float) * a + b),
    "And": (["int16_t"], lambda a, b, d: a & b),
    "Or": (["int16_t"], lambda a, b, d: a | b),
    "Not": (["int16_t"], lambda a, b, d: ~a),
}
FUNCTIONS = {
    "Abs": np.abs,
    "Exp": np.exp,
    "Ln": np.log,
    "Sqrt": np.sqrt,
    "Rsqrt": lambda x: 1 / np.sqrt(x),
    "Reciprocal": np.reciprocal,
    "Relu": lambda x: np.maximum(x, 0),
    "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "Tanh": np.tanh,
    "Silu": lambda x: x / (1 + np.exp(-x)),
    "Gelu": lambda x: x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))),
    "Erf": np.vectorize(math.erf),
    "Sin": np.sin,
    "Floor": np.floor,
    "Round": np.rint,
    "Sign": np.sign,
}


@pytest.mark.parametrize("name", EXACT)
def test_arithmetic_is_rounded_once_and_spares_other_lanes(name):
    types, formula = EXACT[name]
    for type_name in types:
        a, b, d = (sample(TYPES[type_name], seed=seed) for seed in range(3))
        if type_name in FLOATS:
            a[1:4], b[3:6] = (np.nan, np.inf, -np.inf), (np.inf, np.nan, 0)
        want = np.concatenate([formula(a, b, d)[:COUNT].astype(a.dtype), d[COUNT:]])
        assert_starts_with(run(f"{name}_{type_name}", a, b, d=d, p=[COUNT]), want)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions(name):
    for type_name in FLOATS:
        a = sample(TYPES[type_name], COUNT)
        limits = np.finfo(a.dtype)
        got = run(f"{name}_{type_name}", a, p=[COUNT])[:COUNT].astype(float)
        want = FUNCTIONS[name](a.astype(float))
        np.testing.assert_allclose(got, want, 3 * limits.eps, limits.smallest_subnormal)


def test_shifts_and_power():
    a = sample(np.int32, 64)
    assert_starts_with(run("shifts", a), [a >> 3, a << 3])
    want = (np.abs(A).astype(float) ** B)[:64]
    np.testing.assert_allclose(run("Power_float", np.abs(A), B, p=[64])[:64], want, 1e-7)


def test_masks_repeats_and_strides():
    random = np.random.default_rng(0)
    a, b = sample(np.float16, 4096), sample(np.float16, 4096, seed=1)
    for trial in range(60):
        mask = [2**64 - 1] * 2 if trial % 2 else random.integers(0, 2**64, 2, np.uint64).tolist()
        repeats = random.integers(0, 6)
        blocks = random.integers([1, 0, 0], 3) if trial % 3 else [1, 1, 1]
        steps = random.choice([0, 1, 8, 8, 16], 3)
        want = np.zeros(4096, np.float16)
        for repeat, lane in np.ndindex(repeats, 128):
            at = [(repeat * s + lane // 16 * k) * 16 + lane % 16 for s, k in zip(steps, blocks)]
            if mask[lane // 64] >> lane % 64 & 1:
                want[at[0]] = a[at[1]] - b[at[2]]
        assert_starts_with(run("strided", a, b, p=[*mask, repeats, *blocks, *steps]), want)


def test_the_mask_register_as_a_counter():
    want = np.zeros(2048, np.float32)
    want[:64], want[128:164], want[1024:1124] = A[:64] + 1, A[64:100] + 1, A[:100] + 2
    assert_starts_with(run("counter", A, p=[100]), want)


def test_repeats_run_in_order():
    assert_starts_with(run("accumulate", A, p=[9]), A[:576].reshape(9, 64).sum(0))


def _whole(value, mode):
    low = math.floor(value)
    if low == value:
        return low
    away, towards = (low + 1, low) if value > 0 else (low, low + 1)
    choices = {FLOOR: low, CEIL: low + 1, TRUNC: towards, ODD: low | 1}
    is_tie = value - low == Fraction(1, 2)
    return choices.get(mode, away if mode == ROUND and is_tie else round(value))


def _rounded(value, dtype, mode):
    """In exact fractions."""
    if np.issubdtype(dtype, np.integer):
        return min(max(_whole(value, mode), np.iinfo(dtype).min), np.iinfo(dtype).max)
    digits, least = {"float32": (23, -126), "float16": (10, -14), "bfloat16": (7, -126)}[dtype.name]
    exponent = abs(value.numerator).bit_length() - value.denominator.bit_length()
    step = Fraction(2) ** (max(exponent, least) - digits)
    return float(_whole(value / step, mode) * step)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        *(("float", name) for name in ("half", "bfloat16_t", "int16_t", "int32_t", "int64_t")),
        *(("half", name) for name in ("int8_t", "uint8_t")),
        *((name, "float") for name in ("int32_t", "int64_t")),
    ],
)
def test_casts_round_as_told(source, target):
    a, to = sample(TYPES[source], 512), np.dtype(TYPES[target])
    if source in FLOATS:
        random = np.random.default_rng(0)
        a[128:] = random.uniform(-1, 1, 384) * 2.0 ** random.integers(-26, 16, 384)
        a[:32] = 1 + np.arange(32) * 2.0**-11  # Ties of the narrow floats.
    for mode in RINT, FLOOR, CEIL, ROUND, TRUNC, *[ODD] * (target == "half"):
        want = np.array([_rounded(Fraction(value), to, mode) for value in a.tolist()]).astype(to)
        assert_starts_with(run(f"cast_{source}_{target}", a, p=[512, mode], to=to), want)


def test_casts_at_the_edges():
    a = np.array([np.nan, np.inf, -1e30, 65520, 2.5], np.float32)
    most, least = 2**31 - 1, -(2**31)
    assert_starts_with(
        run("cast_float_int32_t", a, p=[5, RINT], to=np.int32), [0, most, least, 65520, 2]
    )
    assert_starts_with(run("cast_float_half", a, p=[5, NONE], to=np.float16), a.astype(np.float16))
    assert_starts_with(
        run("cast_float_half", a, p=[5, CEIL], to=np.float16), [np.nan, np.inf, -65504, np.inf, 2.5]
    )
    assert_starts_with(run("cast_float_float", a, p=[5, FLOOR]), np.floor(a))


def test_widening_casts():
    for source, target in ("half", "float"), ("bfloat16_t", "float"), ("int8_t", "half"):
        a = sample(TYPES[source], COUNT)
        got = run(f"cast_{source}_{target}", a, p=[COUNT, NONE], to=TYPES[target])
        assert_starts_with(got, a.astype(np.float32))
    a = sample(np.float16, 256)
    assert_starts_with(run("widen_in_place", a, to=np.float32), a)
    a = np.arange(-50, 50, dtype=np.int32)
    assert_starts_with(run("dequantise", a, p=[100], to=np.float16), a / 4)


def test_int4_packs_the_low_half_first():
    packed = run("cast_half_int4b_t", np.float16([1, -2, 9, -9]), p=[4, RINT], to=np.uint8)
    assert_starts_with(packed, [0xE1, 0x87])
    assert_starts_with(run("cast_int4b_t_half", packed, p=[4, NONE], to=np.float16), [1, -2, 7, -8])


def test_compare_and_select():
    tests = np.less, np.greater, np.equal, np.less_equal, np.greater_equal, np.not_equal
    a = np.where(np.arange(2048) % 50, A, np.nan).astype(np.float32)
    for mode, test in enumerate(tests):
        want = np.packbits(test(a, B)[:256], bitorder="little")
        assert_starts_with(run("compare", a, B, p=[mode], to=np.uint8), want)
    assert_starts_with(run("select", A, B, p=[2]), np.where(A > 0, A, B)[:200])
    assert_starts_with(run("select", A, B, p=[0]), np.where(np.tile(A[:64] > 0, 32), A, B)[:200])


def test_a_sum_is_a_tree_within_each_repeat():
    a = np.random.default_rng(0).normal(size=384).astype(np.float16)
    level = np.where(np.arange(384) < 300, a, 0).astype(np.float16).reshape(3, 128)
    while level.shape[1] > 1:
        level = level[:, ::2] + level[:, 1::2]
    assert_starts_with(run("reduce_sum", a, p=[300]), level[0] + level[1] + level[2])


def test_reductions():
    got = run("reduce_max", A, p=[COUNT])
    assert (got[0], got.view(np.int32)[1]) == (A[:COUNT].max(), A[:COUNT].argmax())
    rows = A[:320].reshape(5, 64)[:, :50]
    got = run("whole_reduce", A, p=[50])
    np.testing.assert_array_equal(got[:20:4], rows.min(1))
    np.testing.assert_array_equal(got.view(np.int32)[1:20:4], rows.argmin(1))
    blocks = np.where(np.arange(64) < 20, A[:192].reshape(3, 64), 0).reshape(24, 8)
    assert_starts_with(run("block_reduce", A, p=[20]), blocks.sum(1))
    assert_starts_with(run("pair_reduce", A), A[:192].reshape(-1, 2).sum(1))
    matrix = A[:120].reshape(5, 24)[:, :21]
    got = run("reduce_matrix", A, p=[5, 21])
    assert_starts_with(got[:512], matrix.sum(1))
    assert_starts_with(got[512:], matrix.max(0))
    weights = np.exp(matrix[:3].astype(float))
    got = run("softmax", A)[:72].reshape(3, 24)[:, :21]
    np.testing.assert_allclose(got, weights / weights.sum(1, keepdims=True), 1e-7)


def test_normalisation():
    x = A[:72].reshape(3, 24)[:, :21].astype(float)
    scale = 1 / np.sqrt(x.var(1, keepdims=True) + 0.5)
    got = run("layer_norm", A, B)
    want = (x - x.mean(1, keepdims=True)) * scale * B[:21] + B[64:85]
    np.testing.assert_allclose(got[:72].reshape(3, 24)[:, :21], want, 1e-7)
    np.testing.assert_allclose([got[512:515], got[520:523]], [x.mean(1), scale[:, 0]], 1e-7)
    np.testing.assert_allclose(run("welford", A)[:2], [A[:150].mean(), A[:150].var()], 1e-5)


def test_other_library_calls():
    rows = A[:48].reshape(3, 16)
    assert_starts_with(run("running_sums", A), [*rows.cumsum(1), rows[2].cumsum()])
    mask = sample(np.uint8, 96).reshape(3, 32) % 3
    assert_starts_with(run("byte_mask", A, mask), np.where(mask[:, :16], 9, rows))


def test_a_call_may_be_passed_as_a_pointer():
    assert_starts_with(run("as_pointer", A, B), (A - B)[:64])


def test_padded_copies():
    random = np.random.default_rng(0)
    for _ in range(60):
        count, length, gap, blocks, left, right = random.integers(
            [0, 1, 0, 0, 0, 0], [4, 20, 3, 2, 3, 3]
        )
        room = -(left + length + right) // 8 * -8
        want = np.zeros((count, room + 8 * blocks), np.float32)
        for i in range(count):
            piece = A[1 + i * (length + gap) :][:length]
            want[i, :room] = 0.5 if left or right else piece[0]
            want[i, left : left + length] = piece
        padded = bool(left or right)
        got = run("copy_in", A, p=[count, length, gap, blocks, left, right, padded])
        assert_starts_with(got, want)

        want = np.zeros((count, length + gap), np.float32)
        for i in range(count):
            want[i, :length] = A[i * (-length // 8 * -8 + 8 * blocks) :][:length]
        assert_starts_with(run("copy_out", A, p=[count, length, blocks, gap]), [0, *want.flat])


def test_block_copies():
    want = np.zeros((3, 48), np.float32)
    want[:, :16] = A[:72].reshape(3, 24)[:, :16]
    assert_starts_with(run("copy_blocks", A), want)
    a, d = sample(np.float16, 64), sample(np.float16, 64, seed=1)
    assert_starts_with(run("atomic_max", a, d=d), np.maximum(a, d))


def test_movement():
    assert_starts_with(run("brcb", A), np.repeat(A[:16], 8))
    places = np.random.default_rng(0).integers(0, 2000, 100, np.uint32)
    assert_starts_with(run("gather", A, places * 4, p=[100]), A[places + 2])
    for pattern, chosen in (1, A[:128:2]), (2, A[1:128:2]), (5, A[2:128:4]), (7, A[:128]):
        got = run("gather_mask", A, p=[pattern])
        assert_starts_with(got[:512], chosen)
        assert got[512] == chosen.size
    got = run("index", to=np.int32)
    assert_starts_with(got, [*range(-3, 97), *[0] * 28, *range(5, 68, 7)])
    for shape in (5, 1), (1, 11):
        want = np.broadcast_to(A[: max(shape)].reshape(shape), (5, 11))
        assert_starts_with(run("broadcast", A, p=shape), want)
    a = sample(np.float16, 256)
    assert_starts_with(run("transpose", a), a.reshape(16, 16).T)
    assert_starts_with(run("transpose_blocks", A), A[:256].reshape(16, 16).T)


def test_sorting_is_descending_and_stable():
    order = np.argsort(-A[:96], kind="stable")
    got = run("sort", A)
    assert_starts_with(got[:128], A[order])
    assert_starts_with(got[128:].view(np.int32), order)
