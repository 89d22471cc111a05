"""For each standard function: torch's formula, sample inputs, and the inputs that it refuses.

A sample lists the arguments without the outputs. `make(*shape)` gives a tensor of the tested dtype.
"""

from dataclasses import dataclass, field

import torch
import torch.nn.functional as F

FLOATS = (torch.float32, torch.float16, torch.bfloat16)
REALS = (*FLOATS, torch.float64)
NUMBERS = (*REALS, torch.int8, torch.int32, torch.int64)


@dataclass
class Case:
    reference: object
    samples: object
    dtypes: tuple = NUMBERS
    # Each is (a position in the first sample, a bad value, words of the message).
    refusals: list = field(default_factory=list)


def unary(make):
    return [(make(3, 37),), (make(),), (make(0, 2),)]


def binary(make):
    shapes = [((3, 37), (3, 37)), ((2, 3, 4), (3, 1)), ((), ()), ((0, 2), (2,))]
    return [(make(*a), make(*b)) for a, b in shapes]


def plus(samples, *more):
    return lambda make: [(*sample, *more) for sample in samples(make)]


def along(*more):
    return lambda make: (
        [(make(3, 5, 4), dim, *more) for dim in (1, -1, 0)]
        + [(make(0, 3), 1, *more), (make(), 0, *more)]
    )


def over(make):
    return [
        (make(3, 5, 4), [0, -1], False),
        (make(3, 5), [], True),
        (make(), [0], True),
        (make(0, 3), [1], False),
    ]


def index(*values):
    return torch.tensor(values)


def ones(*shape, dtype=torch.float32):
    return torch.ones(shape, dtype=dtype)


def convolution(x, w, bias, stride, padding, dilation, transposed, extra, groups, _):
    if len(padding) > len(stride):
        x, padding = F.pad(x, padding[2:] + padding[:2]), [0] * len(stride)
    return torch.convolution(x, w, bias, stride, padding, dilation, transposed, extra, groups)


def max_pool(x, kernel, strides, _, pads, __, ceil):
    return F.max_pool2d(x, kernel, strides or 1, pads[:2] or 0, 1, bool(ceil))


def scatter(x, dim, positions, source, reduce):
    if reduce == 0:
        return x.scatter(dim, positions, source)
    return x.scatter_reduce(dim, positions, source, ["sum", "prod"][reduce - 1])


def solve(b, a, upper, transpose, unit):
    triangle = a.triu() if upper else a.tril()
    matrix = triangle.mT if transpose else triangle
    return torch.linalg.solve_triangular(
        matrix, b, upper=upper != transpose, unitriangular=unit
    ), triangle


def cross_entropy(x, labels):
    return -(labels * x.log_softmax(1)).sum(1), x.softmax(1) - labels


def top(x, k, dim, largest, _):
    both = x.sort(dim=dim, descending=largest, stable=True)
    return tuple(part.narrow(dim, 0, k) for part in both)


def delta_rule(query, key, value, beta, states, lengths, slots, g, gk, accepted, scale):
    """The result, and the states that it leaves."""
    out, states, first = torch.empty_like(value), states.clone(), 0
    group = value.shape[1] // key.shape[1]
    query, key = (x.double().repeat_interleave(group, 1)[..., None] for x in (query, key))
    for i, length in enumerate(lengths.tolist()):
        state = states[slots[first + (0 if accepted is None else accepted[i] - 1)]].double()
        for t in range(first, first + length):
            state = state if g is None else state * g[t, :, None, None].exp()
            state = state if gk is None else state * gk[t, :, None].exp()
            error = value[t, ..., None] - state @ key[t]
            state = state + beta[t, :, None, None] * error @ key[t].mT
            out[t], states[slots[t]] = scale * (state @ query[t])[..., 0], state
        first += length
    return out, states


def delta_rule_samples(make):
    tokens = make(5, 2, 37) / 8, make(5, 2, 37) / 8, make(5, 4, 3), make(5, 4).sigmoid()
    states, g, gk = make(7, 4, 3, 37), -torch.rand(5, 4), -torch.rand(5, 4, 37)
    sequences = index(2, 3).int(), index(6, 0, 3, 1, 3).int()
    return [
        (*tokens, states, *sequences, g, gk, index(2, 2).int(), 0.5),
        (*tokens, states.float(), *sequences, g, None, None, 1.0),
        (*tokens, states, *sequences, None, None, None, 1.0),
    ]


