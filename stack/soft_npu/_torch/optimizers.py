"""Makes optimisers with default options fast on npu."""

from __future__ import annotations

import functools
import sys
from typing import Any

import torch
from torch import Tensor

from cann_toolkit._patching import patch

from .. import _backend
from .._npu.streams import is_current_stream_capturing

_PLAIN_TYPES = (Tensor, torch.nn.Parameter)
_KERNEL_DTYPES = (torch.float32, torch.float16, torch.bfloat16)
_NUMBERS = ("lr", "beta1", "beta2", "eps", "weight_decay")
_VARIANTS = ("amsgrad", "maximize", "capturable", "differentiable", "has_complex")


def _is_plain_adam(lists: tuple[Any, ...], options: dict[str, Any]) -> bool:
    if len(lists) != 6 or not lists[0] or not lists[0][0].is_npu:
        return False
    return (
        not torch.utils._python_dispatch.is_in_torch_dispatch_mode()
        and options.get("grad_scale") is options.get("found_inf") is None
        and not any(options.get(name) for name in _VARIANTS)
        and all(isinstance(options.get(name), (int, float)) for name in _NUMBERS)
        and "decoupled_weight_decay" in options
        and all(map(_are_alike, *lists[:4]))
        and len({param.device for param in lists[0]}) == 1  # The step is work on one stream.
        and len({param.data_ptr() for param in lists[0]}) == len(lists[0])
    )


def _are_alike(param: Tensor, *others: Tensor) -> bool:
    wanted = (param.device, param.dtype, param.shape)
    is_for_kernel = param.device.type == "npu" and param.dtype in _KERNEL_DTYPES
    return is_for_kernel and all(
        type(tensor) in _PLAIN_TYPES
        and tensor.layout == torch.strided
        and tensor.is_contiguous()
        and not tensor.is_neg()
        and (tensor.device, tensor.dtype, tensor.shape) == wanted
        for tensor in (param, *others)
    )


def _adam_in_one_pass(lists: tuple[Any, ...], options: dict[str, Any]) -> None:
    params, grads, averages, squares, _, counters = lists
    lr, beta1, beta2, eps, weight_decay = (options[name] for name in _NUMBERS)
    steps = [counter.add_(1).item() for counter in counters]
    is_decoupled = options["decoupled_weight_decay"]
    decay, l2 = (1 - lr * weight_decay, 0) if is_decoupled else (1, weight_decay)
    _backend.call_operator(
        "adam_step",
        [params, grads, averages, squares],
        [-lr / (1 - beta1**step) for step in steps],
        [(1 - beta2**step) ** 0.5 for step in steps],
        [decay, l2, beta1, beta2, eps],
    )
    torch.autograd.graph.increment_version([*params, *averages, *squares])


def _check_capturable(optimizer: Any) -> None:
    """torch checks this only for CUDA and XPU. A replay would repeat the captured step's number."""
    if is_current_stream_capturing() and not all(
        group["capturable"] for group in optimizer.param_groups
    ):
        raise RuntimeError(
            f"{type(optimizer).__name__}.step: a graph is being captured, "
            "so the optimizer must be made with capturable=True"
        )


def _with_our_check(name: str) -> Any:
    original: Any = getattr(torch.optim.Optimizer, name, None)

    def check(optimizer: Any) -> None:
        original(optimizer)
        _check_capturable(optimizer)

    return check


def install() -> None:
    # Releases of torch have one name or the other.
    patch(
        "torch.optim:Optimizer",
        "_accelerator_graph_capture_health_check",
        _with_our_check("_accelerator_graph_capture_health_check"),
        "a captured step needs capturable=True",
        if_present=True,
    )
    patch(
        "torch.optim:Optimizer",
        "_cuda_graph_capture_health_check",
        _with_our_check("_cuda_graph_capture_health_check"),
        "a captured step needs capturable=True",
        if_present=True,
    )

    # foreach only loops here, and holds a temporary for every parameter at once.
    base: Any = sys.modules["torch.optim.optimizer"]
    devices = [name for name in base._get_foreach_kernels_supported_devices() if name != "npu"]
    patch(
        "torch.optim.optimizer",
        "_get_foreach_kernels_supported_devices",
        lambda: devices,
        "foreach is no faster on npu, and needs more memory",
    )

    adam: Any = sys.modules["torch.optim.adam"]
    original = adam._single_tensor_adam

    @functools.wraps(original)
    def single_tensor_adam(*lists: Any, **options: Any) -> None:
        if not torch.compiler.is_compiling() and _is_plain_adam(lists, options):
            _adam_in_one_pass(lists, options)
        else:
            original(*lists, **options)

    vars(single_tensor_adam)["__prepare_scriptable__"] = lambda: original
    patch(
        "torch.optim.adam",
        "_single_tensor_adam",
        single_tensor_adam,
        "Adam on npu is one pass over memory",
    )
