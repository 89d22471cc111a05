from .npu_lightning_indexer import npu_lightning_indexer

__all__ = ["npu_lightning_indexer"]
