"""How much memory this process holds."""

import re
from pathlib import Path


def resident_bytes():
    return int(re.search(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[1]) << 10
