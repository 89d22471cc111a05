from .situ_glu import situ_glu

__all__ = ["situ_glu"]
