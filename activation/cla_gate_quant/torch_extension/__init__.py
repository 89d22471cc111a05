from .cla_gate_quant import cla_gate_quant

__all__ = ["cla_gate_quant"]
