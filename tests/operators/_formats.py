"""The narrow number formats and MX blocks in plain torch, written apart from the kernels.

A format is the list of its values, and a cast is a search through it. Codes are uint8, one for each
element, until `Format.store` gives them the form that operators return.
"""

from __future__ import annotations

import math
import random
from dataclasses import dataclass
from functools import cached_property

import torch
import torch.nn.functional as F


@dataclass(frozen=True)
class Format:
    acl: int  # The aclDataType.
    magnitudes: tuple[float, ...]  # Of each code without the sign bit.
    dtype: torch.dtype = torch.uint8
    signed_zero: bool = True

    @property
    def code(self):
        """As in torch_npu."""
        return self.acl + 256

    @property
    def packed(self):
        return len(self.magnitudes) == 8

    @cached_property
    def largest(self):
        return max(filter(math.isfinite, self.magnitudes))

    @property
    def emax(self):
        return math.floor(math.log2(self.largest))

    @cached_property
    def _ladder(self):
        values = torch.tensor(self.magnitudes, dtype=torch.float64)
        ladder, codes = values.nan_to_num(math.inf, math.inf).sort()
        return ladder[ladder.isfinite()], codes

    def decode(self, codes):
        values = torch.tensor(self.magnitudes)
        values = torch.cat([values, -values])
        if not self.signed_zero:
            values[len(self.magnitudes)] = math.nan
        return values[codes.long()]

    def encode(self, values, rounding=None):
        """The saturating cast; NaN becomes +0."""
        rounding = rounding or ("rint" if self.signed_zero else "round")
        ladder, codes = self._ladder
        values = torch.where(values.isnan(), 0, values).double().contiguous()
        size = values.abs().clamp(max=self.largest)
        above = torch.searchsorted(ladder, size)
        below = torch.where(ladder[above] == size, above, above - 1)
        middle = (ladder[above] + ladder[below]) / 2
        goes_up = {
            "rint": (size > middle) | (size == middle) & (codes[above] % 2 == 0),
            "round": size >= middle,
            "floor": values < 0,
        }[rounding]
        code = codes[torch.where(goes_up, above, below)]
        negative = values.signbit() & ((code != 0) | self.signed_zero)
        return (code + negative * len(self.magnitudes)).to(torch.uint8)

    def store(self, codes):
        return pack_nibbles(codes) if self.packed else codes.contiguous().view(self.dtype)

    def load(self, stored):
        codes = stored.view(torch.uint8)
        return unpack_nibbles(codes) if self.packed else codes

    def steps(self, stored):
        """Each element's signed place among the values; one that is not finite is far from all."""
        values = self.decode(self.load(stored)).double()
        place = torch.searchsorted(self._ladder[0], values.abs().contiguous())
        place = torch.where(values.isfinite(), place, torch.where(values.isnan(), 2000, 1000))
        return torch.where(values < 0, -place, place)


def _minifloat(exponent_bits, mantissa_bits, bias, special=()):
    steps = 2**mantissa_bits
    values = [
        (m / steps + (e > 0)) * 2.0 ** (max(e, 1) - bias)
        for e in range(2**exponent_bits)
        for m in range(steps)
    ]
    return (*values[: len(values) - len(special)], *special)


def _hifloat8():
    values = [0.0, *(2.0 ** (d - 23) for d in range(1, 8)), *(1 + m / 8 for m in range(8))]
    for least, steps in (1, 8), (2, 8), (4, 4), (8, 2):
        for sign in 1, -1:
            for exponent in range(least, 2 * least):
                values += [(1 + m / steps) * 2.0 ** (sign * exponent) for m in range(steps)]
    values[0x6F] = math.inf
    return tuple(values)


E4M3 = Format(36, _minifloat(4, 3, 7, [math.nan]), torch.float8_e4m3fn)
E5M2 = Format(35, _minifloat(5, 2, 15, [math.inf, *[math.nan] * 3]), torch.float8_e5m2)
E2M1 = Format(40, _minifloat(2, 1, 1))
E1M2 = Format(41, _minifloat(1, 2, 1))
HIFLOAT8 = Format(34, _hifloat8(), signed_zero=False)
FP8, FP4 = (E4M3, E5M2), (E2M1, E1M2)


def format_of(code):
    """From a torch dtype, its ScalarType number, an aclDataType, or that plus 256."""
    known = {23: E5M2, 24: E4M3, E5M2.dtype: E5M2, E4M3.dtype: E4M3}
    for each in *FP8, *FP4, HIFLOAT8:
        known[each.acl] = known[each.code] = each
    return known[code]


