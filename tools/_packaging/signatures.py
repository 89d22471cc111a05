"""Reads the C functions' signatures from the toolkit's headers, for `cann_toolkit._acl`."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import UsageError

# By the sorted words of a C type, without those that add nothing: "long int" is "long".
_CTYPES = {
    "void": None,
    "_Bool": "c_bool",
    "char": "c_char",
    "char signed": "c_byte",
    "char unsigned": "c_ubyte",
    "short": "c_short",
    "short unsigned": "c_ushort",
    "": "c_int",
    "unsigned": "c_uint",
    "long": "c_long",
    "long unsigned": "c_ulong",
    "long long": "c_longlong",
    "long long unsigned": "c_ulonglong",
    "float": "c_float",
    "double": "c_double",
}


def write(include: Path, compiler: Sequence[str], target: Path) -> None:
    """For each function, the ctypes names of its result (null for void) and of its arguments."""
    draft = target.with_suffix(".new")
    draft.write_text(json.dumps(read(include, compiler), indent=1))
    draft.replace(target)


def read(include: Path, compiler: Sequence[str]) -> dict[str, list[str | None]]:
    # Imported here, since build.sh loads this module before it installs the build's tools.
    from pycparser import c_ast, c_parser

    try:
        declarations = c_parser.CParser().parse(_preprocessed(include, compiler)).ext
    except c_parser.ParseError as error:
        raise UsageError(f"the toolkit's headers must be plain C: {error}") from None
    typedefs = {node.name: node.type for node in declarations if isinstance(node, c_ast.Typedef)}
    functions = [
        node
        for node in declarations
        if isinstance(node, c_ast.Decl) and isinstance(node.type, c_ast.FuncDecl)
    ]
    return {function.name: _signature(function.type, typedefs) for function in functions}


def _preprocessed(include: Path, compiler: Sequence[str]) -> str:
    # The other folders are Ascend C's, which is C++.
    paths = [*include.glob("acl*/*.h"), *include.glob("soft_npu/*.h")]
    headers = sorted(path.relative_to(include) for path in paths)
    # Freestanding C99 takes <stdint.h> from the compiler, without the C library's extensions.
    flags = ["-E", "-xc", "-std=c99", "-ffreestanding", "-D__attribute__(x)=", f"-I{include}"]
    source = "".join(f'#include "{header}"\n' for header in headers)
    result = subprocess.run([*compiler, *flags, "-"], input=source.encode(), capture_output=True)
    if result.returncode != 0:
        messages = result.stderr.decode(errors="replace")
        raise UsageError(f"the toolkit's headers failed to preprocess:\n{messages}")
    return result.stdout.decode(errors="replace")


def _signature(function: Any, typedefs: dict[str, Any]) -> list[str | None]:
    parameters = function.args.params if function.args else []
    named = [parameter for parameter in parameters if hasattr(parameter, "type")]  # Not `...`.
    arguments = [_ctype(parameter.type, typedefs) for parameter in named]
    return [_ctype(function.type, typedefs), *filter(None, arguments)]


def _ctype(node: Any, typedefs: dict[str, Any]) -> str | None:
    """Text is `c_char_p`. Every other pointer is `c_void_p`, which takes an int or a `byref`."""
    kind = type(node).__name__
    if kind == "TypeDecl":
        return _ctype(node.type, typedefs)
    if kind in ("PtrDecl", "ArrayDecl"):
        points_to = getattr(node.type.type, "names", None)
        return "c_char_p" if points_to == ["char"] else "c_void_p"
    if kind == "Enum":
        return "c_int"
    if kind != "IdentifierType":
        raise UsageError(f"{node.coord}: pass this {kind.lower()} by pointer, for ctypes")
    if node.names[0] in typedefs:
        return _ctype(typedefs[node.names[0]], typedefs)
    implied = {"int"} if "char" in node.names else {"int", "signed"}
    return _CTYPES[" ".join(sorted(word for word in node.names if word not in implied))]
