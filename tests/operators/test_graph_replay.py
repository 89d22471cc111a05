"""Every operator can be captured in a graph."""

import torch

from tests.operators._contract import Call, as_bytes, tensors_of
from tests.operators._running import deterministic, digest, naming, results_of


def overwrite(tensor):
    """With bytes that no sample gives, so that a replay has to write all of it."""
    filler = torch.full_like(as_bytes(tensor.cpu()), 0x5A)
    tensor.copy_(filler.view(tensor.dtype).view(tensor.shape))


def shares_memory(tensor, others):
    return any(
        tensor.untyped_storage().data_ptr() == t.untyped_storage().data_ptr() for t in others
    )


def ready_to_capture(operator, call):
    moved = call.npu()
    args = [t.cpu() if index in operator.on_host else t for index, t in enumerate(moved.args)]
    return Call(*args, **moved.kwargs)


def test_a_replay_gives_the_results_of_a_direct_call(operator):
    for call in operator.seeded_samples():
        with naming(call), deterministic():
            want = results_of(operator, call.npu())
            captured, graph = ready_to_capture(operator, call), torch.npu.NPUGraph()
            written = operator.written(captured)
            with torch.npu.graph(graph):
                results = tensors_of(captured(operator.function))
            assert digest(t.cpu() for t in written) == digest(operator.written(call))
            for result in results:
                if not shares_memory(result, captured.tensors()):
                    overwrite(result)
            graph.replay()
            assert digest(t.cpu() for t in [*results, *written]) == digest(want)
