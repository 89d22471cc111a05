"""Inductor for npu: its C++ kernels for the CPU, run on device memory.

Whatever inductor does not generate, such as a matmul or a fused operator, goes through the
dispatcher on npu tensors, as in eager mode. Inductor finds the classes below in `torch.npu`.
"""

from __future__ import annotations

import functools
from typing import Any, NoReturn

import torch
from torch._inductor import ir, lowering, scheduler, utils
from torch._inductor.codegen import common, cpp, wrapper
from torch._inductor.codegen.cpu_device_op_overrides import CpuDeviceOpOverrides
from torch._inductor.virtualized import V

from cann_toolkit._patching import patch

Scheduling = cpp.CppScheduling
_CPU = torch.device("cpu")


class _NpuWrapper(wrapper.PythonWrapperCodegen):
    @functools.cached_property
    def _written(self) -> dict[str, tuple[int, ...]]:
        """For each kernel, the places of the arguments that it writes."""
        return {}

    def generate_kernel_call(self, kernel_name: str, *args: Any, **kwargs: Any) -> Any:
        types = map(str, kwargs.get("arg_types") or ())
        self._written[kernel_name] = tuple(
            place for place, kind in enumerate(types) if kind.endswith("*") and "const" not in kind
        )
        return super().generate_kernel_call(kernel_name, *args, **kwargs)

    def wrap_kernel_call(self, name: str, call_args: Any) -> str:
        if name not in self._written:  # An operator, which the dispatcher submits.
            return super().wrap_kernel_call(name, call_args)
        leading = [repr(name), name, repr(self._written[name])]
        return super().wrap_kernel_call("torch.npu._launch_kernel", [*leading, *call_args])

    def make_allocation(self, name: str, device: torch.device, *args: Any, **kwargs: Any) -> str:
        # Inductor drops the index, which would put every buffer on the current device.
        line = super().make_allocation(name, device, *args, **kwargs)
        return line.replace("device='npu'", f"device='{device}'")

    def _generate_kernel_call_helper(self, *args: Any, **kwargs: Any) -> Any:
        # The call is written as for the CPU: a kernel takes its tensors' addresses.
        return super()._generate_kernel_call_helper(*args, **{**kwargs, "device": _CPU})


class _SubgraphCodegen(_NpuWrapper, wrapper.SubgraphPythonWrapperCodegen):
    pass


class PythonWrapperCodegen(_NpuWrapper):
    @staticmethod
    def create(is_subgraph: bool, *args: Any, **kwargs: Any) -> Any:
        return _SubgraphCodegen(*args, **kwargs) if is_subgraph else PythonWrapperCodegen()


class CppWrapperCodegen(wrapper.PythonWrapperCodegen):
    @staticmethod
    def create(*args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(
            "the software NPU does not implement inductor's cpp_wrapper, fx_wrapper or AOTInductor"
        )


WrapperFxCodegen = CppWrapperCodegen


def _answer_as_for_the_cpu() -> None:
    """Inductor asks "is this the CPU?" where it means "is this the C++ back end?"."""
    get_device_type = ir.get_device_type
    get_backend = getattr(utils, "get_current_backend", None)

    def device_type(x: Any) -> Any:
        found = get_device_type(x)
        return "cpu" if found == "npu" else found

    def backend(*asked: Any) -> Any:
        device = asked[0] if asked and asked[0] else V.graph.get_current_device_or_throw().type
        return "cpp" if device == "npu" or get_backend is None else get_backend(*asked)

    def is_cpu(node: Any) -> bool:
        return ir.is_cpu(node.get_device())

    patch("torch._inductor.ir", "get_device_type", device_type, "npu gets the CPU's lowerings")
    patch(
        "torch._inductor.scheduler:BaseSchedulerNode",
        "is_cpu",
        is_cpu,
        "npu gets the CPU's scheduling",
        if_present=True,
    )
    patch(
        "torch._inductor.utils",
        "get_current_backend",
        backend,
        "npu gets the C++ back end",
        if_present=True,
    )
    patch(
        "torch._inductor.codegen.common",
        "get_current_backend",
        backend,
        "npu gets the C++ back end",
        if_present=True,
    )


def _leave_16_bit_scatters_to_the_device() -> None:
    """Inductor's own would add in memory, in 16 bits, where a long sum stalls."""
    inductor: Any = lowering
    index_put, use_scatter_fallback = inductor.index_put_impl_, inductor.use_scatter_fallback

    def stalls(device_type: str, dtype: torch.dtype) -> bool:
        return device_type == "npu" and dtype in (torch.float16, torch.bfloat16)

    def put(x: Any, indices: Any, values: Any, accumulate: bool, *rest: Any, **options: Any) -> Any:
        if accumulate and stalls(x.get_device().type, x.get_dtype()):
            return inductor.index_put_fallback(x, indices, values, accumulate)
        return index_put(x, indices, values, accumulate, *rest, **options)

    def falls_back(
        op: Any, reduction: Any, dtype: Any, source: Any, device: str, *rest: Any
    ) -> Any:
        if reduction is not None and stalls(device, dtype):
            return True
        return use_scatter_fallback(op, reduction, dtype, source, device, *rest)

    patch(
        "torch._inductor.lowering", "index_put_impl_", put, "16-bit sums on npu are kept in float32"
    )
    patch(
        "torch._inductor.lowering",
        "use_scatter_fallback",
        falls_back,
        "16-bit sums on npu are kept in float32",
    )


def _flatten_before_finding_an_index() -> None:
    """Inductor may reorder the loops over several axes, and then counts in memory's order."""
    inductor: Any = lowering

    def flattening(lower: Any) -> Any:
        def find(x: Any, dim: int | None = None, keepdim: bool = False) -> Any:
            sizes = x.get_size()
            if x.get_device().type != "npu" or dim is not None or len(sizes) < 2:
                return lower(x, dim, keepdim)
            index = lower(inductor.view(x, [utils.sympy_product(sizes)]))
            return inductor.view(index, [1] * len(sizes)) if keepdim else index

        return find

    for op in torch.ops.aten.argmax.default, torch.ops.aten.argmin.default:
        inductor.lowerings[op] = flattening(inductor.lowerings[op])


def _launch_kernels_before_a_wait() -> None:
    """The C++ back end gathers kernels. A record has no device, so it would pass them."""
    original = scheduler.Scheduler.codegen_extern_call

    def codegen_extern_call(self: Any, node: Any) -> None:
        for device, backend in self.backends.items():
            if device.type == "npu":
                backend.flush()
        original(self, node)

    patch(
        "torch._inductor.scheduler:Scheduler",
        "codegen_extern_call",
        codegen_extern_call,
        "a compiled kernel on npu keeps its place among records and waits",
    )


common.register_device_op_overrides("npu", CpuDeviceOpOverrides())
_answer_as_for_the_cpu()
_leave_16_bit_scatters_to_the_device()
_flatten_before_finding_an_index()
_launch_kernels_before_a_wait()
