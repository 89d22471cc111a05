"""What an operator folder's Python builds on."""

from .builder import OpBuilder, get_as_library

__all__ = ["OpBuilder", "get_as_library"]
