"""The two names of `torchair`, a card's graph compiler, that programs call."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from typing import Any


class CompilerConfig:
    """A tree in which any option can be set. None has an effect."""

    def __getattr__(self, name: str) -> CompilerConfig:
        if name.startswith("_"):
            raise AttributeError(name)
        return vars(self).setdefault(name, CompilerConfig())  # type: ignore[no-any-return]


def get_npu_backend(
    compiler_config: CompilerConfig | None = None, **options: Any
) -> Callable[..., Any]:
    """A backend for `torch.compile` that runs the traced graph's operators one by one."""
    return lambda graph, example_inputs: graph.forward


def install() -> None:
    """As on a card, importing torch_npu is what makes `import torchair` work."""
    if "torchair" in sys.modules or importlib.util.find_spec("torchair"):
        return
    module = importlib.util.module_from_spec(ModuleSpec("torchair", None, is_package=True))
    vars(module).update(CompilerConfig=CompilerConfig, get_npu_backend=get_npu_backend)
    sys.modules["torchair"] = module
