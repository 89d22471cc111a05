"""Loading, describing and running an `.om`."""

from __future__ import annotations

from ctypes import byref, c_size_t, c_uint32
from typing import Any

from cann_toolkit._acl import HW, Batch, IODims, IODimsRange

from ._calls import direct, filling, filling_last, interruptible


def _dims(dims: IODims) -> dict[str, Any]:
    name = dims.name.decode(errors="replace")
    return {"name": name, "dimCount": dims.dimCount, "dims": dims.dims[: dims.dimCount]}


def _ranges(dims: IODimsRange) -> dict[str, Any]:
    return {"rangeCount": dims.rangeCount, "range": list(map(list, dims.range[: dims.rangeCount]))}


def _batches(gears: Batch) -> dict[str, Any]:
    return {"batchCount": gears.batchCount, "batch": gears.batch[: gears.batchCount]}


def _sizes(gears: HW) -> dict[str, Any]:
    return {"hwCount": gears.hwCount, "hw": list(map(list, gears.hw[: gears.hwCount]))}


load_from_file = filling("aclmdlLoadFromFile", c_uint32)
load_from_file_with_mem = filling("aclmdlLoadFromFileWithMem", c_uint32, at=1)
load_from_mem = filling("aclmdlLoadFromMem", c_uint32)
load_from_mem_with_mem = filling("aclmdlLoadFromMemWithMem", c_uint32, at=2)
query_size_from_mem = filling_last("aclmdlQuerySizeFromMem", c_size_t, 2)
unload = direct("aclmdlUnload")
execute = interruptible("aclmdlExecute")
execute_async = interruptible("aclmdlExecuteAsync")

create_desc = direct("aclmdlCreateDesc")
destroy_desc = direct("aclmdlDestroyDesc")
get_desc = direct("aclmdlGetDesc")
get_desc_from_file = direct("aclmdlGetDescFromFile")
get_desc_from_mem = direct("aclmdlGetDescFromMem")
get_num_inputs = direct("aclmdlGetNumInputs")
get_num_outputs = direct("aclmdlGetNumOutputs")
get_input_size_by_index = direct("aclmdlGetInputSizeByIndex")
get_output_size_by_index = direct("aclmdlGetOutputSizeByIndex")
get_input_name_by_index = direct("aclmdlGetInputNameByIndex")
get_output_name_by_index = direct("aclmdlGetOutputNameByIndex")
get_input_index_by_name = filling("aclmdlGetInputIndexByName", c_size_t)
get_output_index_by_name = filling("aclmdlGetOutputIndexByName", c_size_t)
get_input_data_type = direct("aclmdlGetInputDataType")
get_output_data_type = direct("aclmdlGetOutputDataType")
get_input_format = direct("aclmdlGetInputFormat")
get_output_format = direct("aclmdlGetOutputFormat")
get_input_dims = filling("aclmdlGetInputDims", IODims, _dims)
get_input_dims_v2 = filling("aclmdlGetInputDimsV2", IODims, _dims)
get_input_dims_range = filling("aclmdlGetInputDimsRange", IODimsRange, _ranges)
get_output_dims = filling("aclmdlGetOutputDims", IODims, _dims)
get_cur_output_dims = filling("aclmdlGetCurOutputDims", IODims, _dims)

get_dynamic_batch = filling("aclmdlGetDynamicBatch", Batch, _batches)
get_dynamic_hw = filling("aclmdlGetDynamicHW", HW, _sizes)
get_input_dynamic_gear_count = filling("aclmdlGetInputDynamicGearCount", c_size_t)
set_dynamic_batch_size = direct("aclmdlSetDynamicBatchSize")
set_dynamic_hw_size = direct("aclmdlSetDynamicHWSize")

create_dataset = direct("aclmdlCreateDataset")
destroy_dataset = direct("aclmdlDestroyDataset")
get_dataset_num_buffers = direct("aclmdlGetDatasetNumBuffers")
get_dataset_buffer = direct("aclmdlGetDatasetBuffer")
get_dataset_tensor_desc = direct("aclmdlGetDatasetTensorDesc")


def query_size(model_path: str) -> tuple[int, ...]:
    return filling_last("aclmdlQuerySize", c_size_t, 2)(model_path)


def add_dataset_buffer(dataset: int, data_buffer: int) -> tuple[int, int]:
    return dataset, direct("aclmdlAddDatasetBuffer")(dataset, data_buffer)


def set_dataset_tensor_desc(dataset: int, tensor_desc: int, index: int) -> tuple[int, int]:
    return dataset, direct("aclmdlSetDatasetTensorDesc")(dataset, tensor_desc, index)


def get_input_dynamic_dims(desc: int, index: int, count: int) -> tuple[list[dict[str, Any]], int]:
    gears = (IODims * count)()
    status = direct("aclmdlGetInputDynamicDims")(desc, index, gears, count)
    return list(map(_dims, gears)), status


def set_input_dynamic_dims(model_id: int, dataset: int, index: int, dims: dict[str, Any]) -> int:
    gear = IODims.of(dims["dims"][: dims.get("dimCount")])
    return direct("aclmdlSetInputDynamicDims")(model_id, dataset, index, byref(gear))


def __getattr__(name: str) -> Any:
    cause = ": the software NPU has only static AIPP, from atc's --insert_op_conf"
    raise AttributeError(f"acl.mdl has no {name!r}{cause if 'aipp' in name else ''}")
