"""Writes the file to compile for a kernel: what CANN's build would define, then the kernel."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from cann_toolkit._dtypes import AclDtype
from cann_toolkit._jit import BuildError

from .definition import Definition, TilingStruct
from .folder import code_of

LAUNCH_SYMBOL = "softNpuLaunchOperatorKernel"
_CPP_TYPES = {
    AclDtype.FLOAT: "float",
    AclDtype.FLOAT16: "half",
    AclDtype.BF16: "bfloat16_t",
    AclDtype.DOUBLE: "double",
    AclDtype.BOOL: "bool",
    **{
        AclDtype[f"{sign}INT{bits}"]: f"{sign.lower()}int{bits}_t"
        for sign in ("", "U")
        for bits in (8, 16, 32, 64)
    },
    AclDtype.INT4: "int4b_t",
    AclDtype.UINT1: "uint8_t",
    AclDtype.COMPLEX32: "complex32",
    AclDtype.COMPLEX64: "complex64",
    AclDtype.HIFLOAT8: "hifloat8_t",
    AclDtype.FLOAT8_E5M2: "fp8_e5m2_t",
    AclDtype.FLOAT8_E4M3FN: "fp8_e4m3fn_t",
    AclDtype.FLOAT8_E8M0: "fp8_e8m0_t",
    AclDtype.FLOAT4_E2M1: "fp4x2_e2m1_t",
    AclDtype.FLOAT4_E1M2: "fp4x2_e1m2_t",
}
_KERNEL = re.compile(
    r"(?:\btemplate\s*<(?P<parameters>[^;{}#]*)>[^;{}#<>]*?)?\b__global__\b[^;{}]*?\bvoid\s+(?P<name>\w+)\s*\("
)
_CONDITION = re.compile(r"^[ \t]*#[ \t]*(?:if|ifdef|ifndef|elif|else|endif)\b.*", re.MULTILINE)
_BRACE = re.compile(r"(?:\bnamespace\s+(?P<namespace>[\w:]+)\s*)?\{|\}")
_SELECTION = re.compile(r"\bASCENDC_TPL_(?:UINT|BOOL|DTYPE)_SEL\s*\([^()]*\)")
# One in capitals that is not ours.
_CONSTANT = re.compile(r"\b(?!ASCENDC_|C_|DT_|FORMAT_|DTYPE_|ORIG_)[A-Z][A-Z0-9_]*\b")
_FOR_KEY = re.compile(r'\bREGISTER_TILING_FOR_TILINGKEY\s*\(\s*"([^"]*)"\s*,\s*([^)]+)\)')
_SELECTED_STRUCT = re.compile(r"\bASCENDC_TPL_TILING_STRUCT_SEL\s*\(([^)]+)\)")


def entry_text(definition: Definition, files: list[Path], key: int, column: int) -> str:
    """`files` are the kernel's source, and then all that it includes."""
    texts = list(map(code_of, files))
    code = "\n".join(texts)
    count = len(definition.inputs) + len(definition.outputs) + 2
    namespaces = sorted({name for text in texts for name in _namespaces_of_parameters(text)})
    lines = [
        f"#define TILING_KEY_VAR {key}ULL",
        *_type_macros(definition, column),
        *_struct_for_key(code),
        *(f"#define {name} (-1)" for name in _only_selected(code)),
        '#include "host_api/operator_kernel.h"',
        *_type_table(definition, column),
        *_tiling_structs(definition, key, code),
        f'#include "{files[0]}"',
        *(f"namespace {name} {{}}" for name in namespaces),  # It may be under an #if.
        *_kernel_macro(definition, files[0], code),
        'extern "C" __attribute__((visibility("default")))',
        f"aclError {LAUNCH_SYMBOL}(const softNpuOperatorLaunch* launch) {{",
        *(f"  using namespace {name};" for name in namespaces),
        "  return softnpu::op::launch(*launch, [](void* soft_npu_addresses) {",
        f"    softnpu::op::call<{count}>(&SOFT_NPU_KERNEL, soft_npu_addresses);",
        "  });",
        "}",
    ]
    return "\n".join(lines) + "\n"


def _type_macros(definition: Definition, column: int) -> Iterator[str]:
    ports = {port.name.upper(): port for port in (*definition.outputs, *definition.inputs)}
    for name, port in ports.items():
        dtype = port.types[column]
        if dtype in _CPP_TYPES:
            yield f"#define DTYPE_{name} {_CPP_TYPES[AclDtype(dtype)]}"
        yield f"#define ORIG_DTYPE_{name} {dtype}"
        yield f"#define FORMAT_{name} {port.formats[column]}"


