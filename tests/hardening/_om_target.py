"""Spoils `.om` files behind a valid checksum; then loads, runs and describes them."""

import contextlib
import copy
import dataclasses
import math
import pickle
import struct
import zlib
from pathlib import Path

import msgpack
import numpy as np

import cann_atc
from cann_atc import _reports
from cann_atc._dtypes import FROM_ACL
from cann_atc._files import Spared
from tests.hardening._om_seeds import nodes_of, operators_of

SMALL = [-3, -2, -1, 0, 0, 1, 1, 2, 3, 4, 5, 7, 8, 13, 16, 17, 33, 64, 65, 100]
LARGE = [
    *(2**power + step for power in (10, 16, 20, 31, 32, 39, 62) for step in (-1, 0)),
    *(2**63 - 1, -(2**63), -(2**31), -(2**40)),
]
FLOATS = [0.0, -1.0, 0.5, 2.5, 1e-30, 1e9, 1e30, -1e30, math.inf, -math.inf, math.nan]
MOST_INPUT_BYTES = 1 << 20


def integer(random):
    return random.choice(SMALL if random.random() < 0.7 else LARGE)


def size(random):
    return abs(random.choice(SMALL if random.random() < 0.9 else LARGE))


def places(item):
    """Every (container, key) within `item`."""
    keys = item if isinstance(item, dict) else range(len(item)) if isinstance(item, list) else ()
    for key in keys:
        yield item, key
        yield from places(item[key])


def sealed(description, weights, plan, spoil=None):
    """A file by docs/om-format.md. `spoil` may change any of it but the checksum."""
    description += bytes(-len(description) % 64)
    weights_at = 64 + len(description)
    plan_at = weights_at + len(weights)
    header = struct.pack("<4sIQQQQ24x", b"SNOM", 1, 64, weights_at, plan_at, plan_at + len(plan))
    data = bytearray(header + description + weights + plan)
    if spoil:
        spoil(data)
    if len(data) >= 44:
        data[40:44] = bytes(4)
        data[40:44] = struct.pack("<I", zlib.crc32(data))
    return bytes(data)


