"""Builds Ascend C for the CPU. It needs no torch."""
