"""Builds and loads an operator folder that has `op_host/` and `op_kernel/`.

The host code is compiled first. Loading it gives the operator's definition. Each kernel is compiled
when a tiling first asks for its key and types. `soft_npu/ascendc_operator.h` does the rest.
"""
