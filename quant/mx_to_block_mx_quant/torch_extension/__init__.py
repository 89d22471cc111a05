from .mx_to_block_mx_quant import mx_to_block_mx_quant

__all__ = ["mx_to_block_mx_quant"]
