"""What an operator's CMakeLists.txt files say, read as text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

_COMMAND = re.compile(r"\b(\w+)\s*\(([^()]*)\)")
_KEYWORDS = {
    *("OPTYPE", "ACLNNTYPE", "DEPENDENCIES", "COMPUTE_UNIT", "TILING_DIR", "DISABLE_IN_OPP"),
    *("KERNEL_SRC", "COMPUTE_UNITS", "AUTO_SYNC", "OPTIONS", "IMPL_MODE", "SIMPLIFIED_KEY"),
    *("HOSTNAME", "MODE", "DIR"),
}


@dataclass(frozen=True)
class KernelOptions:
    source: str | None = None  # Within op_kernel/.
    auto_sync: bool = True
    defines: tuple[str, ...] = ()


def module_option(folder: Path, keyword: str) -> list[str]:
    """The values of one keyword of `add_modules_sources`."""
    calls = _calls(folder, "add_modules_sources")
    return [value for call in calls for value in call.get(keyword, [])]


def kernel_options(folder: Path, chip: str) -> KernelOptions:
    """From the `add_kernel_sources` that covers the chip, as AddConfig names it."""
    for call in _calls(folder, "add_kernel_sources"):
        if chip in call.get("COMPUTE_UNITS", [chip]):
            options = call.get("OPTIONS", [])
            is_off = "false" in map(str.lower, call.get("AUTO_SYNC", []))
            return KernelOptions(
                next(iter(call.get("KERNEL_SRC", [])), None),
                not is_off and "--cce-auto-sync=off" not in options,
                tuple(option for option in options if option.startswith("-D")),
            )
    return KernelOptions()


def _calls(folder: Path, command: str) -> Iterator[dict[str, list[str]]]:
    for path in (folder / part / "CMakeLists.txt" for part in ("", "op_host", "op_kernel")):
        text = path.read_text(errors="replace") if path.is_file() else ""
        variables: dict[str, list[str]] = {}
        for name, arguments in _COMMAND.findall(re.sub(r"#.*", "", text)):
            given = arguments.replace('"', " ").split()
            words = [value for word in given for value in variables.get(word, [word])]
            if name == "set" and words:
                variables[f"${{{words[0]}}}"] = words[1:]
            elif name == command:
                yield _by_keyword(words)


def _by_keyword(words: list[str]) -> dict[str, list[str]]:
    options: dict[str, list[str]] = {}
    values: list[str] = []
    for word in words:
        if word in _KEYWORDS:
            values = options.setdefault(word, [])
        else:
            values.append(word)
    return options
