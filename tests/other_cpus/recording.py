"""A call of the C interface, as replay.cpp reads it, with what it gave on this machine.

A request is the function's name, its buffers, and its arguments. Numbers take 8 bytes; a sequence
starts with its length, and a pointer with whether it is not null.
"""

import struct
from typing import NamedTuple


class Recording(NamedTuple):
    function: str
    before: list  # Each buffer's bytes.
    arguments: bytes
    after: list
    dtypes: list  # Each buffer's aclDataType.

    def request(self):
        buffers = numbers(len(self.before)) + b"".join(map(sized, self.before))
        return sized(self.function.encode()) + buffers + self.arguments


def numbers(*values):
    return struct.pack(f"<{len(values)}q", *values)


def counted(values):
    return numbers(len(values), *values)


def sized(data):
    return numbers(len(data)) + data
