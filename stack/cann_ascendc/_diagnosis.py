"""Says why a kernel did not compile, where the cause is something that we do not support."""

from __future__ import annotations

import re

_CUBE = (
    r"matmul\w*|Matmul\w*|Mmad\w*|LoadData\w*|Fixpipe\w*|REGIST_MATMUL_OBJ|CubeFormat|Conv[23]D\w*"
    r"|Nd2NzParams|Nz2NdParams\w*|Dn2NzParams|InitConstValue\w*"
)
_INTRINSIC = (
    r"vector_(?:[fsu]\d+|bf16|bool|align|address)|v(?:add|sub|mul|div|max|min|abs|exp|ln|dup)s?"
    r"|v(?:conv|cvt|cmp|sel|ld|st|cadd|cmax|cmin|cg|reduce|ector_dup)\w*|copy_(?:gm|ubuf)_to_\w+"
    r"|pl[dt]_?\w*|pset_\w+|set_(?:vector_)?mask\w*|set_va_reg\w*"
)
_UNKNOWN_NAME = re.compile(
    r"error: (?:there are no arguments to |no member named |use of undeclared identifier )?"
    r"['‘](?:\w+::)*(\w+)['’]"  # noqa: RUF001
    r"(?: (?:was not declared|is not a member of .AscendC|does not name|has not been declared"
    r"|that depend|in namespace .AscendC|is not a namespace)|$)",
    re.MULTILINE,
)
_MISSING_HEADER = re.compile(r"fatal error: '?([^\s:']+)(?:: No such file|' file not found)")
_NO_CUBE = "which needs Cube: the software NPU has only vector cores"
_REFERENCE = "docs/ascend-c-kernels.md lists what is supported"


def explain(compiler_output: str) -> str | None:
    """One line, or None for an ordinary compile error."""
    if header := _MISSING_HEADER.search(compiler_output):
        return _explain_header(header[1])
    names = _UNKNOWN_NAME.findall(compiler_output)
    for name in names:
        if re.fullmatch(_CUBE, name):
            return f"the kernel uses {name}, {_NO_CUBE}"
        if re.fullmatch(_INTRINSIC, name):
            return (
                f"the kernel uses the raw intrinsic {name}: call the AscendC function in its place"
            )
    if re.search(r"Error: no such instruction|in .asm.|invalid .asm.", compiler_output):
        return "the kernel holds assembly for a card, which cannot run on a CPU"
    if names:
        return f"{names[0]} is not declared. If it is part of Ascend C, we lack it: {_REFERENCE}"
    return None


def _explain_header(header: str) -> str | None:
    if "atvoss" in header:
        return f"the kernel includes {header}, but the software NPU does not have atvoss"
    if re.search(r"matmul|cube|catlass|blaze|cmct|lib/conv", header, re.IGNORECASE):
        return f"the kernel includes {header}, {_NO_CUBE}"
    return None
