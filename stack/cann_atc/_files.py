"""Writes whole files or none and never over an input, and reads text as people save it."""

from __future__ import annotations

import contextlib
import fcntl
import json
import math
import os
import secrets
import shutil
import signal
import stat
import sys
import threading
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any

from ._errors import BAD_VALUE, AtcError

_MOST_TEXT = 1 << 20
_ENDINGS = (signal.SIGTERM, signal.SIGHUP)
_DRAFTS = f".{'[0-9a-f]' * 16}.draft"
_ACCESS_LIST = "system.posix_acl_access"


class Spared:
    """The files that a job must not write over, by whatever name or link it comes to them."""

    def __init__(self) -> None:
        self._roles: dict[Hashable, str] = {}

    def add(self, path: str | os.PathLike[str], role: str) -> None:
        """`role` completes "it is ..."."""
        self._roles.setdefault(_identity(path), role)

    def update(self, other: Spared) -> None:
        self._roles = {**other._roles, **self._roles}

    def role_of(self, path: str | os.PathLike[str]) -> str | None:
        return self._roles.get(_identity(path))

    def check(self, output: str | os.PathLike[str]) -> None:
        if role := self.role_of(output):
            raise AtcError(BAD_VALUE, f"cannot write {output}: it is {role}")


def _identity(path: str | os.PathLike[str]) -> Hashable:
    real = os.path.realpath(path)
    try:
        status = os.stat(real)
    except OSError:  # It is yet to be made.
        return real
    return status.st_dev, status.st_ino


@contextlib.contextmanager
def replacing(
    path: str | os.PathLike[str], spared: Spared, like: Path | None = None, tidy: bool = True
) -> Iterator[Path]:
    """Gives an empty draft's path. The draft replaces `path` if the block succeeds.

    It gets the permissions of the file that it replaces or, if there is none, those of `like`.
    With `tidy`, the drafts that killed runs left in its folder are removed.
    """
    spared.check(path)
    target = Path(os.path.realpath(path))
    try:
        if target.exists() and not target.is_file():
            raise OSError("it is not a regular file")
        older = next((each for each in (target, like) if each and each.exists()), None)
        target.parent.mkdir(parents=True, exist_ok=True)
        if tidy:
            remove_abandoned_drafts(target.parent)
        with _draft_in(target.parent, 0o600 if older else 0o666) as draft:
            yield draft
            if older:
                _copy_permissions(older, draft)
            draft.replace(target)
    except OSError as error:
        raise AtcError(BAD_VALUE, f"cannot write {path}: {error.strerror or error}") from error


def give_second_name(source: Path, path: Path, spared: Spared) -> None:
    """A hard link, so that either name can be moved alone. Where there are none, a copy."""
    if path.exists() and path.samefile(source):
        return
    with replacing(path, spared, like=source) as draft:
        draft.unlink()
        try:
            os.link(os.path.realpath(source), draft)
        except OSError:
            shutil.copyfile(source, draft)


@contextlib.contextmanager
def _draft_in(folder: Path, mode: int) -> Iterator[Path]:
    """A draft is locked while in use. The system unlocks it however its process ends."""
    while True:
        draft = folder / f".{secrets.token_hex(8)}.draft"
        try:
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                with contextlib.suppress(OSError):  # Where there are no locks, none is removed.
                    fcntl.flock(file, fcntl.LOCK_EX)
                if draft.exists():  # Another run may have removed it just before the lock.
                    yield draft
                    return
        finally:
            with contextlib.suppress(OSError):
                draft.unlink()


def remove_abandoned_drafts(folder: Path) -> None:
    for draft in folder.glob(_DRAFTS):
        with contextlib.suppress(OSError):
            descriptor = os.open(draft, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
                draft.unlink()
            finally:
                os.close(descriptor)


def _copy_permissions(older: Path, draft: Path) -> None:
    status = older.stat()
    mode = stat.S_IMODE(status.st_mode) & 0o777
    with contextlib.suppress(OSError):  # Most files have no such list.
        os.setxattr(draft, _ACCESS_LIST, os.getxattr(older, _ACCESS_LIST))
    for owner, group in (-1, status.st_gid), (status.st_uid, -1):
        with contextlib.suppress(OSError):  # Not everyone may give a file away.
            os.chown(draft, owner, group)
    if draft.stat().st_gid != status.st_gid:
        mode &= ~0o070 | (mode & 0o007) << 3  # Another group gets no more than everyone has.
    with contextlib.suppress(PermissionError):  # As on FAT, which has no permissions.
        draft.chmod(mode)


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


def read_text(path: str | os.PathLike[str], flag: str, code_if_missing: str = BAD_VALUE) -> str:
    try:
        with open(path, "rb") as file:
            data = file.read(_MOST_TEXT + 1)
    except OSError as error:
        message = f"--{flag}: cannot read {path}: {error.strerror}"
        raise AtcError(code_if_missing, message) from error
    if len(data) > _MOST_TEXT:
        raise AtcError(
            BAD_VALUE, f"--{flag}: {path} is over 1 MiB, so it is not a file of settings"
        )
    # Only comments hold more than ASCII, so their encoding does not matter.
    text = data.decode("utf-8-sig", errors="replace")
    if "\0" in text:
        message = f"--{flag}: {path} holds zero bytes, as UTF-16 text or a binary file does"
        raise AtcError(BAD_VALUE, message, "save it as UTF-8")
    return "\n".join(text.rstrip("\x1a").replace("\xa0", " ").splitlines())
