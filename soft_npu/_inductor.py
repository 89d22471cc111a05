"""Inductor for npu: its C++ kernels for the CPU, run on device memory.

Whatever inductor does not generate, such as a matmul or a fused operator, goes through the
dispatcher on npu tensors, as in eager mode. Inductor finds the classes below in `torch.npu`.
"""

from __future__ import annotations

from typing import Any, NoReturn

import torch
from torch._inductor.codegen import common, cpp, wrapper
from torch._inductor.codegen.cpu_device_op_overrides import CpuDeviceOpOverrides

Scheduling = cpp.CppScheduling


class _OnTheRightDevice(wrapper.PythonWrapperCodegen):
    def make_allocation(self, name: str, device: torch.device, *args: Any, **kwargs: Any) -> str:
        # Inductor drops the index, which would put every buffer on the current device.
        line = super().make_allocation(name, device, *args, **kwargs)
        return line.replace("device='npu'", f"device='{device}'")


class _SubgraphCodegen(_OnTheRightDevice, wrapper.SubgraphPythonWrapperCodegen):
    pass


class PythonWrapperCodegen(_OnTheRightDevice):
    @staticmethod
    def create(is_subgraph: bool, *args: Any, **kwargs: Any) -> Any:
        return _SubgraphCodegen(*args, **kwargs) if is_subgraph else PythonWrapperCodegen()


class CppWrapperCodegen:
    @staticmethod
    def create(*args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(
            "the software NPU does not implement inductor's cpp_wrapper, fx_wrapper or AOTInductor"
        )


WrapperFxCodegen = CppWrapperCodegen

common.register_device_op_overrides("npu", CpuDeviceOpOverrides())
