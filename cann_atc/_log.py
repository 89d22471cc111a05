"""atc's log, which scripts read from the standard output."""

from __future__ import annotations

LEVELS = ("debug", "info", "warning", "error", "null")


class Log:
    def __init__(self, level: str = "null") -> None:
        self._level = LEVELS.index(level)

    def debug(self, message: str) -> None:
        self._print("debug", message)

    def info(self, message: str) -> None:
        self._print("info", message)

    def notice(self, message: str) -> None:
        """Something was assumed, which is said at every level."""
        print(f"[NOTICE] {message}")

    def _print(self, level: str, message: str) -> None:
        if LEVELS.index(level) >= self._level:
            print(f"[{level.upper()}] {message}")
