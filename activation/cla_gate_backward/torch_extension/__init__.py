from .cla_gate_backward import cla_gate_backward

__all__ = ["cla_gate_backward"]
