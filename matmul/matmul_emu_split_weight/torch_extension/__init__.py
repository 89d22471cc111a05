from .matmul_emu_split_weight import matmul_emu_split_weight

__all__ = ["matmul_emu_split_weight"]
