"""What the references and samples of the products share."""

import torch

from tests.operators._contract import assert_close
from tests.operators._formats import assert_codes_close, pack_nibbles, to_integer, unpack_nibbles


def codes(*shape, bits=8):
    return torch.randint(-(2 ** (bits - 1)), 2 ** (bits - 1), shape, dtype=torch.int8)


def pack_int4(values, along=-1):
    """int32 words of eight values each. `along`, -1 or -2, gets the stride 1."""
    words = pack_nibbles(values.transpose(along, -1)).contiguous().view(torch.int32)
    return words.transpose(along, -1)


def unpack_int4(matrix):
    """The inverse. A matrix of another type is returned as it is."""
    if matrix.dtype != torch.int32:
        return matrix
    along = -1 if matrix.stride(-1) == 1 else -2
    nibbles = unpack_nibbles(matrix.transpose(along, -1).contiguous().view(torch.uint8)).char()
    return torch.where(nibbles > 7, nibbles - 16, nibbles).transpose(along, -1)


def pack_scale(scale, offset=None):
    """The int64 that holds a float32 scale, and an integer offset for an int8 result."""
    bits = scale.contiguous().view(torch.int32).long() & 0xFFFFE000 | 1 << 46
    return bits if offset is None else bits | (offset.long() % 512) << 37


def scale_of(scale):
    """As float64, whether it is packed or not."""
    is_packed = scale.dtype == torch.int64
    return (scale.int().view(torch.float32) if is_packed else scale).double()


def offset_of(scale):
    return ((scale >> 37) + 256) % 512 - 256 if scale.dtype == torch.int64 else 0


def spread(factors, depth, run):
    """`[..., G, N]` as `[..., depth, N]`, where each entry serves `run` rows."""
    return scale_of(factors).repeat_interleave(run, -2)[..., :depth, :]


def compare_products(call, got, want):
    for ours, expected in zip(got, want):
        if expected.dtype == torch.int8:
            assert_codes_close(ours, expected)
        else:
            assert_close(ours, expected, steps=2)


def transposed_product(x1, x2, *, scale=None, perm_x1, perm_x2=(0, 1, 2), batch_split_factor=1):
    """`[B, M, K]` by `[B, K, N]`, once permuted, with the rows first in the result."""
    y = (x1.double().permute(perm_x1) @ x2.double().permute(perm_x2)).transpose(0, 1)
    if scale is not None:
        return to_integer(y.flatten(1) * scale_of(scale))[:, None]
    if batch_split_factor > 1:
        y = y.reshape(len(y), batch_split_factor, -1).transpose(0, 1)
    return y.to(x1.dtype)
