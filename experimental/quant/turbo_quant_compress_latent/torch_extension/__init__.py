from .turbo_quant_compress_latent import turbo_quant_compress_latent

__all__ = ["turbo_quant_compress_latent"]
