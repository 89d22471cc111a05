import torch

from tests.operators._contract import (
    Call,
    Operator,
    Workload,
)
from tests.operators._folders import cases_of
from tests.operators._formats import (
    unpack_nibbles,
)

packed = cases_of("turbo_quant_compress_latent")


def reference(latent, centroids):
    rows = packed.reference(latent, centroids)
    return rows[:, :256], packed.norm_of(latent)[:, 0].half()


def compare(call, got, want):
    codes, lengths = got
    packed.compare(call, [packed.pack(unpack_nibbles(codes), lengths[:, None])], None)


def samples():
    for call in packed.samples():
        latent, centroids = call.args
        yield Call(latent, centroids.flatten())
    yield packed.make(5)


def bad_inputs():
    yield from packed.bad_inputs()
    latent, centroids = torch.ones(4, 512), torch.ones(32)
    yield Call(latent, torch.ones(4, 4)), "centroids has shape"
    yield Call(latent[::2], centroids[:16]), "latent has strides"
    yield Call(latent, centroids[::2]), "centroids has strides"


def formula(latent, centroids):
    codes, norm = packed.codes_and_norm(latent, centroids)
    codes = codes.to(torch.uint8)
    return codes[:, 0::2] | codes[:, 1::2] << 4, norm[:, 0].half()


NAME = "turbo_quant"
WORKLOADS = [Workload(NAME, packed.make, formula)]
OPERATORS = [
    Operator(
        NAME, reference, samples, bad_inputs, compare, workloads=WORKLOADS, takes_strides=False
    )
]
