from .swiglu_group_grad import swiglu_group_backward

swiglu_group_grad = swiglu_group_backward

__all__ = ["swiglu_group_backward", "swiglu_group_grad"]
