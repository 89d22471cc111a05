"""How much memory this process holds."""

import ctypes
import re
from pathlib import Path


def resident_bytes():
    return int(re.search(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[1]) << 10


class _Heap(ctypes.Structure):
    _fields_ = [(f"field{index}", ctypes.c_int) for index in range(10)]


def allocated_bytes():
    """By malloc. A leak shows here even while it fills holes in pages that are resident."""
    library = ctypes.CDLL(None)
    library.mallinfo.restype = _Heap
    heap = library.mallinfo()
    return heap.field4 + heap.field7  # Mapped, and in use.
