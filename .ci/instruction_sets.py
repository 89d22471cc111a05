"""Prints the instruction sets that are built and that this CPU runs."""

import ctypes
import itertools

from cann_toolkit import _paths

name_of = ctypes.CDLL(str(_paths.library("soft_npu_core"))).softNpuGetUsableIsaName
name_of.restype = ctypes.c_char_p
print(*(name.decode() for name in itertools.takewhile(bool, map(name_of, itertools.count()))))