def _type_table(definition: Definition, column: int) -> Iterator[str]:
    """The types that a tiling key may name."""
    in_use = {port.types[column] for port in (*definition.inputs, *definition.outputs)}
    yield "namespace softnpu::op {"
    yield "using namespace AscendC;"
    for dtype, name in _CPP_TYPES.items():
        if dtype in in_use or not dtype.name.startswith("COMPLEX"):
            yield f"template <> struct TypeOf<{dtype.value}> {{ using Type = {name}; }};"
    yield "}"


def _struct_for_key(code: str) -> Iterator[str]:
    """Tells GET_TILING_DATA of a struct that the kernel registers for some keys only."""
    choices = _FOR_KEY.findall(code)
    selected = set(_SELECTED_STRUCT.findall(code))
    if len(selected) == 1:
        choices.append(("1", selected.pop()))
    for condition, struct in choices:
        yield f"#if !defined(SOFT_NPU_TILING_STRUCT) && ({condition})"
        yield f"#define SOFT_NPU_TILING_STRUCT {' '.join(struct.split())}"
        yield "#endif"


def _only_selected(code: str) -> list[str]:
    """Names in ASCENDC_TPL_SEL that mean nothing. CANN's build accepts them: they match no key."""
    selected = _CONSTANT.findall(" ".join(_SELECTION.findall(code)))
    return sorted(set(selected) - set(_CONSTANT.findall(_SELECTION.sub("", code))))


def _tiling_structs(definition: Definition, key: int, code: str) -> Iterator[str]:
    """Those that the host declares with macros, unless the kernel has one of the name itself."""
    known = set(re.findall(r"\b(?:struct|class)\s+(?:alignas\s*\(\d+\)\s*)?(\w+)\s*\{", code))
    structs = definition.tiling_structs
    chosen = structs.get(str(key), structs.get(""))
    is_ours = chosen is not None and chosen.name not in known
    for struct in structs.values():
        yield from _declare(struct, known)
    if chosen and is_ours:
        yield f"using SoftNpuDefaultTiling = {chosen.name};"


def _declare(struct: TilingStruct, known: set[str]) -> Iterator[str]:
    if struct.name in known:
        return
    known.add(struct.name)
    members = []
    for field in struct.fields:
        if isinstance(field.type, TilingStruct):
            yield from _declare(field.type, known)
        kind = field.type if isinstance(field.type, str) else field.type.name
        members.append(f"  {kind} {field.name}{f'[{field.count}]' if field.count else ''};")
    yield from (f"struct alignas(8) {struct.name} {{", *members, "};")


def _namespaces_of_parameters(code: str) -> Iterator[str]:
    """Those that hold an ASCENDC_TPL_ARGS_DECL."""
    for declaration in re.finditer(r"\bASCENDC_TPL_ARGS_DECL\b", code):
        names, closed = [], 0
        for brace in reversed(list(_BRACE.finditer(code, 0, declaration.start()))):
            if brace[0] == "}":
                closed += 1
            elif closed:
                closed -= 1
            elif brace["namespace"]:
                names.append(brace["namespace"])
        if names:
            yield "::".join(reversed(names))


def _kernel_macro(definition: Definition, source: Path, code: str) -> Iterator[str]:
    """Defines SOFT_NPU_KERNEL. Under #if, a source may have several kernels with other templates.

    So its conditions are repeated here, and the compiler chooses as it did there.
    """
    own = code_of(source).replace("\\\n", " ")
    kernels = list(_KERNEL.finditer(own))
    conditions = list(_CONDITION.finditer(own)) if len(kernels) > 1 else []
    kernels = kernels or list(_KERNEL.finditer(code))
    if not kernels:
        raise BuildError(f"{source} has no `__global__ __aicore__ void` function")
    wanted = definition.kernel_function or definition.snake_name
    kernels = [kernel for kernel in kernels if kernel["name"] == wanted] or kernels
    in_order = sorted([*conditions, *kernels], key=lambda found: found.start())
    for found in (*in_order, kernels[0]):  # The last serves if an include guard hides them all.
        if found.re is _CONDITION:
            yield found[0].strip()
        else:
            yield f"#ifndef SOFT_NPU_KERNEL\n#define SOFT_NPU_KERNEL {_instance(found)}\n#endif"


def _instance(kernel: re.Match[str]) -> str:
    """The kernel's name, with the template arguments that the tiling key holds."""
    if not kernel["parameters"]:
        return kernel["name"]
    arguments = []
    for index, parameter in enumerate(kernel["parameters"].split(",")):
        value = f"softnpu::tpl::unpack(soft_npu_parameters, TILING_KEY_VAR, {index})"
        if re.match(r"\s*(typename|class)\b", parameter):
            arguments.append(f"softnpu::op::TypeOf<{value}>::Type")
        else:
            arguments.append(f"softnpu::op::Argument<{value}>{{}}")
    return f"{kernel['name']}<{', '.join(arguments)}>"
