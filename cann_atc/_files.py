"""Writes whole files or none, and reads text as people save it."""

from __future__ import annotations

import codecs
import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path

from ._errors import BAD_VALUE, AtcError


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


def read_text(path: str | os.PathLike[str], flag: str) -> str:
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise AtcError(BAD_VALUE, f"--{flag}: cannot read {path}: {error.strerror}") from error
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # Only comments hold more than ASCII, so their encoding does not matter.
    text = data.decode("utf-16" if wide else "utf-8-sig", errors="replace")
    return "\n".join(text.rstrip("\x1a").replace("\xa0", " ").splitlines())
