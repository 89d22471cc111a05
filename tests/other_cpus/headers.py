"""The operators' C functions, from their headers. As a program, it lists them for replay.cpp."""

import re
from pathlib import Path

_ROOT = Path(__file__).parents[2]
HEADERS = sorted(
    path
    for root in ("", "stack/npu_ops/", "experimental/")
    for path in _ROOT.glob(f"{root}*/*/op_api/aclnn_*.h")
)


def signatures():
    """For each operator, the types of its first phase's arguments but the last two."""
    text = re.sub(r"//.*", "", "\n".join(path.read_text() for path in HEADERS))
    return {
        name: [re.sub(r"\bconst\b|\w+\s*$|\s", "", each) for each in listed.split(",")[:-2]]
        for name, listed in re.findall(r"(\w+)GetWorkspaceSize\s*\((.*?)\)", text, re.S)
    }


if __name__ == "__main__":
    print(*(f'#include "{path}"' for path in HEADERS), sep="\n")
    print("#define EACH_OPERATOR(DO)", *(f"DO({name})" for name in signatures()))
