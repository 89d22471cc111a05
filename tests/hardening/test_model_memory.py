"""Embedding tables stay in the file, and a model stays within its device."""

import os
import shutil

import numpy as np
import pytest

import cann_atc
from cann_atc import _om
from tests.atc._onnx import model, normal
from tests.hardening._memory import resident_bytes

TABLE = normal(8201, 1001)  # 33 MB, in rows that straddle pages.
EXACT = {"precision_mode_v2": "origin"}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    proto = model("(int64[N] ids) => (y) { y = Gather(table, ids) }", table=TABLE)
    return cann_atc.compile(
        proto, tmp_path_factory.mktemp("t") / "m", input_shape="ids:-1", **EXACT
    )


@pytest.fixture
def path(original):
    return shutil.copy(original, "m.om")


def test_only_the_rows_that_are_used_become_resident(path):
    before = resident_bytes()
    loaded, ids = cann_atc.load(path), np.array([0, -1, 4000, 4001, 8200, -8201, 4000])
    np.testing.assert_array_equal(loaded(ids), TABLE[ids])
    assert resident_bytes() - before < TABLE.nbytes / 4
    every = np.random.default_rng(0).permutation(len(TABLE))
    np.testing.assert_array_equal(loaded(every), TABLE[every])
    with pytest.raises(cann_atc.ModelError, match="8201"):
        loaded([8201])


def flip_a_bit_of_row(path, row):
    with open(path, "r+b") as file:
        file.seek(_om.read(path).weights_offset + row * TABLE.strides[0])
        file.write(bytes([TABLE[row].tobytes()[0] ^ 1]))


def test_damage_to_a_table_is_found_at_load(path):
    flip_a_bit_of_row(path, 5000)
    with pytest.raises(cann_atc.ModelError, match="checksum"):
        cann_atc.load(path)


@pytest.mark.parametrize(
    "change", [lambda p: os.truncate(p, 9), lambda p: flip_a_bit_of_row(p, 50)]
)
def test_a_file_that_changes_later_gives_an_error_and_no_wrong_row(path, change):
    loaded = cann_atc.load(path)
    loaded([100])
    change(path)
    np.testing.assert_array_equal(loaded([100]), TABLE[[100]])
    for _ in range(2):
        with pytest.raises(cann_atc.ModelError, match="overwritten or cut short"):
            loaded([50])


def test_a_file_may_be_replaced_or_removed_and_is_closed_at_the_end(path):
    descriptors = os.listdir("/proc/self/fd")
    with cann_atc.load(path) as loaded:
        cann_atc.compile(model("(float[1] x) => (y) { y = Neg(x) }"), path)
        os.remove(path)
        np.testing.assert_array_equal(loaded([50]), TABLE[[50]])
    assert len(os.listdir("/proc/self/fd")) <= len(descriptors)


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("z = Gather<axis = 1>(table, ids)", lambda ids: TABLE[:, ids]),
        ("z = Identity(table)", lambda ids: TABLE),
        (
            """c = Cast<to = 9>(ids) z = If(c) <
            then_branch = t () => (a) { a = Identity(table) },
            else_branch = e () => (b) { b = Gather(table, ids) }>""",
            lambda ids: TABLE,
        ),
    ],
)
def test_a_table_with_another_reader_is_whole(other, expected):
    proto = model(f"(int32[1] ids) => (y, z) {{ y = Gather(table, ids) {other} }}", table=TABLE)
    ids = np.array([7], np.int32)
    rows, rest = cann_atc.load(cann_atc.compile(proto, "m", **EXACT))(ids)
    np.testing.assert_array_equal(rows, TABLE[ids])
    np.testing.assert_array_equal(rest, expected(ids))


def test_a_model_cannot_outgrow_the_device(path, monkeypatch):
    grows = model("(int64[1] n) => (y) { c = ConstantOfShape(n) y = ReduceSum<keepdims = 0>(c) }")
    cann_atc.compile(grows, "grows")
    with pytest.raises(cann_atc.ModelError, match="would pass the device's"):
        cann_atc.load("grows.om")([2**38])
    monkeypatch.setenv("SOFT_NPU_MEMORY_LIMIT", "1MiB")
    with pytest.raises(cann_atc.ModelError, match="SOFT_NPU_MEMORY_LIMIT") as caught:
        cann_atc.load(path)
    assert caught.value.code == 200000
    loaded = cann_atc.load("grows.om")
    with pytest.raises(cann_atc.ModelError, match="SOFT_NPU_MEMORY_LIMIT"):
        loaded([2**20])
    assert loaded([1000]) == 0
