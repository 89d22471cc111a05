"""Devices, contexts, streams, events and memory."""

from ctypes import c_float, c_int, c_size_t, c_uint32, c_void_p

from ._callbacks import launch_callback as launch_callback
from ._calls import direct, filling, filling_last

set_device = direct("aclrtSetDevice")
reset_device = direct("aclrtResetDevice")
reset_device_force = direct("aclrtResetDeviceForce")
get_device = filling("aclrtGetDevice", c_int)
get_device_count = filling("aclrtGetDeviceCount", c_uint32)
get_run_mode = filling("aclrtGetRunMode", c_int)
synchronize_device = direct("aclrtSynchronizeDevice")

create_context = filling("aclrtCreateContext", c_void_p, at=0)
destroy_context = direct("aclrtDestroyContext")
set_context = direct("aclrtSetCurrentContext")
_current_context = filling("aclrtGetCurrentContext", c_void_p)

create_stream = filling("aclrtCreateStream", c_void_p)
destroy_stream = direct("aclrtDestroyStream")
synchronize_stream = direct("aclrtSynchronizeStream")
synchronize_stream_with_timeout = direct("aclrtSynchronizeStreamWithTimeout")
stream_query = filling("aclrtStreamQuery", c_int)
stream_wait_event = direct("aclrtStreamWaitEvent")

subscribe_report = direct("aclrtSubscribeReport")
unsubscribe_report = direct("aclrtUnSubscribeReport")
process_report = direct("aclrtProcessReport")

create_event = filling("aclrtCreateEvent", c_void_p)
create_event_with_flag = filling("aclrtCreateEventWithFlag", c_void_p, at=0)
create_event_ex_with_flag = filling("aclrtCreateEventExWithFlag", c_void_p, at=0)
destroy_event = direct("aclrtDestroyEvent")
record_event = direct("aclrtRecordEvent")
reset_event = direct("aclrtResetEvent")
query_event_status = filling("aclrtQueryEventStatus", c_int)
synchronize_event = direct("aclrtSynchronizeEvent")
event_elapsed_time = filling("aclrtEventElapsedTime", c_float, at=0)

malloc = filling("aclrtMalloc", c_void_p, at=0)
malloc_host = filling("aclrtMallocHost", c_void_p, at=0)
free = direct("aclrtFree")
free_host = direct("aclrtFreeHost")
get_mem_info = filling_last("aclrtGetMemInfo", c_size_t, 2)
memcpy = direct("aclrtMemcpy")
memcpy2d = direct("aclrtMemcpy2d")
memcpy_async = direct("aclrtMemcpyAsync")
memset = direct("aclrtMemset")
memset_async = direct("aclrtMemsetAsync")


def get_context(device_id: int = 0) -> tuple[int, int]:
    """This thread's context. Some releases take a device, which has no effect."""
    return _current_context()
