"""Profiling that a file switches on while a job runs. Here these calls have no effect."""

from __future__ import annotations

__all__ = ["init", "start", "step"]


def init(path: str) -> None:
    """A card watches this folder for the file."""


def step() -> None:
    """A card looks at the file between steps."""


def start(config_path: str | None = None) -> None:
    """A card profiles the next steps."""
