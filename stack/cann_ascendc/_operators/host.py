"""How an operator's host code is compiled."""

from __future__ import annotations

from pathlib import Path

from cann_toolkit import _jit

from .folder import Folder

# A tiling that divides by zero or follows a null pointer must not take Python down with it. These
# checks call the handlers of op_host/host_call.cpp.
_CHECKS = ("-fsanitize=integer-divide-by-zero,null", "-fno-sanitize-recover=all")
_HANDLERS = ("divrem_overflow_abort", "type_mismatch_v1_abort")


def host_spec(
    folder: Folder, sources: list[Path], headers: list[Path], libraries: Path, debug: bool = False
) -> _jit.BuildSpec:
    """`headers` and `libraries` are the toolkit's folders."""
    aliases = [path / "host_api/aliases" for path in headers]
    return _jit.BuildSpec(
        f"{folder.identifier}_host",
        sources=tuple(sources),
        include_dirs=(*folder.host_include_dirs(), *aliases, *headers),
        cxx_flags=(
            "-std=c++17",
            "-O0",  # A tiling is a few lines of arithmetic, so only the build's time matters.
            # Hosts keep registries in the statics of inline functions, which none may share.
            "-fvisibility=hidden",
            "-Wno-narrowing",
            *_CHECKS,
            *(["-g"] if debug else []),
        ),
        library_dirs=(libraries,),
        ld_flags=(
            "-lsoft_npu_op_host",
            "-lsoft_npu_core",
            "-Wl,--no-undefined",
            *(f"-Wl,--wrap=__ubsan_handle_{handler}" for handler in _HANDLERS),
        ),
        versions=(str(folder.path),),  # Its messages name its files.
        title=f"the host code of {folder.name}",
    )