class Mutant:
    """A seed's copy. Most changes keep it consistent, so as to get past the first checks."""

    def __init__(self, seed, random, target):
        _, self.model, weights, self.plan, inputs = pickle.loads(pickle.dumps(seed))
        self.weights, self.inputs = bytearray(weights), [np.array(x) for x in inputs]
        self.random, self.target = random, target
        self.graph = random.choice(self.model["graphs"])
        self.nodes = list(nodes_of(self.graph))
        self.values = [value for graph in self.model["graphs"] for value in graph["values"]]
        self.tensors = [*self.values, *self.model["weights"]]
        self.tensors += [*self.model["inputs"], *self.model["outputs"]]

    def forget_shapes(self):
        """Then a node's results may be of any shape, and each is a block for the sanitiser."""
        for graph, plan in zip(self.model["graphs"], self.plan):
            plan["offsets"] = [-1] * len(plan["offsets"])
            for index, value in enumerate(graph["values"]):
                if index not in graph["inputs"]:
                    value.pop("shape", None)

    def resize_everywhere(self):
        self._resize([size(self.random)])

    def make_empty_but_vast(self):
        """It takes no memory, so no limit stands between it and a loop over its rows."""
        self._resize([0, 2 ** self.random.choice([16, 31, 33])])

    def reshape_a_source(self):
        random, source = self.random, self._source()
        shape = list(source[0]["shape"])
        for _ in range(random.randint(1, 2)):
            at = random.randint(0, len(shape))
            shape[at : at + random.randint(0, 1)] = random.choice(
                [[], [1], [0], [size(random)], [0, 2**33], [2**33, 0], [1] * 7]
            )
        for each in source:
            each["shape"] = shape

    def retype_everywhere(self):
        old, new = self.random.choice(self.values)["dtype"], self.random.choice(list(FROM_ACL))
        for each in self.tensors:
            each["dtype"] = new if each["dtype"] == old else each["dtype"]

    def retype_a_source(self):
        new = self.random.choice(list(FROM_ACL))
        for each in self._source():
            each["dtype"] = new

    def change_data(self):
        random, arrays = self.random, [x.reshape(-1) for x in self.inputs]
        for weight in self.model["weights"]:
            dtype, count = FROM_ACL[weight["dtype"]], math.prod(weight["shape"])
            arrays.append(np.frombuffer(self.weights, dtype, count, weight["offset"]))
        array = random.choice(arrays)
        is_whole = array.dtype.kind in "iub" or random.random() < 0.3
        number = np.array(integer(random) if is_whole else random.choice(FLOATS))
        where = random.randrange(array.size) if random.random() < 0.7 else slice(None)
        (array.view(np.uint8) if array.dtype == bool else array)[where] = number.astype(array.dtype)

    def change_an_attribute(self):
        self._spoil(*self.random.choice(list(places(self.random.choice(self.nodes)["attributes"]))))

    def borrow_an_attribute(self):
        node = self.random.choice(self.nodes)
        name, value = self.random.choice(self.target.attributes[node["op"]])
        node["attributes"][name] = copy.deepcopy(value)
        if self.random.random() < 0.5:
            self._spoil(node["attributes"], name)

    def change_an_operator(self):
        self.random.choice(self.nodes)["op"] = self.random.choice(self.target.operators)

    def rewire(self):
        random = self.random
        ids = random.choice([*self.nodes, self.graph])[random.choice(["inputs"] * 3 + ["outputs"])]
        at = random.randint(0, len(ids))
        new = [random.randrange(-1, len(self.graph["values"]))]
        ids[at : at + random.randint(0, 1)] = new * random.choice([0, 1, 1, 1, 2, 20])

    def overlap_memory(self):
        offsets = self.random.choice(self.plan)["offsets"]
        offsets[self.random.randrange(len(offsets))] = self.random.choice([0, 64, *offsets])

    def change_anything(self):
        self._spoil(*self.random.choice(list(places([self.model, self.plan]))[1:]))

    def change_bytes(self, data):
        random = self.random
        for _ in range(random.randint(1, 3)):
            at = random.randrange(min(len(data), random.choice([64, 1024, len(data)])) or 1)
            if random.random() < 0.8:
                data[at : at + 1] = random.randbytes(1)
            else:
                data[at : at + random.choice([0, 8, len(data)])] = random.choice(
                    [b"", b"\xdd\xff\xff\xff\xff", b"\x91" * 100, struct.pack("q", integer(random))]
                )

    def _resize(self, sizes):
        """Sizes that were equal stay so, either everywhere or along one axis of every tensor."""
        shapes = [each["shape"] for each in self.tensors if each.get("shape")]
        example, by_axis = list(self.random.choice(shapes)), self.random.random() < 0.5
        for axis, new in zip(self.random.sample(range(-len(example), 0), len(sizes)), sizes):
            for shape in shapes:
                for at in range(-len(shape), 0):
                    if shape[at] == example[axis] and (at == axis or not by_axis):
                        shape[at] = new

    def _source(self):
        """The entries that describe one input or weight."""
        values = self.graph["values"]
        sources = [[values[i], port] for i, port in zip(self.graph["inputs"], self.model["inputs"])]
        return self.random.choice(sources + [[weight] for weight in self.model["weights"]])

    def _spoil(self, container, key):
        random, old = self.random, container[key]
        if random.random() < 0.05:
            del container[key]
        elif random.random() < 0.05:
            container[key] = random.choice([None, "", [], {}, 1, 0.5, [[]], {"weight": 0}, [1]])
        elif isinstance(old, list):
            container[key] = random.choice(
                [old[1:], old[::-1], old * 2, old * 13, old + old[:1], [integer(random)] * len(old)]
            )
        elif isinstance(old, str):
            container[key] = random.choice(self.target.words.get(key, [old + "\0", "é" * 200]))
        else:
            container[key] = random.choice(FLOATS) if isinstance(old, float) else integer(random)


