from .npu_apply_rotary_pos_emb import npu_apply_rotary_pos_emb

__all__ = ["npu_apply_rotary_pos_emb"]
