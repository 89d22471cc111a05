from __future__ import annotations

import os
from typing import Any

from . import profile, tensorboard_trace_handler

__all__ = ["analyse", "profile", "tensorboard_trace_handler"]


def analyse(profiler_path: str | os.PathLike[str], *args: Any, **kwargs: Any) -> None:
    """A card parses its raw records here. Ours are written ready to read."""
    if not os.path.isdir(profiler_path):
        raise NotADirectoryError(f"analyse: profiler_path is {profiler_path}, which is no folder")