def pack_nibbles(codes):
    return (codes[..., 0::2] & 15 | codes[..., 1::2] << 4).to(torch.uint8)


def unpack_nibbles(packed):
    return torch.stack([packed & 15, packed >> 4], -1).flatten(-2)


def to_integer(values, bits=8):
    limit = 2 ** (bits - 1)
    return values.nan_to_num(0).round().clamp(-limit, limit - 1).to(torch.int8)


def decode_e8m0(scales):
    """As float64, in which no product of scales overflows."""
    scales = scales.view(torch.uint8)
    return torch.where(scales == 255, math.nan, 2.0 ** (scales.double() - 127))


def _fields(values):
    bits = values.view(torch.int32)
    return bits >> 23 & 255, bits & 0x7FFFFF


def _scale_bytes(peak, to, scale_alg, dst_type_max):
    """The byte for each finite float32 peak, and whether its block counts as zero."""
    limit = torch.tensor(to.largest if scale_alg == 1 else dst_type_max or 6.0)
    exponent, fraction = _fields(peak)
    if scale_alg == 0:
        return (exponent - to.emax).clamp(min=0), exponent == 0
    if scale_alg == 2 and limit in (6, 7):
        above = 1 + fraction / 2**23 > limit / 4
        return torch.where(exponent < 2, 0, exponent - 2 + above), exponent == 0
    exponent, fraction = _fields(peak * (1 / limit))
    up = (exponent > 0) & (fraction > 0)
    if scale_alg == 1:
        up |= (exponent == 0) & (fraction > 0x400000)
    return exponent + up, peak == 0


