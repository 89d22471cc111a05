"""Stands in for aclruntime where there is none, and hands over to a real one."""

from cann_toolkit._hand_over import hand_over as _hand_over

if not _hand_over(__name__):
    from ._stand_in import *  # noqa: F403
