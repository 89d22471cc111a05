"""Registers, SIMT, and the formats and copies of Ascend 950, against numpy."""

import ml_dtypes
import numpy as np
import pytest

from tests.ascend_c._cases import NONE, RINT, ROUND, TYPES, assert_starts_with, runner, sample

run = runner("registers", "dav-3510")
A, B = sample(np.float32), sample(np.float32, seed=1)
H, G = sample(np.float16), sample(np.float16, seed=1)
SOME = np.arange(64) < 41


@pytest.mark.parametrize("name", ["fp8_e4m3fn_t", "fp8_e5m2_t"])
def test_fp8(name):
    codes = np.arange(256, dtype=np.uint8).view(TYPES[name])
    values = run(f"cast_{name}_float", codes, p=[256, NONE], to=np.float32)
    assert_starts_with(values, codes.astype(np.float32))
    finite = np.sort(values[:256][np.isfinite(values[:256])])
    a = np.concatenate([finite, (finite[1:] + finite[:-1]) / 2, finite * np.float32(1.2)])
    got = run(f"cast_float_{name}", a, p=[a.size, RINT], to=TYPES[name])
    assert_starts_with(got.astype(np.float32), a.astype(TYPES[name]).astype(np.float32))


def test_hifloat8_keeps_each_of_its_codes():
    codes = np.arange(256, dtype=np.uint8)
    values = run("cast_hifloat8_t_float", codes, p=[256, NONE], to=np.float32)
    assert values[8] == 1
    assert_starts_with(run("cast_float_hifloat8_t", values, p=[256, ROUND], to=np.uint8), codes)


def test_copies():
    transposed = np.pad(A[:15].reshape(3, 5).T, [(0, 0), (1, 2)], constant_values=0.5)
    assert_starts_with(run("strided_copy", A), transposed)
    turns = [[*A[first:][:12].reshape(3, 4)[:, :3].flat, *[0.5] * 7] for first in (0, 100)]
    assert_starts_with(run("compact", A), turns)


def test_sorting_values():
    a = sample(np.int32, 100) % 20 - 10
    got = run("sort", a)
    assert_starts_with(got[:512], np.sort(a))
    assert_starts_with(got[512:], np.argsort(a, kind="stable"))


def test_masks():
    a, b = A[:64], B[:64]
    assert_starts_with(run("zeroing", a, b, p=[41]), np.where(SOME, a * b, 0))
    assert_starts_with(run("merging", a, b, p=[41]), np.where(SOME, a + 1, b))
    assert_starts_with(run("mask_round_trip", a, p=[41]), np.where(SOME, 0, a))
    chosen = (H < G)[:128] & (np.arange(128) < 100)
    assert_starts_with(run("choose", H, G, p=[100]), np.where(chosen, H[:128], G[:128]))


def test_reductions():
    got = run("reduce", A, p=[41])
    assert (got[0], got.view(np.int32)[1]) == (A[:41].max(), A[:41].argmax())
    assert_starts_with(run("block_sums", A), A[:64].reshape(8, 8).sum(1))


def test_shuffles():
    a, b = sample(np.int16, 128), sample(np.int16, 128, seed=1)
    assert_starts_with(run("interleave", a, b), np.stack([a, b], 1)[64:])
    assert_starts_with(run("deinterleave", a, b), [a[1::2], b[1::2]])
    assert_starts_with(run("arange", to=np.int32), range(5, 69))
    a = sample(np.uint32)
    assert_starts_with(run("gather", a, a % 2048, p=[41]), a[a[:41] % 2048])


def test_loads():
    assert_starts_with(run("load_one", A), [A[0]] * 64)
    assert_starts_with(run("load_block", A), np.tile(A[:8], 8))
    assert_starts_with(run("load_to_blocks", A), np.repeat(A[:8], 8))
    assert_starts_with(run("load_twice", H), np.repeat(H[:64], 2))
    assert_starts_with(run("load_every_other", H), H[:256:2])
    assert_starts_with(run("load_odd", A), A[1:128:2])


@pytest.mark.filterwarnings("ignore:overflow")
def test_the_control_word_overrules_a_casts_saturation():
    wide = H[:150].astype(np.float32) * 30000
    assert_starts_with(run("through_float", H, p=[150, 1]), wide.astype(np.float16))
    saturated = wide.clip(-65504, 65504).astype(np.float16)
    assert_starts_with(run("through_float", H, p=[150, 0]), saturated)


def test_the_layouts_of_casts():
    assert_starts_with(run("odd_lanes", H, to=np.float32), H[1:128:2])
    a = (2 * A[:128]).astype(ml_dtypes.bfloat16)
    codes = a.astype(np.float32).clip(-6, 6).astype(ml_dtypes.float4_e2m1fn).view(np.uint8)
    assert_starts_with(run("fp4", a, to=np.uint8), codes[::2] | codes[1::2] << 4)


def test_a_pair_of_registers_keeps_the_low_words_in_the_first():
    a = sample(np.int64, 64)
    assert_starts_with(run("pairs", a), [*a * 3, *(a * 3).astype(np.int32).view(np.int64)])


def test_squeeze_appends():
    kept = A[:192][A[:192] > 0]
    got = run("squeeze", A)
    assert_starts_with(got[:512], kept)
    assert got[512] == kept.nbytes


@pytest.mark.parametrize("divisor", [1, 7, 64, 2**31 + 1])
def test_threads_divide_by_multiplying(divisor):
    a = sample(np.uint32, 1000)
    assert_starts_with(run("threads", a, p=[divisor]), np.bincount(a // np.uint32(divisor) % 64))
