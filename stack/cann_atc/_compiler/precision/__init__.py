"""Chooses the type in which each float tensor is stored. Kernels always compute in float32."""

from .exceptions import KEPT, Choice, Exceptions
from .modes import DEFAULT, MODES, MODES_V2, Precision, Storage
from .storage import apply

__all__ = [
    "DEFAULT",
    "KEPT",
    "MODES",
    "MODES_V2",
    "Choice",
    "Exceptions",
    "Precision",
    "Storage",
    "apply",
]
