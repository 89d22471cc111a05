"""The calls that deployment samples make around a model's run."""

import threading

import acl
import numpy as np
import pytest
from acl import mdl, rt, util

import cann_atc
from tests.atc._onnx import model

INVALID, TO_HOST, BLOCK = 100000, 2, 1


@pytest.fixture(autouse=True)
def device():
    assert rt.set_device(0) == 0


def dataset(array):
    buffer = acl.create_data_buffer(util.numpy_to_ptr(array), array.nbytes)
    return mdl.add_dataset_buffer(mdl.create_dataset(), buffer)[0]


def described(path):
    description = mdl.create_desc()
    assert mdl.get_desc_from_file(description, path) == 0
    return description


def test_runs_behind_a_callback_keep_their_arguments_and_report_their_failure(tmp_path):
    graph = "(int64[1] i) => (y) <float[2] t = {5, 6}> { y = Gather(t, i) }"
    identifier = mdl.load_from_file(cann_atc.compile(model(graph), tmp_path / "m"))[0]
    stream, go, stop, seen = rt.create_stream()[0], threading.Event(), [], []
    indices, result = [np.int64([i]) for i in (1, 0, 7)], np.zeros(1, np.float32)

    def serve(arguments):
        while not stop:
            rt.process_report(*arguments)

    def look(arguments):
        go.wait()
        seen.append((*arguments, result[0], threading.get_ident()))

    thread = util.start_thread(serve, [5])[0]
    assert rt.subscribe_report(thread, stream) == 0
    for number, index in enumerate(indices):
        source = dataset(index)
        assert mdl.execute_async(identifier, source, dataset(result), stream) == 0
        assert mdl.destroy_dataset(source) == rt.launch_callback(look, [number], BLOCK, stream) == 0
    go.set()
    assert rt.synchronize_stream(stream) != 0 and "Gather" in acl.get_recent_err_msg()
    assert seen[:2] == [(0, 6, thread), (1, 5, thread)]
    assert rt.synchronize_stream(stream) == rt.unsubscribe_report(thread, stream) == 0
    stop.append(True)
    assert util.stop_thread(thread) == 0 and util.stop_thread(thread) == INVALID
    assert rt.destroy_stream(stream) == mdl.unload(identifier) == 0


@pytest.mark.parametrize(
    ("format", "image", "stored"),
    [("YUV420SP_U8", [1, 8, 6, 3], [1, 12, 6, 1]), ("YUV400_U8", [1, 8, 6, 1], [1, 8, 6, 1])],
)
def test_an_image_has_its_own_shape_and_a_stored_one(tmp_path, format, image, stored):
    settings = tmp_path / "aipp.cfg"
    settings.write_text(f"aipp_op {{ aipp_mode: static input_format: {format} }}")
    graph = model("(float[1, 1, 8, 6] x) => (y) { y = Relu(x) }")
    description = described(cann_atc.compile(graph, tmp_path / "m", insert_op_conf=settings))
    assert mdl.get_input_dims(description, 0)[0]["dims"] == image
    assert mdl.get_input_dims_v2(description, 0)[0]["dims"] == stored
    assert mdl.get_input_dims_range(description, 0) == ({"rangeCount": 0, "range": []}, 0)


def test_a_model_in_memory_is_described_as_its_file_is(tmp_path):
    graph = model("(float[N, 4] x) => (y) { y = Neg(x) }")
    path = cann_atc.compile(graph, tmp_path / "m", input_shape="x:2~9,4")
    with open(path, "rb") as file:
        contents = file.read()
    in_memory, description = (util.bytes_to_ptr(contents), len(contents)), mdl.create_desc()
    assert mdl.query_size_from_mem(*in_memory) == mdl.query_size(path)
    assert mdl.get_desc_from_mem(description, *in_memory) == 0
    for each in description, described(path):
        assert mdl.get_input_dims_range(each, 0)[0]["range"] == [[2, 9], [4, 4]]
    identifier, status = mdl.load_from_mem_with_mem(*in_memory, 0, 0, 0, 0)
    assert status == mdl.unload(identifier) == 0
    assert mdl.get_desc_from_mem(description, in_memory[0], 70) == 145006


def test_free_memory_follows_allocations():
    before, total, status = rt.get_mem_info(1)
    block = rt.malloc(4096, 0)[0]
    assert status == 0 and rt.get_mem_info(0) == (before - 4096, total, 0)
    assert rt.free(block) == 0 and rt.get_mem_info(1)[0] == before
    assert rt.get_mem_info(10)[2] == INVALID


def test_a_copy_of_rows():
    source, target = np.arange(20, dtype=np.uint8).reshape(4, 5), np.zeros((4, 3), np.uint8)
    block = rt.malloc(17, 0)[0]
    assert rt.memcpy(block, 17, util.numpy_to_ptr(source), 17, 1) == 0
    copy = lambda width: rt.memcpy2d(util.numpy_to_ptr(target), 3, block, 5, width, 4, TO_HOST)  # noqa: E731
    assert copy(2) == 0 and (target == np.pad(source[:, :2], [(0, 0), (0, 1)])).all()
    assert copy(3) == 107000 and "src runs past" in acl.get_recent_err_msg()
    assert copy(4) == INVALID and "pitch of dst" in acl.get_recent_err_msg()
    assert rt.free(block) == 0


def test_logging_is_silent_and_what_is_missing_says_so(capfd):
    acl.app_log(3, "hello")
    assert capfd.readouterr() == ("", "") and acl.get_version()[::3] == (1, 0)
    with pytest.raises(AttributeError, match="no DVPP"):
        acl.media.dvpp_malloc(1)
    with pytest.raises(AttributeError, match="only static AIPP"):
        mdl.create_aipp(1)
