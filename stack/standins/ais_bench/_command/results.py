"""Writes each sample's outputs."""

from __future__ import annotations

from pathlib import Path
from typing import BinaryIO

import numpy as np

from cann_atc._files import Spared, replacing

from .inputs import InputError


def split(output: np.ndarray, index: int, parts: int, axis: int) -> list[np.ndarray]:
    """An output's equal parts, one for each file of the batch."""
    if parts == 1:
        return [output]
    if not -output.ndim <= axis < output.ndim or output.shape[axis] % parts:
        raise InputError(
            f"output {index} has shape {list(output.shape)}, which does not split among {parts} "
            f"files along axis {axis}: set --output_batchsize_axis"
        )
    return np.split(output, parts, axis)


def write(array: np.ndarray, path: Path, spared: Spared) -> None:
    """The suffix gives the format."""
    # Looking through the folder for each of many files would take quadratic time.
    with replacing(path, spared, tidy=False) as draft, draft.open("wb") as file:
        if path.suffix == ".bin":
            array.tofile(file)
        elif path.suffix == ".npy":
            np.save(file, _of_a_numpy_type(array))
        else:
            _write_text(_of_a_numpy_type(array), file)


def _of_a_numpy_type(array: np.ndarray) -> np.ndarray:
    """NumPy's own files have no bfloat16."""
    return array if array.dtype.isbuiltin == 1 else array.astype(np.float32)


def _write_text(array: np.ndarray, file: BinaryIO) -> None:
    if array.size:
        rows = array.reshape(-1, array.shape[-1] if array.ndim else 1)
        np.savetxt(file, rows, "%d" if array.dtype.kind in "biu" else "%f", newline=" \n")
