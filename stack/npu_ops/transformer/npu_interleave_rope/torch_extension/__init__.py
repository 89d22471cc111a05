from .npu_interleave_rope import npu_interleave_rope

__all__ = ["npu_interleave_rope"]
