"""Decides whether there is to be an npu device, and attaches it to torch."""

from __future__ import annotations

import os
import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, NoReturn

import torch

from cann_toolkit._jit import BuildSpec

from . import _backend, _npu, _settings
from ._import_hooks import when_imported

# Each of these modules has an `install`, which runs once torch's module is imported.
_EXTENSIONS = {
    "composed": "torch",
    "no_gradient": "torch",
    "pickling": "torch.multiprocessing",
    "optimizers": "torch.optim",
    "profiler": "torch.autograd.profiler",
    "printing": "torch._tensor_str",
    "opcheck": "torch.testing._internal.optests.generate_tests",
    "hccl": "torch.distributed",
    "dtensor": "torch.distributed.tensor",
    "matmul_rules": "torch.distributed.tensor",
    "dynamo": "torch._dynamo.device_interface",
}

_lock = threading.RLock()
_attempted = False


def register(beside: Sequence[Callable[[], BuildSpec]] = ()) -> None:
    global _attempted
    with _lock:
        if _attempted:
            return
        _attempted = True
        try:
            if reason := _reason_to_stay_out():
                _backend.unavailable_reason = reason
            else:
                _backend.load(_settings.capacity(), beside)
        except Exception as error:
            _backend.unavailable_reason = str(error)
            _warn(f"the npu device is not available: {error}")
        if _backend.is_registered():
            _attach()
        elif not hasattr(torch, "npu"):
            _attach_explanations()


def _warn(message: str) -> None:
    try:
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    except RuntimeWarning:  # Under `-W error`, the import must still succeed.
        print(message, file=sys.stderr)


def _reason_to_stay_out() -> str | None:
    if reason := _settings.switched_off():
        return reason
    taken_by = torch._C._get_privateuse1_backend_name()
    if taken_by != "privateuseone":
        return f"torch has one slot for an outside device, and {taken_by!r} has taken it"
    if not os.environ.get("SOFT_NPU_DEVICE_COUNT") and (other := _other_accelerator()):
        return f"this machine has a {other} device; set SOFT_NPU_DEVICE_COUNT to have npu too"
    if _settings.device_count() == 0:
        return "ASCEND_RT_VISIBLE_DEVICES and SOFT_NPU_DEVICE_COUNT leave no device"
    return None


def _other_accelerator() -> str | None:
    # Asking NVML, and not the CUDA driver, leaves a later fork safe.
    setting = "PYTORCH_NVML_BASED_CUDA_CHECK"
    was_unset = setting not in os.environ
    os.environ.setdefault(setting, "1")
    try:
        for name in ("cuda", "xpu", "mps", "mtia", "hpu"):
            if hasattr(torch, name) and getattr(torch, name).is_available():
                return name
        return None
    finally:
        if was_unset:
            del os.environ[setting]


def _attach() -> None:
    if not _other_accelerator():
        # Backward then runs on the calling thread, as it does for the CPU. A device thread would
        # bring a second OpenMP team that competes with the first for the same cores.
        torch._C._set_multithreading_enabled(False)
    torch.utils.rename_privateuse1_backend("npu")
    torch._register_device_module("npu", _npu)
    torch.utils.generate_methods_for_privateuse1_backend(for_storage=True)
    alias_package("torch.npu")
    for ours, theirs in _EXTENSIONS.items():
        when_imported(theirs, _installer(ours))


def _installer(module: str) -> Any:
    return lambda: import_module(f"{__package__}._torch.{module}").install()


def _attach_explanations() -> None:
    """Leaves torch's devices as they are, but lets `torch.npu` and `.npu()` say what is wrong."""

    def npu(*args: Any, **kwargs: Any) -> NoReturn:
        _backend.require()
        raise AssertionError("the device is registered after all")

    for owner, name, value in [
        (torch, "npu", _npu),
        (torch.Tensor, "npu", npu),
        (torch.Tensor, "is_npu", False),
        (torch.nn.Module, "npu", npu),
    ]:
        setattr(owner, name, value)
    alias_package("torch.npu")


def alias_package(alias: str) -> None:
    """Makes `torch.npu` and its modules importable under another name, as the same objects."""
    for name, module in list(sys.modules.items()):
        if name == _npu.__name__ or name.startswith(f"{_npu.__name__}."):
            sys.modules[alias + name[len(_npu.__name__) :]] = module
