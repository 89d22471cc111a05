"""The number by which torch_npu knows a chip."""

from __future__ import annotations

from .. import _settings

__all__ = ["get_soc_version"]

# For each family: the number of its first chip, and the endings of its chips' names, in order.
_NUMBERS = {
    "Ascend950": (260, ()),
    "Ascend910_93": (250, ("91", "92", "81", "82", "72", "62", "63")),
    "Ascend910B": (220, ("1", "2", "2C", "3", "4", "4-1")),
    "Ascend910": (100, ("PremiumA", "ProA", "A", "ProB")),
    "Ascend310P": (200, ("1", "2", "3", "4", "5", "7")),
    "Ascend310B": (240, ("1", "2", "3", "4")),
}


def get_soc_version() -> int:
    """A family's bare name gives its first number. A chip that torch_npu lacks gives -1."""
    family = _settings.chip().name.decode()
    first, endings = _NUMBERS.get(family, (-1, ()))
    ending = _settings.soc_name().removeprefix(family).partition("Vir")[0]
    return first + (endings.index(ending) if ending in endings else 0)
