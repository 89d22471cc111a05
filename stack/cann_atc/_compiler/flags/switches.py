"""Which fusion passes are on: the switch file, in either of its forms, and the flags."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from ..._errors import AtcError, nearest
from ..._files import read_text
from ..._log import Log
from ..optimise import PASS_NAMES
from .options import Options, bad_value

_FLAG, _LINE_FLAG = "fusion_switch_file", "optimization_switch"
_GROUPS = ("GraphFusion", "UBFusion")
# On a card these are fusions in the unified buffer, so that group's ALL rules them too.
_IN_BUFFER = ("Elementwise", "Activation", "ConvAdd", "MatMulAdd")
# A string, or a comment. One that is left open matches too: trying again after it is quadratic.
_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*"?)|(?:#|//).*|/\*(?s:.*?)(\*/|\Z)')


def fusion_switches(options: Options, log: Log) -> Callable[[str], bool]:
    """Says whether a pass is on: by its own entry, else by ALL, else by --enable_fusion."""
    states: dict[str, bool] = {}
    for flag in _FLAG, _LINE_FLAG:
        if not (given := getattr(options, flag)):
            continue
        entries = list(_entries(given) if flag == _FLAG else _plain_entries(given, flag, given))
        if not entries:
            log.notice(f"{given} switches no pass")
        for group, name, state in entries:
            if not isinstance(state, str) or state.strip().lower() not in ("on", "off"):
                raise bad_value(flag, given, f"{name} is {state!r}, but must be on or off")
            key = f"{group}.all" if name.upper() == "ALL" else name.lower()
            states[key] = state.strip().lower() == "on"
            if name.upper() != "ALL" and key not in map(str.lower, PASS_NAMES):
                log.notice(f"{given}: there is no pass {name!r} here; {nearest(name, PASS_NAMES)}")
    otherwise = options.enable_fusion and options.oo_level != "O1"

    def is_on(name: str) -> bool:
        keys = [name.lower(), "GraphFusion.all"]
        if any(part in name for part in _IN_BUFFER):
            keys.insert(1, "UBFusion.all")
        return next((states[key] for key in keys if key in states), otherwise)

    return is_on


def without_comments(text: str, flag: str, path: Any) -> str:
    def blanked(match: re.Match[str]) -> str:
        if match[2] == "":
            raise bad_value(flag, path, "a comment opens with /* and is never closed")
        return match[1] or "\n" * match[0].count("\n")  # Messages give the right line.

    return _COMMENT.sub(blanked, text)


def _entries(path: Any) -> Iterator[tuple[str, str, Any]]:
    text = without_comments(read_text(path, _FLAG), _FLAG, path)
    is_json = text.lstrip().startswith("{")
    return _json_entries(path, text) if is_json else _plain_entries(text, _FLAG, path)


def _plain_entries(text: str, flag: str, given: Any) -> Iterator[tuple[str, str, Any]]:
    for number, line in enumerate(text.split("\n"), 1):
        for entry in filter(str.strip, re.split("[;,]", line)):
            match = re.fullmatch(r'\s*"?(\w+)"?\s*[:=]\s*"?(\w+)"?\s*', entry)
            if not match:
                raise bad_value(flag, given, f"line {number} is not like SomeFusionPass:off")
            yield _GROUPS[0], match[1], match[2]


def _json_entries(path: Any, text: str) -> Iterator[tuple[str, str, Any]]:
    def refuse(cause: str) -> AtcError:
        return bad_value(_FLAG, path, cause)

    try:
        groups = json.loads(re.sub(r",(?=\s*})", "", text)).get("Switch")
    except (ValueError, RecursionError) as error:
        raise refuse(f"it is not valid JSON: {error}") from error
    if not isinstance(groups, dict):
        raise refuse('it has no "Switch" object')
    for group, switches in groups.items():
        if group not in _GROUPS or not isinstance(switches, dict):
            raise refuse(f'"Switch" holds {group!r}, but takes the objects {" and ".join(_GROUPS)}')
        yield from ((group, name.strip(), state) for name, state in switches.items())