def mx_quantize(
    values,
    to,
    scale_alg=0,
    *,
    axis=-1,
    rounding="rint",
    dst_type_max=0.0,
    block_size=32,
    least_peak=0.0,
    raises_zero_peak=True,
    non_finite_code=0,
    signed_zero_block=True,
):
    """The elements as operators return them, and the uint8 scales in pairs."""
    axis %= values.dim()
    rows = values.float().movedim(axis, -1)
    length = rows.shape[-1]
    count = -(-length // block_size)
    size = length if count == 1 else block_size
    blocks = F.pad(rows, (0, -length % size)).unflatten(-1, (count, size))
    peak = blocks.abs().amax(-1, keepdim=True)
    peak = torch.where((peak > 0) | raises_zero_peak, peak.clamp(min=least_peak), peak)
    if scale_alg == 2:
        peak = peak.bfloat16().float()
    scales, zero = _scale_bytes(peak, to, scale_alg, dst_type_max)
    factor = torch.where(zero, 0, 2.0 ** (127 - scales.double())).float()
    codes = to.encode(blocks * factor, rounding)
    if not signed_zero_block:
        codes = torch.where(zero, 0, codes)
    codes = torch.where(peak.isfinite(), codes, non_finite_code).flatten(-2)[..., :length]
    scales = torch.where(peak.isfinite(), scales, 255).to(torch.uint8).squeeze(-1)
    pairs = F.pad(scales, (0, count % 2)).unflatten(-1, (-(-count // 2), 2))
    return to.store(codes.movedim(-1, axis)), pairs.movedim(-2, axis).contiguous()


def tiles_of(values, rows, columns):
    """float32 [..., down, across, rows, columns] from the last two dimensions, padded with 0."""
    height, width = values.shape[-2:]
    down, across = -(-height // rows), -(-width // columns)
    padded = F.pad(values.float(), (0, -width % columns, 0, -height % rows))
    return padded.reshape(*values.shape[:-2], down, rows, across, columns).transpose(-3, -2)


def as_e8m0(quantized):
    """With the scales in the dtype that some operators return, which torch 2.6 lacks."""
    return quantized[0], quantized[1].view(getattr(torch, "float8_e8m0fnu", torch.uint8))


def mx_dequantize(stored, scales, of, *, axis=-1, block_size=32):
    """The float64 values that MX data stands for."""
    values = of.decode(of.load(stored))
    axis %= values.dim()
    factors = decode_e8m0(scales).movedim(axis, -2).flatten(-2).repeat_interleave(block_size, -1)
    return values * factors[..., : values.shape[axis]].movedim(-1, axis)


def grouped_mx_quantize(x, ends, to, scale_alg, **options):
    """Down the columns, starting again at each group. What no group covers is 0."""
    y = to.store(torch.zeros(x.shape, dtype=torch.uint8))
    scales = torch.zeros(len(x) // 64 + len(ends), x.shape[1], 2, dtype=torch.uint8)
    ends = ends.tolist()
    for group, (start, end) in enumerate(zip([0, *ends], ends)):
        y[start:end], pairs = mx_quantize(x[start:end], to, scale_alg, axis=0, **options)
        scales[start // 64 + group :][: len(pairs)] = pairs
    return y, scales


def assert_codes_close(got, want, of=None, share=0.01):
    """At most that share of the codes, or two, differ, each by one step. No format means int8."""
    apart = (of.steps(got) - of.steps(want) if of else got.long() - want.long()).abs()
    assert not (apart > 1).any(), f"{int((apart > 1).sum())} codes are over one step off"
    differing = int(apart.sum())
    assert differing <= max(2, share * apart.numel()), f"{differing} of {apart.numel()} differ"


def compare_int8_rows(call, got, want):
    assert_codes_close(got[0], want[0])
    torch.testing.assert_close(got[1], want[1], rtol=1e-5, atol=0, equal_nan=True)


def assert_mx_close(got, want, of, share=0.01, cancels=False):
    """Compares (elements, scales) along rows, where the values may differ in their last bit.

    A sum that `cancels` keeps the float32 error of its terms, which E5M2 is wide enough to show.
    Elements then agree if both are below 2^-16 of the format's largest value.
    """
    scales, expected = (pair[1].view(torch.uint8).flatten(-2).long() for pair in (got, want))
    differs = scales != expected
    assert ((scales - expected).abs() <= 1).all() and differs.sum() <= 1 + 1e-3 * differs.numel()
    ours, theirs = of.load(got[0]), of.load(want[0])
    skipped = differs.repeat_interleave(32, -1)[..., : ours.shape[-1]]
    if cancels:
        skipped |= (
            torch.maximum(of.decode(ours).abs(), of.decode(theirs).abs()) < of.largest / 2**16
        )
    assert_codes_close(of.store(torch.where(skipped, theirs, ours)), want[0], of, share)


def dual_axis_mx_quantize(values, ends, to, scale_alg, **options):
    """Along the rows, and down the columns: of each group, if there are `ends`."""
    along = mx_quantize(values, to, scale_alg, **options)
    if ends is None:
        return *along, *mx_quantize(values, to, scale_alg, axis=0, **options)
    return *along, *grouped_mx_quantize(values, ends, to, scale_alg, **options)


def assert_column_mx_close(got, want, of, ends=None, **options):
    """As `assert_mx_close`, for blocks down the columns of each group."""
    ends = [len(want[0])] if ends is None else ends.tolist()
    unused = torch.ones(len(want[1]), dtype=torch.bool)
    for group, (start, end) in enumerate(zip([0, *ends], ends)):
        pairs = slice(start // 64 + group, start // 64 + group + -(-(end - start) // 64))
        unused[pairs] = False
        # Padded to an even number of rows, so that FP4 can be packed along them.
        turned = [
            (
                of.store(F.pad(of.load(codes)[start:end].T, (0, (end - start) % 2))),
                scales.view(torch.uint8)[pairs].transpose(0, 1),
            )
            for codes, scales in (got, want)
        ]
        if end > start:
            assert_mx_close(*turned, of, **options)
    assert torch.equal(got[1].view(torch.uint8)[unused], want[1].view(torch.uint8)[unused])


def random_mx_options():
    """One set for each format, scale algorithm and way of choosing its limit."""
    for to in FP8:
        yield from ({"dst_type": to.code, "scale_alg": alg} for alg in (0, 1))
    for mode in "rint", "round", "floor":
        yield from ({"dst_type": to.code, "round_mode": mode} for to in FP4)
    for limit in 0.0, 7.0, random.uniform(6, 12):
        yield {"dst_type": E2M1.code, "scale_alg": 2, "dst_type_max": limit}


def wide_ranging(*shape, dtype):
    """Normal noise whose rows differ in size, with zero, tiny, huge and non-finite stretches."""
    x = torch.randn(*shape) * 2.0 ** torch.randint(-12, 10, (*shape[:-1], 1))
    flat, limits = x.view(-1), torch.finfo(dtype)
    for factor in 0.0, limits.smallest_normal, limits.max / 8:
        stretch = flat[int(torch.randint(flat.numel() + 1, ())) :][: flat.numel() // 8]
        stretch.copy_(torch.randn_like(stretch) * factor)
    if flat.numel() > 100:
        flat[torch.randint(flat.numel(), (3,))] = torch.tensor([math.nan, math.inf, -math.inf])
    return x.to(dtype)
