from .union_sparse_gen import union_sparse_gen, union_sparse_gen_launch

__all__ = ["union_sparse_gen", "union_sparse_gen_launch"]
