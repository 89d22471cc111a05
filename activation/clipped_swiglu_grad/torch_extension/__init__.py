from .clipped_swiglu_grad import clipped_swiglu_grad

__all__ = ["clipped_swiglu_grad"]
