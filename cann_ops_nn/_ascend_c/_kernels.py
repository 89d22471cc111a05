"""What torch calls for a loaded operator. The checks and the launch are the host library's."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from ctypes import byref, c_uint64, c_void_p
from typing import Any

import torch

from cann_ascendc._operators import loading
from cann_ascendc._operators.definition import Port
from cann_ascendc._operators.folder import Folder
from cann_toolkit import _acl
from cann_toolkit._dtypes import AclDtype

from ._arguments import Arguments, torch_dtype

_ACL_OPT_DETERMINISTIC = 0
Values = dict[str, Any]  # By the names of the OpDef.


class Kernels:
    def __init__(self, folder: Folder, debug: bool) -> None:
        self._folder, self._debug = folder, debug
        self._operators: dict[str, loading.Operator] = {}  # By family of chips.
        first = self._operator()
        self.definition, self.host_library = first.definition, first.host_library

    def reload(self) -> None:
        """Forget the kernels, so that an edited one is built at the next call."""
        self._operators = {}

    def meta(self, *inputs: Any, **keywords: Any) -> Any:
        values = self._by_name(inputs, keywords)
        for port in self.definition.inputs:
            if port.shape_reads_values and values.get(port.name) is not None:
                raise RuntimeError(
                    f"{self.definition.type}: its shapes depend on the values of {port.name}, so "
                    "they are not known without data"
                )
        with self._arguments(values, has_data=False) as arguments:
            return _as_result(self._allocate(arguments, torch.device("meta")))

    def run(self, *inputs: Any, **keywords: Any) -> Any:
        values = self._by_name(inputs, keywords)
        device = self._device_of(values)
        with _npu().device(device), self._arguments(values, has_data=True) as arguments:
            outputs = self._allocate(arguments, device)
            self._launch(arguments, {**values, **outputs}, device)
        return _as_result(outputs)

    def run_into(self, *inputs: Any, **keywords: Any) -> None:
        values = self._by_name(inputs, keywords)
        device = self._device_of(values)
        with _npu().device(device), self._arguments(values, has_data=True) as arguments:
            self._launch(arguments, values, device)

    def _operator(self) -> loading.Operator:
        family = loading.current_family()
        if family not in self._operators:
            self._operators[family] = loading.Operator(self._folder, family, self._debug)
        return self._operators[family]

    def _by_name(self, inputs: tuple[Any, ...], keywords: Values) -> Values:
        """torch leaves out an argument that has its default."""
        return {**dict(zip((port.name for port in self.definition.inputs), inputs)), **keywords}

    def _device_of(self, values: Values) -> torch.device:
        first: tuple[str, torch.device] | None = None
        for port in (*self.definition.inputs, *self.definition.outputs):
            for tensor in _tensors(values.get(port.name)):
                if port.host_reads_values and tensor.device.type == "cpu":
                    continue
                first = first or (port.name, tensor.device)
                said = f"{self.definition.type}: {port.name} is on {tensor.device}, but must be on"
                if tensor.device.type != "npu":
                    raise RuntimeError(f"{said} the NPU: move it with .npu()")
                if tensor.device != first[1]:
                    raise RuntimeError(f"{said} the device of {first[0]}, {first[1]}")
        return first[1] if first else torch.device("npu", _npu().current_device())

    @contextmanager
    def _arguments(self, values: Values, has_data: bool) -> Iterator[Arguments]:
        """The inputs and the attributes."""
        with closing(Arguments(self.definition.type, has_data)) as arguments:
            for port in self.definition.inputs:
                arguments.add_port(port, values.get(port.name))
            for attribute in self.definition.attributes:
                arguments.add_attribute(attribute, values.get(attribute.name))
            yield arguments

    def _allocate(self, arguments: Arguments, device: torch.device) -> Values:
        inferred = loading.library().softNpuInferOperator(
            self._operator().handle, *arguments.for_c()
        )
        if inferred is None:
            raise RuntimeError(_acl.recent_error())
        outputs = {}
        for port, members in zip(self.definition.outputs, json.loads(inferred)):
            if port.name not in self.definition.overwritten:
                tensors = [
                    self._empty(port, AclDtype(dtype), shape, device) for dtype, shape in members
                ]
                outputs[port.name] = tensors if port.is_list else tensors[0]
        return outputs

    def _empty(
        self, port: Port, dtype: AclDtype, shape: list[int], device: torch.device
    ) -> torch.Tensor:
        if dtype.is_4bit:
            if not shape or shape[-1] % 2:
                raise RuntimeError(
                    f"{self.definition.type}: {port.name} has shape {shape} and 4-bit values, so "
                    "its last dimension must be even"
                )
            shape[-1] //= 2
        return torch.empty(shape, dtype=torch_dtype(dtype), device=device)

    def _launch(self, arguments: Arguments, values: Values, device: torch.device) -> None:
        for port in self.definition.outputs:
            arguments.add_port(port, values.get(port.name))
        library, handle = loading.library(), self._operator().handle
        is_deterministic = torch.are_deterministic_algorithms_enabled()
        _check(_acl.library().aclrtCtxSetSysParamOpt(_ACL_OPT_DETERMINISTIC, is_deterministic))
        size, executor = c_uint64(), c_void_p()
        _check(
            library.softNpuPlanOperator(handle, *arguments.for_c(), byref(size), byref(executor))
        )
        try:
            workspace = torch.empty(size.value, dtype=torch.uint8, device=device)
        except BaseException:
            library.aclDestroyAclOpExecutor(executor)  # The second phase would have freed it.
            raise
        stream = _npu().current_stream().npu_stream
        _check(library.softNpuLaunch(workspace.data_ptr(), size, executor, stream))


def _npu() -> Any:
    return torch.get_device_module("npu")


def _tensors(value: Any) -> list[torch.Tensor]:
    return [] if value is None else [value] if isinstance(value, torch.Tensor) else list(value)


def _as_result(outputs: Values) -> Any:
    results = tuple(outputs.values())
    return results[0] if len(results) == 1 else results or None


def _check(status: int) -> None:
    if status != 0:
        raise loading.failure()
