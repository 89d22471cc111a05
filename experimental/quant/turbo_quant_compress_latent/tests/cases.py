import math

import torch

from tests.operators._contract import Call, Operator, Workload

WIDTH = 512


def pack(codes, norm):
    codes = codes.to(torch.uint8)
    bits = norm.half().view(torch.int16)
    low, high = bits & 255, bits >> 8 & 255
    padding = codes.new_zeros(len(codes), 62)
    return torch.cat([codes[:, 0::2] | codes[:, 1::2] << 4, low.byte(), high.byte(), padding], 1)


def edges_of(centroids):
    flat = centroids.flatten()
    return (flat[:-1] + flat[1:]) * 0.5


def norm_of(latent):
    return ((latent * latent).sum(-1, keepdim=True) + 1e-16).sqrt()


def reference(latent, centroids, error=0.0):
    norm = norm_of(latent) * (1 + error)
    return pack(((latent * (1 / norm))[..., None] >= edges_of(centroids)).sum(-1), norm)


def fields(packed):
    norm = (
        (packed[:, 256:257].short() | packed[:, 257:258].short() << 8)
        .view(torch.float16)
        .float()
        .nan_to_num(-1.0)
    )
    return torch.cat([packed[:, :256] & 15, packed[:, :256] >> 4, norm, packed[:, 258:]], 1)


def compare(call, got, want):
    """The sum may run in any order, so each field lies between those of two nearby norms."""
    ours, (one, other) = fields(got[0]), (fields(reference(*call.args, e)) for e in (-1e-6, 1e-6))
    assert ((one.minimum(other) <= ours) & (ours <= one.maximum(other))).all()


def codebook():
    return (torch.randn(16) / math.sqrt(WIDTH)).sort().values


def samples():
    for rows in 3, 0, 1, 201:
        yield Call(torch.randn(rows, WIDTH) * torch.rand(rows, 1), codebook())
    special = torch.randn(7, WIDTH) * torch.tensor([0, 1, 1, 1e4, 1e20, 1e-7, 0])[:, None]
    special[1, 5], special[2, 7], special[2, 8] = math.nan, math.inf, -math.inf
    special[6, :4] = torch.tensor([1.0, -1.0, 1.0, 1.0])
    yield Call(special, codebook())
    # Zero lies on an edge. Then an unsorted codebook, and one with NaN and infinity.
    yield Call(special, torch.arange(-7.5, 8).view(4, 4) / 100)
    unsorted = codebook()[torch.randperm(16)]
    yield Call(special, unsorted)
    yield Call(
        special,
        unsorted.index_put(
            (torch.tensor([0, 6, 11]),), torch.tensor([math.nan, math.nan, -math.inf])
        ),
    )


def bad_inputs():
    latent, centroids = torch.ones(2, WIDTH), torch.ones(16)
    yield Call(latent.half(), centroids), "latent has dtype"
    for shape in (WIDTH,), (2, 256), (1, 2, WIDTH):
        yield Call(torch.ones(shape), centroids), "latent has shape"
    yield Call(latent, centroids.half()), "centroids has dtype"
    yield Call(latent, centroids[:15]), "centroids has shape"


def codes_and_norm(latent, centroids):
    """Compiled, the comparisons fuse and beat bucketize, which is the faster one in eager torch."""
    norm, edges = norm_of(latent), edges_of(centroids)
    unit = latent * (1 / norm)
    if torch.compiler.is_compiling():
        return sum((unit >= edge).float() for edge in edges), norm
    return torch.bucketize(unit, edges, out_int32=True, right=True), norm


def formula(latent, centroids):
    return pack(*codes_and_norm(latent, centroids))


def make(rows):
    return Call(torch.randn(rows, WIDTH), codebook())


NAME = "turbo_quant_compress_latent"
OPERATORS = [
    Operator(
        NAME, reference, samples, bad_inputs, compare, workloads=[Workload(NAME, make, formula)]
    )
]
