"""Every pyACL function that takes a handle, given one that is null, stale or something else."""

import acl
import numpy as np
import pytest

import cann_atc
from tests.atc._onnx import classifier


def made(result):
    value, status = result
    assert status == 0
    return value


KINDS = {
    "context": (lambda: made(acl.rt.create_context(0)), acl.rt.destroy_context),
    "stream": (lambda: made(acl.rt.create_stream()), acl.rt.destroy_stream),
    "event": (lambda: made(acl.rt.create_event()), acl.rt.destroy_event),
    "buffer": (lambda: acl.create_data_buffer(0, 0), acl.destroy_data_buffer),
    "tensor": (lambda: acl.create_tensor_desc(0, [1], 2), acl.destroy_tensor_desc),
    "dataset": (acl.mdl.create_dataset, acl.mdl.destroy_dataset),
    "desc": (acl.mdl.create_desc, acl.mdl.destroy_desc),
    "model": (lambda: made(acl.mdl.load_from_file("m.om")), acl.mdl.unload),
}
PORT_QUERIES = ("size_by_index", "name_by_index", "data_type", "format", "dims")
# A function, and its arguments: kinds of handle, or plain values.
CALLS = [
    *((destroy, kind) for kind, (_, destroy) in KINDS.items() if kind != "tensor"),
    (acl.rt.set_context, "context"),
    (acl.rt.synchronize_stream, "stream"),
    (acl.rt.stream_wait_event, "stream", "event"),
    (acl.rt.record_event, "event", "stream"),
    (acl.rt.synchronize_event, "event"),
    (acl.rt.event_elapsed_time, "event", "event"),
    (acl.rt.memcpy_async, 0, 0, 0, 0, 0, "stream"),
    (acl.rt.memset_async, 0, 0, 0, 0, "stream"),
    (acl.update_data_buffer, "buffer", 0, 0),
    (acl.get_data_buffer_addr, "buffer"),
    (acl.get_data_buffer_size, "buffer"),
    *(
        (getattr(acl, f"get_tensor_desc_{what}"), "tensor")
        for what in ("type", "format", "size", "element_count", "num_dims")
    ),
    (acl.get_tensor_desc_dim, "tensor", 0),
    (acl.get_tensor_desc_dim_v2, "tensor", 0),
    (acl.mdl.get_desc, "desc", "model"),
    (acl.mdl.get_num_inputs, "desc"),
    (acl.mdl.get_num_outputs, "desc"),
    *(
        (getattr(acl.mdl, f"get_{side}_{what}"), "desc", 0)
        for side in ("input", "output")
        for what in PORT_QUERIES
    ),
    (acl.mdl.get_input_index_by_name, "desc", b"input"),
    (acl.mdl.get_cur_output_dims, "desc", 0),
    (acl.mdl.get_dynamic_batch, "desc"),
    (acl.mdl.get_dynamic_hw, "desc", -1),
    (acl.mdl.get_input_dynamic_gear_count, "desc", -1),
    (acl.mdl.get_input_dynamic_dims, "desc", -1, 2),
    (acl.mdl.set_dynamic_batch_size, "model", "dataset", 1, 1),
    (acl.mdl.add_dataset_buffer, "dataset", "buffer"),
    (acl.mdl.get_dataset_num_buffers, "dataset"),
    (acl.mdl.get_dataset_buffer, "dataset", 0),
    (acl.mdl.get_dataset_tensor_desc, "dataset", 0),
    (acl.mdl.set_dataset_tensor_desc, "dataset", "tensor", 0),
    (acl.mdl.execute, "model", "dataset", "dataset"),
    (acl.mdl.execute_async, "model", "dataset", "dataset", "stream"),
]


@pytest.fixture(autouse=True)
def _model_and_device(_in_scratch_folder):
    cann_atc.compile(classifier(), "m", dynamic_batch_size="1,2")
    acl.rt.set_device(0)
    yield
    acl.rt.set_device(0)


def bad_handles(kind):
    create, destroy = KINDS[kind]
    stale = create()
    destroy(stale)
    acl.rt.set_device(0)
    destroy(create())  # In the same slot.
    acl.rt.set_device(0)
    nulls = {"stream": [], "model": [0]}.get(kind, [0, None])  # A null stream is the default.
    others = [] if kind == "model" else [KINDS["event" if kind == "desc" else "desc"][0](), id(acl)]
    return [stale, 2**31 - 1, -1, *nulls, *others]


def test_each_bad_handle_of_each_function_is_refused():
    for function, *parameters in CALLS:
        for place, kind in enumerate(parameters):
            for bad in bad_handles(kind) if kind in KINDS else ():
                good = [KINDS[each][0]() if each in KINDS else each for each in parameters]
                acl.get_recent_err_msg()
                function(*good[:place], bad, *good[place + 1 :])
                message = acl.get_recent_err_msg()
                assert any(words in message for words in ("null", "destroyed", "not loaded")), (
                    parameters,
                    place,
                    message,
                )
                for each, handle in zip(parameters, good):
                    assert each not in KINDS or KINDS[each][1](handle) == 0
                acl.rt.set_device(0)


@pytest.mark.parametrize(
    ("kind", "code"),
    [
        *((kind, 107000) for kind in ("context", "stream", "event")),
        *((kind, 100000) for kind in ("buffer", "dataset", "desc")),
        ("model", 145003),
    ],
)
def test_the_code_of_a_second_destroy(kind, code):
    create, destroy = KINDS[kind]
    handle = create()
    assert [destroy(handle), destroy(handle)] == [0, code]


@pytest.mark.parametrize("side", [0, 1], ids=["input", "output"])
def test_a_model_refuses_what_was_freed_under_its_dataset(side):
    model = KINDS["model"][0]()
    memory = [made(acl.rt.malloc(64 << 20, 0)) for _ in range(3)]
    buffers = [acl.create_data_buffer(address, 64 << 20) for address in memory]
    inputs, outputs = acl.mdl.create_dataset(), acl.mdl.create_dataset()
    for dataset, buffer in zip((inputs, outputs, inputs), buffers):
        acl.mdl.add_dataset_buffer(dataset, buffer)
    assert acl.mdl.execute(model, inputs, outputs) == 0
    assert acl.rt.free(memory.pop(side)) == 0
    assert acl.mdl.execute(model, inputs, outputs) == 100000
    assert "was freed" in acl.get_recent_err_msg()
    acl.destroy_data_buffer(buffers[side])
    assert acl.mdl.execute(model, inputs, outputs) == 100000
    assert "destroyed" in acl.get_recent_err_msg()
    assert [*map(acl.rt.free, memory), acl.mdl.unload(model)] == [0, 0, 0]


def test_negative_sizes_are_refused():
    host = np.zeros(8, np.uint8)
    address = acl.util.numpy_to_ptr(host)
    assert acl.rt.malloc(-1, 0)[1] == acl.rt.malloc_host(-1)[1] == 207001
    assert acl.rt.memcpy(address, -1, address, -1, 0) == acl.rt.memset(address, -1, 0, -1) == 107000
    assert acl.mdl.load_from_mem(address, -1)[1] == 100000
