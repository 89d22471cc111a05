"""Runs one device's share of the samples, in batches."""

from __future__ import annotations

import argparse
import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tqdm import tqdm

from cann_atc._errors import ModelError
from cann_atc._files import Spared, remove_abandoned_drafts
from cann_atc._log import say

from ..infer.interface import InferSession
from . import inputs, results
from .inputs import InputError, Sample
from .summary import Summary

_FLAG_FOR_SHAPES = {
    "batch": "--dymBatch",
    "image": "--dymHW",
    "dims": "--dymDims or --auto_set_dymdims_mode",
    "none": "--dymShape or --auto_set_dymshape_mode",
}
_MADE_UP: Sample = ("pure_infer_data",)


class Job:
    def __init__(self, flags: argparse.Namespace, device: int) -> None:
        self._flags = flags
        self._session = InferSession(device, flags.model)
        self._model = self._session.session._model
        self._summary = Summary()
        self.input_names = [port.name for port in self._model.inputs]
        if flags.input and not self.input_names:
            raise InputError("--input was given, but the model has no inputs")
        if flags.outputSize:
            with _blaming("--outputSize"):
                self._session.set_custom_outsize(flags.outputSize)
        self._shapes = [] if flags.shapes_from_files else self._choose_shapes()

    def run(self, samples: list[Sample], folder: Path | None, spared: Spared) -> float:
        """Returns the throughput. With no samples, it runs on made-up data."""
        size = self._files_in_a_batch(samples) if samples else 1
        batches = [samples[start : start + size] for start in range(0, len(samples), size)]
        batches = batches or [[_MADE_UP]]
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
            remove_abandoned_drafts(folder)
        self._warm_up(batches[0], size)
        for batch in tqdm(batches, "Inference", unit="batch"):
            with _blaming(batch[0][0]):
                outputs = self._time(self._read(batch, size))
            if folder:
                self._write(batch, size, outputs, folder, spared)
        self._summary.compute = self._session.summary().exec_time_list
        if folder:
            self._summary.write(folder.with_name(f"{folder.name}_summary.json"), spared)
            say(f"[INFO] output path: {folder}")
        self._summary.show(self._flags.display_all_summary)
        return self._summary.throughput()

    def _choose_shapes(self) -> list[tuple[int, ...]]:
        flags, session = self._flags, self._session
        for flag, choose in {
            "dymBatch": session.set_dynamic_batchsize,
            "dymHW": lambda sizes: session.set_dynamic_hw(*sizes),
            "dymDims": session.set_dynamic_dims,
            "dymShape": session.set_dynamic_shape,
        }.items():
            if getattr(flags, flag):
                with _blaming(f"--{flag}"):
                    choose(getattr(flags, flag))
        shapes = session.session._shapes or [port.shape or () for port in self._model.inputs]
        for name, shape in zip(self.input_names, shapes):
            if -1 in shape:
                remedy = _FLAG_FOR_SHAPES[self._model._gear_kind]
                raise InputError(f"input {name!r} has shape {list(shape)}: fix it with {remedy}")
        return list(shapes)

    def _files_in_a_batch(self, samples: list[Sample]) -> int:
        """Checks every file's size first, so that a bad one does not end a long job."""
        if self._flags.shapes_from_files:
            for path in (path for sample in samples for path in sample):
                if not inputs.has_shape(path):
                    raise InputError(f"{path} has no shape: the auto_set modes need .npy files")
            return 1
        ports = self._session.get_inputs()
        count = max(1, ports[0].realsize // max(1, inputs.data_bytes(samples[0][0])))
        for sample in samples:
            for port, path in zip(ports, sample):
                found = inputs.data_bytes(path)
                if found * count != port.realsize:
                    raise InputError(
                        f"{path} has {found} bytes of data, but input {port.name!r} takes "
                        f"{port.realsize}, as {port.datatype.name}"
                        + (f", from {count} files" if count > 1 else "")
                    )
        return count

    def _read(self, batch: list[Sample], size: int) -> list[np.ndarray]:
        if batch[0] is _MADE_UP:
            pairs = zip(self._model.inputs, self._shapes)
            return [
                inputs.made_up(p.dtype, shape, self._flags.pure_data_type) for p, shape in pairs
            ]
        filled = batch + batch[:1] * (size - len(batch))
        return [inputs.joined(column) for column in zip(*filled)]

    def _warm_up(self, batch: list[Sample], size: int) -> None:
        with _blaming(batch[0][0]):
            arrays = self._read(batch, size)
            for _ in range(self._flags.warmup_count):
                self._session.run(arrays)
        self._session.reset_summaryinfo()
        self._session.set_loop_count(self._flags.loop)

    def _time(self, arrays: list[np.ndarray]) -> list[np.ndarray]:
        summary = self._summary
        first_shape = (self._shapes or [array.shape for array in arrays] or [()])[0]
        summary.batch_sizes.append(self._flags.batchsize or (first_shape or (1,))[0])
        with _timed(summary.to_device):
            tensors = list(map(self._session.create_tensor_from_arrays_to_device, arrays))
        outputs = self._session.run(tensors)
        with _timed(summary.to_host):
            return [np.array(output) for output in outputs]

    def _write(
        self,
        batch: list[Sample],
        size: int,
        outputs: list[np.ndarray],
        folder: Path,
        spared: Spared,
    ) -> None:
        axis, suffix = self._flags.output_batchsize_axis, self._flags.outfmt.lower()
        parts = [results.split(output, index, size, axis) for index, output in enumerate(outputs)]
        for sample, arrays in zip(batch, zip(*parts)):
            stem = inputs.stem_of(sample)
            paths = [folder / f"{stem}_{index}.{suffix}" for index in range(len(arrays))]
            for array, path in zip(arrays, paths):
                results.write(array, path, spared)
            self._summary.files.append({"infiles": list(sample), "outfiles": list(map(str, paths))})


@contextlib.contextmanager
def _blaming(culprit: str) -> Iterator[None]:
    try:
        yield
    except (ModelError, TypeError) as error:
        raise InputError(f"{culprit}: {error}") from error


@contextlib.contextmanager
def _timed(times: list[float]) -> Iterator[None]:
    start = time.perf_counter()
    yield
    times.append((time.perf_counter() - start) * 1000)
