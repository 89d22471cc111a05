from .clipped_swiglu import clipped_swiglu

__all__ = ["clipped_swiglu"]
