from .situ_glu_grad import situ_glu_grad

__all__ = ["situ_glu_grad"]
