"""Writes whole files or none, and reads text as people save it."""

from __future__ import annotations

import codecs
import contextlib
import json
import math
import os
import secrets
import signal
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ._errors import BAD_VALUE, AtcError

_MOST_TEXT = 1 << 20
_ENDINGS = (signal.SIGTERM, signal.SIGHUP)


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Gives a draft's path. The draft replaces `path` if the block succeeds."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{secrets.token_hex(8)}.draft")
    try:
        if target.exists() and not target.is_file():
            raise OSError("it is not a regular file")
        target.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        draft.replace(target)
    except OSError as error:
        raise AtcError(BAD_VALUE, f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def exit_cleanly_on_signals() -> None:
    """For a command: a request to end, or a closed terminal, then removes drafts as Ctrl-C does."""
    for ending in _ENDINGS:
        if signal.getsignal(ending) != signal.SIG_IGN:  # As under nohup.
            signal.signal(ending, lambda number, _: sys.exit(128 + number))


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Holds back Ctrl-C and a request to end until the block is done."""
    held: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()  # Only it gets signals.
    numbers = (signal.SIGINT, *_ENDINGS) if is_main else ()
    handlers = {n: signal.signal(n, lambda number, _: held.append(number)) for n in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
        for received in held:
            signal.raise_signal(received)


def json_text(document: Any) -> str:
    return json.dumps(_finite(document), indent=1)


def _finite(item: Any) -> Any:
    """JSON has no infinity, which Clip's bounds or an error may be."""
    if isinstance(item, dict):
        return {key: _finite(value) for key, value in item.items()}
    if isinstance(item, list):
        return list(map(_finite, item))
    if isinstance(item, complex) or (isinstance(item, float) and not math.isfinite(item)):
        return str(item)
    return item


def read_text(path: str | os.PathLike[str], flag: str) -> str:
    try:
        with open(path, "rb") as file:
            data = file.read(_MOST_TEXT + 1)
    except OSError as error:
        raise AtcError(BAD_VALUE, f"--{flag}: cannot read {path}: {error.strerror}") from error
    if len(data) > _MOST_TEXT:
        raise AtcError(
            BAD_VALUE, f"--{flag}: {path} is over 1 MiB, so it is not a file of settings"
        )
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # Only comments hold more than ASCII, so their encoding does not matter.
    text = data.decode("utf-16" if wide else "utf-8-sig", errors="replace")
    return "\n".join(text.rstrip("\x1a").replace("\xa0", " ").splitlines())
