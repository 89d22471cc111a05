"""A model belongs to the context that loaded it, and one stream at a time may run it."""

from concurrent.futures import ThreadPoolExecutor

import acl
import pytest
from acl import mdl, rt

import cann_atc
from tests.atc._onnx import model

NO_CONTEXT, OTHER_CONTEXT, MISSING_WAIT = 107002, 107003, 900001


@pytest.fixture
def path(tmp_path):
    assert rt.set_device(0) == 0
    return cann_atc.compile(model("(float[4] x) => (y) { y = Neg(x) }"), tmp_path / "m")


def dataset():
    return mdl.add_dataset_buffer(
        mdl.create_dataset(), acl.create_data_buffer(rt.malloc(16, 0)[0], 16)
    )[0]


def on_a_new_thread(function, *arguments):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def test_the_c_functions_need_the_models_context(path):
    call = mdl.load_from_file(path)[0], dataset(), dataset()
    assert on_a_new_thread(mdl.execute, *call) == NO_CONTEXT
    other = rt.create_context(0)[0]
    assert mdl.execute(*call) == mdl.unload(call[0]) == OTHER_CONTEXT
    assert rt.destroy_context(other) == rt.set_device(0) == 0
    assert mdl.execute(*call) == mdl.unload(call[0]) == 0


def test_cann_atc_enters_that_context_itself(path):
    with cann_atc.load(path) as loaded:
        assert on_a_new_thread(loaded, [1, 2, 3, 4]).tolist() == [-1, -2, -3, -4]
        other = rt.create_context(0)[0]
        assert loaded([1, 2, 3, 4])[0] == -1 and rt.get_context()[0] == other
        assert rt.destroy_context(other) == rt.set_device(0) == 0


def test_a_model_in_flight(path):
    identifier, source = mdl.load_from_file(path)[0], dataset()
    first, second = rt.create_stream()[0], rt.create_stream()[0]
    assert mdl.execute_async(identifier, source, dataset(), first) == 0
    assert mdl.execute_async(identifier, source, dataset(), second) == MISSING_WAIT
    assert "writes model" in acl.get_recent_err_msg()
    assert mdl.unload(identifier) == MISSING_WAIT
    assert rt.destroy_stream(first) == rt.destroy_stream(second) == mdl.unload(identifier) == 0
