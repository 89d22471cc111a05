from .swiglu_clamp import swiglu_clamp

__all__ = ["swiglu_clamp"]
