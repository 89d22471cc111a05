from .swiglu_group import swiglu_group

__all__ = ["swiglu_group"]
