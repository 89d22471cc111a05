"""The quantisers as one would write them for speed in plain torch: the benchmark's peers.

They assume finite values and whole blocks, and do not interleave their scales.
"""

import torch

from tests.operators._formats import HIFLOAT8

E4M3 = torch.float8_e4m3fn

# Rounding to HiFloat8 depends only on the upper half of a float32.
_HIFLOAT8_CODES = HIFLOAT8.encode((torch.arange(-(2**15), 2**15).int() << 16).view(torch.float32))


def _scaled_blocks(values, dim, scale_bytes_of):
    blocks = values.unflatten(dim, (-1, 32)).float()
    scales = scale_bytes_of(blocks.abs().amax(dim, keepdim=True))
    return blocks * ((254 - scales) << 23).view(torch.float32), scales.to(torch.uint8)


def _exponent_down(emax):
    return lambda peak: ((peak.view(torch.int32) >> 23) - emax).clamp(min=0)


def mx_fp8(values, dim=-1, scale_alg=1, least_peak=0.0):
    def scale_up(peak):
        ratio = (peak.clamp(min=least_peak) if least_peak else peak) * (1 / 448)
        return (ratio.view(torch.int32) + 0x7FFFFF) >> 23

    scaled, scales = _scaled_blocks(values, dim, scale_up if scale_alg else _exponent_down(8))
    return (scaled if scale_alg else scaled.clamp(-448, 448)).to(E4M3), scales


def mx_e2m1(values):
    scaled, scales = _scaled_blocks(values, -1, _exponent_down(2))
    size = scaled.abs().clamp(max=6)
    steps = torch.where(size < 2, size * 2, torch.where(size < 4, size + 2, size * 0.5 + 4))
    codes = (steps.round() + torch.where(scaled < 0, 8, 0)).to(torch.uint8)
    return codes[..., 0::2] | codes[..., 1::2] << 4, scales


def hifloat8(values):
    return _HIFLOAT8_CODES[(values.view(torch.int32) >> 16) + 2**15]


def int8_rows(values):
    peak = values.abs().amax(-1, keepdim=True)
    return (values * (127 / peak)).round().to(torch.int8), peak / 127


def situ(x, beta, linear_beta, activate_left):
    gate, up = x.float().chunk(2, -1)[:: 1 if activate_left else -1]
    if linear_beta > 0:
        up = linear_beta * torch.tanh(up / linear_beta)
    return beta * torch.tanh(gate / beta) * torch.sigmoid(gate) * up
