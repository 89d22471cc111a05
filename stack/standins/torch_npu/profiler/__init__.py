"""torch_npu's profiler, on top of torch's."""

from __future__ import annotations

import csv
import enum
import os
import socket
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import torch.profiler
from torch.profiler import ProfilerAction

from soft_npu._missing import missing_attribute

__all__ = [
    "AiCMetrics",
    "ExportType",
    "ProfilerAction",
    "ProfilerActivity",
    "ProfilerLevel",
    "dynamic_profile",
    "profile",
    "profiler",
    "schedule",
    "supported_activities",
    "tensorboard_trace_handler",
]


class ProfilerActivity(enum.Enum):
    CPU = torch.profiler.ProfilerActivity.CPU
    NPU = torch.profiler.ProfilerActivity.PrivateUse1


class ProfilerLevel:
    Level0 = "Level0"
    Level1 = "Level1"
    Level2 = "Level2"
    Level_none = "Level_none"


class AiCMetrics:
    AiCoreNone = "AiCoreNone"
    ArithmeticUtilization = "ArithmeticUtilization"
    L2Cache = "L2Cache"
    Memory = "Memory"
    MemoryAccess = "MemoryAccess"
    MemoryL0 = "MemoryL0"
    MemoryUB = "MemoryUB"
    PipeUtilization = "PipeUtilization"
    ResourceConflictRatio = "ResourceConflictRatio"


class ExportType:
    Db = "db"
    Text = "text"


class _ExperimentalConfig:
    """Chooses among a card's hardware counters and file formats. It has no effect here."""

    def __init__(self, profiler_level: str = ProfilerLevel.Level0, **options: Any) -> None:
        vars(self).update(options, profiler_level=profiler_level)


def supported_activities() -> set[ProfilerActivity]:
    return set(ProfilerActivity)


def schedule(
    wait: int,
    active: int,
    warmup: int = 0,
    repeat: int = 0,
    skip_first: int = 0,
    skip_first_wait: int = 0,
) -> Callable[[int], ProfilerAction]:
    return torch.profiler.schedule(
        wait=wait,
        active=active,
        warmup=warmup,
        repeat=repeat,
        skip_first=skip_first,
        skip_first_wait=skip_first_wait,
    )


class profile(torch.profiler.profile):
    def __init__(
        self,
        *,
        activities: Iterable[Any] | None = None,
        experimental_config: _ExperimentalConfig | None = None,
        **options: Any,
    ) -> None:
        chosen = ProfilerActivity if activities is None else activities
        wanted = {item.value if isinstance(item, ProfilerActivity) else item for item in chosen}
        # Operators run on the host, so that is where even the device's times are taken.
        super().__init__(activities=[*wanted | {ProfilerActivity.CPU.value}], **options)


def tensorboard_trace_handler(
    dir_name: str | os.PathLike[str] | None = None,
    worker_name: str | None = None,
    analyse_flag: bool = True,
    async_mode: bool = False,
) -> Callable[[torch.profiler.profile], None]:
    """Writes each cycle's trace, and a table of its operators, to a new folder in `dir_name`."""

    def write(profiler: torch.profiler.profile) -> None:
        worker = worker_name or f"{socket.gethostname()}_{os.getpid()}"
        root = dir_name or os.environ.get("ASCEND_WORK_PATH") or "."
        folder = Path(root, f"{worker}_{time.time_ns()}_ascend_pt", "ASCEND_PROFILER_OUTPUT")
        folder.mkdir(parents=True)
        profiler.export_chrome_trace(str(folder / "trace_view.json"))
        with open(folder / "operator_details.csv", "w", newline="") as file:
            table = csv.writer(file)
            table.writerow(["Name", "Input Shapes", "Self Duration(us)", "Total Duration(us)"])
            table.writerows(
                (event.name, event.input_shapes, event.self_cpu_time_total, event.cpu_time_total)
                for event in profiler.events()
            )

    return write


from . import dynamic_profile, profiler  # noqa: E402  # The second needs the names above.

__getattr__ = missing_attribute(__name__)