CHANGES = {
    Mutant.resize_everywhere: 3,
    Mutant.make_empty_but_vast: 2,
    Mutant.reshape_a_source: 4,
    Mutant.retype_everywhere: 2,
    Mutant.retype_a_source: 1,
    Mutant.change_data: 5,
    Mutant.change_an_attribute: 4,
    Mutant.borrow_an_attribute: 3,
    Mutant.change_an_operator: 2,
    Mutant.rewire: 2,
    Mutant.overlap_memory: 1,
    Mutant.change_anything: 3,
}


@dataclasses.dataclass
class Spoilt:
    story: str
    data: bytes
    mutant: Mutant


class OmTarget:
    def __init__(self, seeds):
        self.seeds, self.attributes, words = {}, {}, {}
        for seed in seeds:
            for op in operators_of(seed):
                self.seeds.setdefault(op, []).append(seed)
            for node in nodes_of(seed.model["graphs"][0]):
                self.attributes.setdefault(node["op"], []).extend(node["attributes"].items())
            for container, key in places(seed.model):
                if isinstance(container[key], str) and key not in ("name", "tensor", "command"):
                    words.setdefault(key, set()).add(container[key])
        self.operators, self._groups = sorted(self.seeds), list(self.seeds.values())
        self.words = {key: sorted(each) for key, each in words.items()}

    def make(self, random):
        seed = random.choice(random.choice(self._groups))
        mutant, done = Mutant(seed, random, self), []
        if random.random() < 0.85:
            mutant.forget_shapes()
        wanted = random.choice([0, 1, 1, 1, 1, 1, 2, 2, 2, 3, 5])
        for change in random.choices(list(CHANGES), CHANGES.values(), k=wanted * 3):
            # There may be nothing of the kind to change, or an earlier change may have ruined it.
            unsuited = (LookupError, TypeError, ValueError, AttributeError, OverflowError)
            with contextlib.suppress(*unsuited), np.errstate(all="ignore"):
                if len(done) < wanted:
                    change(mutant)
                    done.append(change.__name__)
        sections = msgpack.packb(mutant.model), mutant.weights, msgpack.packb(mutant.plan)
        data = sealed(*sections, None if done else mutant.change_bytes)
        return Spoilt(f"{seed.name} after {done or 'change_bytes'}", data, mutant)

    def attempt(self, spoilt):
        Path("m.om").write_bytes(spoilt.data)
        with contextlib.suppress(cann_atc.AtcError):
            # These are slow, and only two changes touch the fields that they rely on.
            if "change_anything" in spoilt.story or "change_bytes" in spoilt.story:
                _reports.describe("m.om")
                if len(spoilt.data) % 8 == 0:
                    _reports.write_json("m.om", "m.json", False, False, Spared())
        stage = "refused at load"
        try:
            with cann_atc.load("m.om") as model:
                stage = "refused while running"
                inputs = [*spoilt.mutant.inputs, *[np.ones(1)] * len(model.inputs)]
                feeds = list(map(_feed, model.inputs, inputs))
                for _ in range(2):  # The second run finds the nodes prepared.
                    model.run(feeds)
        except cann_atc.ModelError as error:
            assert "host is out of memory" not in str(error), error
            return stage
        except _TooLarge:
            return "loaded"
        return "ran"

    def may_run_for_ever(self, spoilt):
        """A Loop takes as many turns as its data say."""
        return b"\xa2op\xa4Loop" in spoilt.data

    def show(self, spoilt):
        mutant = spoilt.mutant
        inputs = [(x.dtype.name, x.shape, x.reshape(-1)[:8].tolist()) for x in mutant.inputs]
        return f"{spoilt.story}\n{mutant.graph}\n{mutant.model.get('weights')}\n{inputs}"


class _TooLarge(Exception):
    pass


def _feed(port, array):
    shape = array.shape if port.shape is None else port.shape
    shape = [n if n >= 0 else (*array.shape, *[2] * 12)[axis] for axis, n in enumerate(shape)]
    if (
        math.prod(shape) * port.dtype.itemsize > MOST_INPUT_BYTES
        or math.prod(filter(None, shape)) > 2**50
    ):
        raise _TooLarge
    with np.errstate(all="ignore"):
        return np.resize(array.astype(port.dtype), math.prod(shape)).reshape(shape)