MISMATCH = (1, ones(5), "do not broadcast")
BAD_DIM = (1, 3, "dim is 3")
BAD_DIMS = [(1, [3], "dim is 3"), (1, [0, -3], "repeated")]
BAD_INDICES = [
    BAD_DIM,
    (2, ones(2), "index has dtype"),
    (2, index(0, -1), "holds -1"),
    (2, index(0, 5), "holds 5"),
]
PRODUCTS = [
    ((5, 7), (7, 3)),
    ((7,), (7,)),
    ((7,), (2, 7, 3)),
    ((2, 5, 7), (7, 3)),
    ((2, 1, 5, 7), (3, 7, 2)),
    ((0, 7), (7, 3)),
    ((2, 0), (0, 3)),
]
SHARED = {
    "Mul": torch.mul,
    "Maximum": torch.maximum,
    "Minimum": torch.minimum,
    "Div": torch.div,
    "EqTensor": torch.eq,
    "GtTensor": torch.gt,
    "LtTensor": torch.lt,
}
WITH_SCALAR = {
    "Muls": torch.mul,
    "Divs": torch.div,
    "EqScalar": torch.eq,
    "GtScalar": torch.gt,
    "LtScalar": torch.lt,
    "ClampMin": torch.clamp_min,
    "ClampMax": torch.clamp_max,
}

