"""`InferSession`, which runs an `.om` on arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import aclruntime
import numpy as np

# The modes for each kind of gear. A model without gears may have ranges.
_MODES = {
    "none": ("static", "dymshape"),
    "batch": ("dymbatch", "static"),
    "image": ("dymhw", "static"),
    "dims": ("dymdims", "static"),
}


class InferSession:
    def __init__(
        self,
        device_id: int,
        model_path: str,
        acl_json_path: str | None = None,
        debug: bool = False,
        loop: int = 1,
    ) -> None:
        """`acl_json_path` and `debug` have no effect."""
        self.device_id, self.model_path = device_id, model_path
        self.options = aclruntime.session_options()
        self.set_loop_count(loop)
        self.session = aclruntime.InferenceSession(model_path, device_id, self.options)
        self.outputs_names = [output.name for output in self.session.get_outputs()]

    def get_inputs(self) -> list[Any]:
        return self.session.get_inputs()

    def get_outputs(self) -> list[Any]:
        return self.session.get_outputs()

    def set_staticbatch(self) -> None:
        self.session.set_staticbatch()

    def set_dynamic_batchsize(self, batch_size: int) -> None:
        self.session.set_dynamic_batchsize(batch_size)

    def set_dynamic_hw(self, height: int, width: int) -> None:
        self.session.set_dynamic_hw(height, width)

    def set_dynamic_dims(self, text: str) -> None:
        self.session.set_dynamic_dims(text)

    def set_dynamic_shape(self, text: str) -> None:
        self.session.set_dynamic_shape(text)

    def set_custom_outsize(self, sizes: Sequence[int]) -> None:
        self.session.set_custom_outsize(sizes)

    def free_resource(self) -> None:
        self.session.free_resource()

    def summary(self) -> Any:
        return self.session.sumary()

    def reset_summaryinfo(self) -> None:
        self.session.reset_sumaryinfo()

    sumary, reset_sumaryinfo = summary, reset_summaryinfo  # Releases spell these in both ways.

    def set_loop_count(self, loop: int) -> None:
        if loop < 1:
            raise ValueError(f"loop is {loop}, but must be at least 1")
        self.loop = self.options.loop = loop

    def create_tensor_from_arrays_to_device(self, array: Any) -> aclruntime.Tensor:
        tensor = aclruntime.Tensor(array)
        tensor.to_device(self.device_id)
        return tensor

    def run(self, feeds: Sequence[Any], out_array: bool = False) -> list[Any]:
        """Runs at the shape that a set_ method gave."""
        arrays = [feed.detach() if hasattr(feed, "detach") else feed for feed in feeds]
        outputs = self.session.run(self.outputs_names, arrays)
        return [np.asarray(output) for output in outputs] if out_array else outputs

    def infer(
        self,
        feeds: Sequence[Any],
        mode: str = "static",
        custom_sizes: int | Sequence[int] = 100000,
        out_array: bool = True,
    ) -> list[Any]:
        """In the dynamic modes, the feeds' shapes choose the gear. `custom_sizes` has no effect."""
        modes = _MODES[self.session._model._gear_kind]
        if mode not in modes:
            raise ValueError(f"mode is {mode!r}, but this model takes one of {modes}")
        if mode != "static":
            self.set_staticbatch()
        return self.run(feeds, out_array)

    @staticmethod
    def finalize() -> None:
        """A session holds nothing beyond its model, so this has no effect."""
