"""Rewrites `kernel<<<blocks, nullptr, stream>>>(...)`, the one thing that g++ cannot parse."""

from __future__ import annotations

import re

# A launch's settings, or whatever could hold three angle brackets without being one.
_TOKEN = re.compile(
    r"""
      R"(?P<mark>[^\s()\\]*)\(.*?\)(?P=mark)"
    | "(?:\\.|[^"\\\n])*"
    | (?<![0-9A-Fa-f])'(?:\\.|[^'\\\n])*'
    | operator\s*<<
    | <<<(?P<settings>[^;]*?)>>>(?=\s*(?:\#[^\n]*\s*)*\()
    """,
    re.VERBOSE | re.DOTALL,
)


def rewrite_launches(preprocessed: str) -> str:
    """Every line keeps its number."""
    if "<<<" not in preprocessed:
        return preprocessed
    parts, done = [], 0
    for token in _TOKEN.finditer(preprocessed):
        if token["settings"] is None:
            continue
        start = _start_of_name(preprocessed, token.start())
        kernel = preprocessed[start : token.start()]
        name = re.split(r"[<\s]", kernel)[0]
        # Each core runs the lambda later, if a graph replays it, so it captures nothing.
        call = f"[](auto&... softnpu_arguments) {{ {kernel}(softnpu_arguments...); }}"
        parts.append(preprocessed[done:start])
        parts.append(f' ::softnpu::launcher("{name}", {call}, {token["settings"]})')
        done = token.end()
    return "".join([*parts, preprocessed[done:]])


def _start_of_name(text: str, end: int) -> int:
    """Where the name that ends at `end` starts, with its scopes and template arguments."""
    at, angles, parentheses = end, 0, 0
    while at > 0 and text[at - 1].isspace():
        at -= 1
    while at > 0:
        character = text[at - 1]
        if angles == 0 and not (character.isalnum() or character in "_:>"):
            break
        parentheses += (character == ")") - (character == "(")
        if parentheses == 0:
            angles += (character == ">") - (character == "<")
        at -= 1
    # The label of `case 1:kernel<<<` is no scope.
    labels = list(re.finditer(r"(?<!:):(?!:)", text[at:end].partition("<")[0]))
    return at + labels[-1].end() if labels else at
