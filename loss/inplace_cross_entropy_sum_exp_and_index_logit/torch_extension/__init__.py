from .inplace_cross_entropy_sum_exp_and_index_logit import (
    inplace_cross_entropy_sum_exp_and_index_logit,
)

__all__ = ["inplace_cross_entropy_sum_exp_and_index_logit"]