CASES = {
    **{
        name: Case(getattr(torch, name.lower()), unary)
        for name in [
            "Abs",
            "Neg",
            "Sign",
            "Exp",
            "Log",
            "Sqrt",
            "Rsqrt",
            "Sin",
            "Cos",
            "Tanh",
            "Erf",
            "Reciprocal",
        ]
    },
    **{
        name: Case(getattr(F, name.lower()), unary, FLOATS)
        for name in ["Relu", "Hardswish", "Sigmoid", "Silu", "Hardsigmoid"]
    },
    **{name: Case(formula, binary, refusals=[MISMATCH]) for name, formula in SHARED.items()},
    **{
        name: Case(formula, lambda m: plus(unary, 2)(m) + plus(unary, 0.5)(m))
        for name, formula in WITH_SCALAR.items()
    },
    "Add": Case(
        lambda x, y, a: x + a * y,
        lambda m: plus(binary, 1)(m) + plus(binary, 2)(m),
        refusals=[MISMATCH],
    ),
    "Sub": Case(lambda x, y, a: x - a * y, plus(binary, 3), refusals=[MISMATCH]),
    "Adds": Case(lambda x, y, a: x + a * y, plus(unary, 2, 3)),
    "Subs": Case(lambda x, y, a: x - a * y, plus(unary, 0.5, 1)),
    "Addcdiv": Case(
        lambda x, a, b, v: x + v * a / b, lambda m: [(m(3, 4), m(4), m(3, 1), 0.5)], REALS
    ),
    "Sum": Case(
        sum, lambda m: [([m(3, 4), m(4), m(3, 4)],), ([m(2)],)], refusals=[(0, [], "empty list")]
    ),
    "PowTensorTensor": Case(torch.pow, binary, REALS),
    "PowTensorScalar": Case(torch.pow, lambda m: [(m(9), 2), (m(9), 3), (m(9), 0.5)]),
    "PowScalarTensor": Case(torch.pow, lambda m: [(1.5, m(9))]),
    "LogicalNot": Case(torch.logical_not, unary),
    "Clamp": Case(torch.clamp, lambda m: [(m(40), -1, 1), (m(40), None, 0.5), (m(9), 0, None)]),
    "SWhere": Case(
        torch.where,
        lambda m: [(torch.rand(3, 1) < 0.5, m(3, 4), m(4))],
        refusals=[(0, ones(1), "condition has dtype")],
    ),
    "Cast": Case(torch.Tensor.to, lambda m: [(m(3, 37), to) for to in (*NUMBERS, torch.bool)]),
    "Gelu": Case(lambda x: F.gelu(x, approximate="tanh"), unary, FLOATS),
    "GeluV2": Case(lambda x, _: F.gelu(x), plus(unary, 0), FLOATS, [(1, 2, "approximate")]),
    "LeakyRelu": Case(F.leaky_relu, plus(unary, 0.1), FLOATS),
    "Elu": Case(
        torch.ops.aten.elu, lambda m: [(m(40), 1.5, 2.0, s) for s in (1, 0.5, -0.5)], FLOATS
    ),
    "Softplus": Case(F.softplus, plus(unary, 2.0, 1.0), FLOATS),
    "Threshold": Case(F.threshold, plus(unary, 1, 7)),
    "ThresholdBackward": Case(torch.ops.aten.threshold_backward, plus(binary, 1), FLOATS),
    "Softmax": Case(torch.softmax, along(), REALS, [BAD_DIM]),
    "LogSoftmax": Case(torch.log_softmax, along(), REALS, [BAD_DIM]),
    "LayerNorm": Case(
        torch.native_layer_norm,
        lambda m: [
            (m(2, 3, 8), [3, 8], m(3, 8), m(3, 8), 1e-5),
            (m(4, 9), [9], None, None, 0.1),
            (m(0, 9), [9], m(9), None, 0.1),
        ],
        FLOATS,
        [(1, [8, 3], "normalizedShape"), (2, ones(8), "weight")],
    ),
    "GroupNorm": Case(
        torch.native_group_norm,
        lambda m: [
            (m(2, 6, 5), *affine, 2, 6, 5, 3, 1e-5) for affine in [(m(6), m(6)), (None, None)]
        ],
        FLOATS,
        [(6, 4, "group is 4"), (5, 4, "HxW"), (1, ones(3), "gamma")],
    ),
    "SoftmaxCrossEntropyWithLogits": Case(
        cross_entropy, lambda m: [(m(3, 9), m(3, 9))], FLOATS, [(1, ones(9), "labels")]
    ),
    "Matmul": Case(
        lambda a, b, _: a @ b,
        lambda m: [(m(*a), m(*b), 0) for a, b in PRODUCTS],
        FLOATS,
        [(1, ones(6, 3), "inner sizes"), (2, 5, "cubeMathType"), (1, ones(), "rank")],
    ),
    "Mm": Case(
        lambda a, b, _: a @ b, lambda m: [(m(5, 7), m(7, 3), 0)], FLOATS, [(1, ones(7), "rank")]
    ),
    "BatchMatMul": Case(
        lambda a, b, _: a @ b,
        lambda m: [(m(2, 5, 7), m(1, 7, 3), 4)],
        FLOATS,
        [(1, ones(3, 7, 3), "broadcast")],
    ),
    "Mv": Case(
        lambda a, b, _: a @ b, lambda m: [(m(5, 7), m(7), 0)], FLOATS, [(1, ones(7, 1), "rank")]
    ),
    "Addmm": Case(
        lambda c, a, b, beta, alpha, _: torch.addmm(c, a, b, beta=beta, alpha=alpha),
        lambda m: [(m(3), m(5, 7), m(7, 3), beta, 2, 0) for beta in (0.5, 0)],
        FLOATS,
        [(0, ones(4), "must broadcast")],
    ),
    "Ger": Case(torch.outer, lambda m: [(m(3), m(5))], refusals=[(1, ones(), "rank")]),
    "TriangularSolve": Case(
        solve,
        lambda m: [
            (m(2, 4, 3), m(2, 4, 4) + 20 * torch.eye(4), *flags)
            for flags in [(True, False, False), (False, False, True), (True, True, False)]
        ],
        (torch.float32, torch.float64),
        [(1, ones(3, 3), "must end with")],
    ),
    "Convolution": Case(
        convolution,
        lambda m: [
            (m(2, 4, 7, 6), m(6, 2, 3, 2), m(6), [2, 1], [1, 0], [1, 2], False, [0, 0], 2, 0),
            (m(1, 2, 5, 5), m(3, 2, 2, 2), None, [1, 1], [1, 0, 2, 3], [1, 1], False, [0, 0], 1, 0),
            (m(1, 4, 5), m(4, 3, 3), m(6), [2], [1], [2], True, [1], 2, 0),
            (m(1, 2, 3, 4), m(2, 3, 2, 3), None, [2, 3], [1, 3], [1, 1], True, [1, 0], 1, 0),
            (
                m(1, 2, 3, 4, 3),
                m(2, 1, 2, 2, 2),
                None,
                [1] * 3,
                [1] * 3,
                [1] * 3,
                False,
                [0] * 3,
                2,
                0,
            ),
        ],
        FLOATS,
        [
            (3, [0, 1], "stride"),
            (8, 4, "groups"),
            (8, 1, "channels"),
            (2, ones(1), "bias"),
            (5, [9, 9], "does not fit"),
        ],
    ),
    "AvgPool2d": Case(
        lambda x, k, s, p, ceil, pad, divisor, _: F.avg_pool2d(
            x, k, s, p, ceil, pad, divisor or None
        ),
        lambda m: [
            (m(2, 3, 8, 7), [3, 2], s, [1], ceil, pad, divisor, 0)
            for s in ([2], [])
            for ceil, pad in [(False, True), (True, False), (True, True)]
            for divisor in (0, 5)
        ],
        FLOATS,
        [(3, [2], "half of the kernel"), (1, [], "kernelSize")],
    ),
    "MaxPool": Case(
        max_pool,
        lambda m: [
            (m(2, 3, 8, 7), [3, 2], [2], 0, [1, 0, 1, 0], [1], 1),
            (m(3, 5, 5).log(), [2], [], 0, [], [], 0),
        ],
        FLOATS,
        [(3, 1, "autoPad"), (5, [2], "dilations")],
    ),
    "Im2col": Case(
        F.unfold,
        lambda m: [
            (m(2, 3, 7, 6), [3, 2], [1, 2], [1, 2], [2, 1]),
            (m(3, 4, 4), [2, 2], [1, 1], [0, 0], [1, 1]),
        ],
        FLOATS,
        [(1, [20, 2], "does not fit")],
    ),
    "UpsampleNearest2d": Case(
        F.interpolate, lambda m: [(m(2, 3, 4, 5), [7, 3])], FLOATS, [(1, [0, 1], "outputSize")]
    ),
    "ReduceSum": Case(
        lambda x, d, keep, to: x.sum(d, keep, dtype=to),
        lambda m: [*plus(over, torch.float32)(m), (m(0, 3), [0], False, torch.int64)],
        refusals=BAD_DIMS,
    ),
    "Mean": Case(
        lambda x, d, keep, to: x.mean(d, keep, dtype=to),
        plus(over, torch.float32),
        refusals=BAD_DIMS,
    ),
    "Amax": Case(torch.amax, over, refusals=[*BAD_DIMS, (0, ones(0, 5, 4), "empty")]),
    "Norm": Case(
        lambda x, p, d, keep: torch.linalg.vector_norm(x, p, d or None, keep),
        lambda m: [
            (x, p, d, keep) for p in (2, 0, 1, 3.0, torch.inf, -torch.inf) for x, d, keep in over(m)
        ],
        REALS,
    ),
    "ArgMax": Case(torch.argmax, along(False), refusals=[BAD_DIM, (0, ones(3, 0), "empty")]),
    "ArgMin": Case(torch.argmin, along(True), refusals=[BAD_DIM]),
    "Cumsum": Case(
        lambda x, dim, to: x.cumsum(dim, dtype=to), along(torch.float32), refusals=[BAD_DIM]
    ),
    "Topk": Case(
        top,
        lambda m: [(m(3, 40), k, 1, k > 3, True) for k in (3, 0, 40)],
        refusals=[(1, 41, "k is 41")],
    ),
    "Sort": Case(
        lambda x, _, dim, down: x.sort(stable=True, dim=dim, descending=down),
        lambda m: [(x, True, dim, down) for down in (False, True) for x, dim in along()(m)],
    ),
    "Argsort": Case(
        lambda x, dim, down: x.argsort(stable=True, dim=dim, descending=down),
        along(True),
        refusals=[BAD_DIM],
    ),
    "InplaceCopy": Case(
        lambda x, y: x.clone().copy_(y),
        lambda m: [*binary(m), (m(4), ones(4))],
        refusals=[(1, ones(5), "must broadcast")],
    ),
    "InplaceZero": Case(torch.zeros_like, unary),
    "InplaceOne": Case(torch.ones_like, unary),
    "InplaceFillScalar": Case(torch.full_like, plus(unary, 7)),
    "InplaceMaskedFillScalar": Case(
        torch.masked_fill,
        lambda m: [(m(3, 9), torch.rand(9) < 0.5, 7)],
        refusals=[(1, ones(9), "mask has dtype")],
    ),
    "Arange": Case(
        torch.arange,
        lambda _: [(1, 10, 2), (1.0, -1.0, -0.3), (2, 2, 1)],
        FLOATS[:1],
        [(2, 0, "step"), (2, -1, "step")],
    ),
    "Permute": Case(
        torch.permute,
        lambda m: [(m(2, 3, 4), [-1, 0, 1]), (m(), [])],
        refusals=[(1, [0, 0, 1], "repeated"), (1, [0], "dims has")],
    ),
    "Expand": Case(
        torch.Tensor.expand,
        lambda m: [(m(3, 1), [2, -1, 4])],
        refusals=[(1, [4, 4], "must broadcast")],
    ),
    "Slice": Case(
        torch.ops.aten.slice,
        lambda m: [(m(3, 9), 1, *cut) for cut in [(1, -1, 3), (-99, 2**63 - 1, 1), (5, 2, 1)]],
        refusals=[BAD_DIM, (4, 0, "step")],
    ),
    "Cat": Case(
        torch.cat,
        lambda m: [([m(2, 3), m(2, 0), m(0), m(2, 5)], -1), ([m(2), ones(3)], 0)],
        refusals=[BAD_DIM, (1, 0, "must be")],
    ),
    "Stack": Case(
        torch.stack, lambda m: [([m(2, 3), m(2, 3)], dim) for dim in (-1, 0)], refusals=[BAD_DIM]
    ),
    "Repeat": Case(
        torch.Tensor.repeat,
        lambda m: [(m(2, 3), [2, 1, 3]), (m(2), [0])],
        refusals=[(1, [2], "repeats"), (1, [1, -1], "repeats")],
    ),
    "RepeatInterleaveIntWithDim": Case(
        lambda x, n, dim, _: x.repeat_interleave(n, dim),
        lambda m: [(m(2, 3), 4, 0, 8), (m(2, 3), 2, -1, 6)],
        refusals=[(3, 7, "outputSize")],
    ),
    "Roll": Case(
        torch.roll,
        lambda m: [(m(4, 5), [1, -7], [0, 1]), (m(4, 5), [3], []), (m(0, 2), [1], [0])],
        refusals=[(1, [1], "shifts")],
    ),
    "Tril": Case(torch.tril, lambda m: [(m(2, 4, 5), -1)], refusals=[(0, ones(3), "rank")]),
    "Triu": Case(torch.triu, lambda m: [(m(2, 4, 5), 1), (m(0, 2), 0)]),
    "ConstantPadNd": Case(
        torch.constant_pad_nd,
        lambda m: [(m(2, 4, 5), [1, -2, 0, 3], 7), (m(0, 2), [0, 0, 1, 1], 0)],
        refusals=[(1, [1], "pad has"), (1, [-4, -4], "do not fit")],
    ),
    "ReflectionPad1d": Case(
        lambda x, pad: F.pad(x, pad, "reflect"),
        lambda m: [(m(2, 3, 5), [2, 4])],
        refusals=[(1, [5, 0], "holds 5")],
    ),
    "IndexSelect": Case(
        torch.index_select,
        lambda m: [(m(3, 5), 1, index(4, 0).int()), (m(3, 5), 0, torch.tensor(2))],
        refusals=BAD_INDICES,
    ),
    "Gather": Case(
        torch.gather,
        lambda m: [(m(3, 5), 1, index([4, 0], [1, 1]))],
        refusals=[BAD_DIM, (2, index(0), "rank")],
    ),
    "GatherV2": Case(
        lambda x, _, positions: x[:, positions],
        lambda m: [(m(3, 5, 2), 1, index([4, 0], [1, 1]))],
        refusals=[BAD_DIM],
    ),
    "Embedding": Case(
        lambda x, positions: x[positions],
        lambda m: [(m(5, 3), index([4, 0], [1, 1]))],
        refusals=[(1, index([0, 5], [0, 0]), "holds 5")],
    ),
    "Scatter": Case(
        scatter,
        lambda m: [(m(3, 5), 1, index([4, 0], [1, 2]), m(2, 2), mode) for mode in range(3)],
        refusals=[(4, 3, "reduce"), (3, ones(1, 1), "src")],
    ),
    "InplaceIndexCopy": Case(
        torch.index_copy,
        lambda m: [(m(3, 5), 1, index(4, 0), m(3, 2))],
        refusals=[*BAD_INDICES, (3, ones(3, 3), "source")],
    ),
    "IndexFillTensor": Case(
        lambda x, dim, positions, value: x.index_fill(dim, index(*positions), value),
        lambda m: [(m(3, 5), 1, [4, 0], 7)],
        refusals=[BAD_DIM, (2, [5], "holds 5")],
    ),
    "RecurrentGatedDeltaRule": Case(
        lambda *arguments: delta_rule(*arguments)[0],
        delta_rule_samples,
        (torch.bfloat16,),
        [
            (0, ones(5, 2, 37), "query has dtype"),
            (2, ones(5, 3, 3).bfloat16(), "multiple of its heads"),
            (5, index(2, 2).int(), "adds up to 4"),
            (5, index(2, 4).int(), "more than the 5"),
            (5, index(0, 5).int(), "from 1 to 8"),
            (6, index(7, 0, 1, 2, 3).int(), "7 slots"),
            (6, index(0, 1, 1, 2, 3).int(), "two sequences"),
            (9, index(3, 1).int(), "numAcceptedTokens"),
        ],
    ),
}
