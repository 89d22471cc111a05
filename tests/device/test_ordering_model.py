"""Random programs of streams, events and frees get the same verdict as a brute-force model.

The model knows no clocks. It keeps every call in a graph of "comes before", keeps every element
that each call touches, and searches the graph for each pair.
"""

import collections
import random

import pytest
import torch

STREAMS, EVENTS, TENSORS = 3, 2, 3


def elements_of(shape, strides, offset):
    rows, columns = (range(0, length * stride, stride) for length, stride in zip(shape, strides))
    return {offset + row + column for row in rows for column in columns}


class Model:
    def __init__(self):
        self.before = []  # For each node, those that come directly before it.
        self.host = self.node()
        self.tails = [self.node() for _ in range(STREAMS)]
        self.events = {}
        self.tensors = {}
        self.freed = collections.defaultdict(list)  # Accesses, by stream and size.

    def node(self, *earlier):
        self.before.append(earlier)
        return len(self.before) - 1

    def ancestors(self, node):
        found, frontier = set(), {node}
        while frontier:
            found |= frontier
            frontier = {earlier for each in frontier for earlier in self.before[each]} - found
        return found

    def queue(self, stream, *also_after):
        self.tails[stream] = self.node(self.tails[stream], self.host, *also_after)
        return self.tails[stream]

    def allocate(self, tensor, stream, size):
        accesses = self.freed.pop((stream, size), [])
        self.tensors[tensor] = {"key": (stream, size), "accesses": accesses, "recorded": set()}

    def free(self, tensor):
        dying = self.tensors.pop(tensor)
        done = set().union(*(self.ancestors(self.tails[each]) for each in dying["recorded"]))
        self.freed[dying["key"]] += [each for each in dying["accesses"] if each[0] not in done]

    def record_stream(self, tensor, stream):
        self.tensors[tensor]["recorded"].add(stream)

    def would_race(self, tensor, stream, layout, is_write):
        ordered = self.ancestors(self.tails[stream]) | self.ancestors(self.host)
        return any(
            earlier not in ordered and (is_write or wrote) and elements_of(*layout) & touched
            for earlier, touched, wrote in self.tensors[tensor]["accesses"]
        )

    def access(self, tensor, stream, layout, is_write):
        races = self.would_race(tensor, stream, layout, is_write)
        access = self.queue(stream), elements_of(*layout), is_write
        self.tensors[tensor]["accesses"].append(access)
        return races

    def record(self, event, stream):
        self.events[event] = self.queue(stream)

    def wait_event(self, event, stream):
        if event in self.events:
            self.queue(stream, self.events[event])

    def wait_stream(self, stream, other):
        self.queue(stream, self.tails[other])

    def synchronize_event(self, event):
        self.host = self.node(self.host, self.events.get(event, self.host))

    def synchronize_stream(self, stream):
        self.host = self.node(self.host, self.tails[stream])

    def synchronize(self):
        self.host = self.node(self.host, *self.tails)


class Device:
    """The same calls, made for real."""

    def __init__(self):
        self.streams = [
            torch.npu.default_stream(),
            *(torch.npu.Stream() for _ in range(STREAMS - 1)),
        ]
        self.events = [torch.npu.Event() for _ in range(EVENTS)]
        self.tensors = {}

    def allocate(self, tensor, stream, size):
        with torch.npu.stream(self.streams[stream]):
            self.tensors[tensor] = torch.empty(size, dtype=torch.int16, device="npu")

    def free(self, tensor):
        del self.tensors[tensor]

    def record_stream(self, tensor, stream):
        self.tensors[tensor].record_stream(self.streams[stream])

    def access(self, tensor, stream, layout, is_write):
        view = self.tensors[tensor].as_strided(*layout)
        with torch.npu.stream(self.streams[stream]):
            try:
                view.fill_(1) if is_write else view.amax()
            except RuntimeError as error:
                assert "missing wait" in str(error)
                return True
        return False

    def record(self, event, stream):
        self.events[event].record(self.streams[stream])

    def wait_event(self, event, stream):
        self.streams[stream].wait_event(self.events[event])

    def wait_stream(self, stream, other):
        self.streams[stream].wait_stream(self.streams[other])

    def synchronize_event(self, event):
        self.events[event].synchronize()

    def synchronize_stream(self, stream):
        self.streams[stream].synchronize()

    def synchronize(self):
        torch.npu.synchronize()


def random_layout(draw, size):
    if draw.random() < 0.3:
        return (1, size), (1, 1), 0
    shape, strides = (
        (draw.randint(1, 3), draw.randint(1, 4)),
        (draw.randint(1, 9), draw.randint(1, 3)),
    )
    span = sum((length - 1) * stride for length, stride in zip(shape, strides))
    return shape, strides, draw.randrange(size - span)


def random_call(draw, model):
    tensor, event = draw.randrange(TENSORS), draw.randrange(EVENTS)
    stream, other = draw.randrange(STREAMS), draw.randrange(STREAMS)
    if tensor not in model.tensors:
        return "allocate", tensor, draw.choice([0, 0, stream]), draw.choice([32, 32, 40])
    layout = random_layout(draw, model.tensors[tensor]["key"][1])
    weights = {
        ("access", tensor, stream, layout, draw.random() < 0.4): 10,
        ("wait_stream", stream, other): 9,
        ("record", event, stream): 4,
        ("wait_event", event, stream): 5,
        ("free", tensor): 4,
        ("record_stream", tensor, stream): 3,
        ("synchronize_event", event): 1,
        ("synchronize_stream", stream): 1,
        ("synchronize",): 0.2,
    }
    return draw.choices(list(weights), list(weights.values()))[0]


def races(seed):
    """Runs one program on both, up to its first race."""
    draw, model, device, calls = random.Random(seed), Model(), Device(), []
    torch.npu.synchronize()
    for _ in range(100):
        name, *arguments = random_call(draw, model)
        # Most races are left out, or few programs would get far.
        if name == "access" and model.would_race(*arguments) and draw.random() < 0.9:
            continue
        calls.append((name, *arguments))
        expected = getattr(model, name)(*arguments)
        assert getattr(device, name)(*arguments) == expected, (seed, calls)
        if expected:
            return True
    return False


@pytest.mark.parametrize(
    "seeds", [range(600), pytest.param(range(600, 20_000), marks=pytest.mark.full)], ids=len
)
def test_the_verdicts_agree(seeds):
    share = sum(map(races, seeds)) / len(seeds)
    torch.npu.synchronize()
    assert 0.2 < share < 0.85  # Both verdicts are common.
