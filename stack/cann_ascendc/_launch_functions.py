"""The C function `aclrtlaunch_NAME` of a kernel, which `ACLRT_LAUNCH_KERNEL(NAME)` calls."""

from __future__ import annotations

import re
from dataclasses import dataclass

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_KERNEL = re.compile(r"([^;{}]*?)\b__global__\b[^;{}]*?\bvoid\s+(\w+)\s*\(([^;{}]*)\)\s*\{")
_SCALAR = re.compile(
    r"(u?int\d+_t|size_t|bool|char|short|int|long|signed|unsigned|float|double| )+"
)


@dataclass(frozen=True)
class Kernel:
    name: str
    types: tuple[str, ...]  # Of its parameters. Every pointer is "void*".

    @property
    def header_name(self) -> str:
        return f"aclrtlaunch_{self.name}.h"

    def header(self) -> str:
        structs = "".join(f"struct {name};\n" for name in self.types if _is_struct(name))
        return (
            f'#pragma once\n#include "acl/acl.h"\n{structs}'
            "#ifndef ACLRT_LAUNCH_KERNEL\n"
            "#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel\n"
            f"#endif\n{self._signature()};\n"
        )

    def definition(self) -> str:
        """It follows the kernel's preprocessed source, so it uses no macro."""
        arguments = ", ".join(
            f"::softnpu::AnyPointer{{a{i}}}" if name == "void*" else f"{'*' * _is_struct(name)}a{i}"
            for i, name in enumerate(self.types)
        )
        call = f"[](auto&... arguments) {{ {self.name}(arguments...); }}"
        launcher = f'::softnpu::launcher("{self.name}", {call}, blocks, nullptr, stream)'
        return f"{self._signature()} {{ return {launcher}({arguments}); }}\n"

    def _signature(self) -> str:
        """A struct is passed by its address."""
        own = [f"{name}{'*' * _is_struct(name)} a{i}" for i, name in enumerate(self.types)]
        parameters = ", ".join(["uint32_t blocks", "aclrtStream stream", *own])
        return f'extern "C" uint32_t aclrtlaunch_{self.name}({parameters})'


def kernels_in(source: str) -> list[Kernel]:
    """Those that are not templates."""
    return [
        Kernel(name, tuple(_type_of(part) for part in parameters.split(",") if _is_parameter(part)))
        for before, name, parameters in _KERNEL.findall(_COMMENT.sub(" ", source))
        if not re.search(r"\btemplate\b", before)
    ]


def _is_parameter(text: str) -> bool:
    return text.strip() not in ("", "void")


def _type_of(parameter: str) -> str:
    if "*" in parameter or "GM_ADDR" in parameter:
        return "void*"
    words = [word for word in re.findall(r"[\w:]+", parameter) if word != "const"]
    return " ".join(words[:-1] or words)


def _is_struct(name: str) -> bool:
    return name != "void*" and not _SCALAR.fullmatch(name)
