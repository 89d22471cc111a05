"""Finds and reads the input files. A *sample* is one file for each of the model's inputs."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

import numpy as np

Sample = tuple[str, ...]


class InputError(Exception):
    """The files or the flags do not fit the model."""


def find_samples(paths: list[str], input_names: Sequence[str]) -> list[Sample]:
    for path in paths:
        if not os.path.isdir(path) and not os.path.isfile(path):
            raise InputError(f"--input: there is no file or folder {path}")
    count, inputs = len(input_names), f"the model's inputs are {', '.join(input_names)}"
    if not any(map(os.path.isdir, paths)):
        if len(paths) % count:
            raise InputError(f"--input names {len(paths)} files, but {inputs}")
        each = len(paths) // count
        return list(zip(*(paths[start : start + each] for start in range(0, len(paths), each))))
    if len(paths) != count or not all(map(os.path.isdir, paths)):
        raise InputError(f"--input must name one folder for each input, and {inputs}")
    columns = list(map(_files_in, paths))
    for path, column in zip(paths, columns):
        if len(column) != len(columns[0]):
            raise InputError(
                f"--input: {paths[0]} has {len(columns[0])} files, but {path} has {len(column)}"
            )
    return list(zip(*columns))


def _files_in(folder: str) -> list[str]:
    # macOS leaves a hidden "._a.bin" beside each file that it copies.
    names = [name for name in os.listdir(folder) if re.fullmatch(r"(?is)[^.].*\.(bin|npy)", name)]
    if not names:
        raise InputError(f"--input: {folder} has no .bin or .npy file")
    return [os.path.join(folder, name) for name in sorted(names, key=_naturally)]


def _naturally(name: str) -> tuple[list[int | str], str]:
    """Puts a2 before a10."""
    parts = re.split(r"([0-9]+)", name)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def stem_of(sample: Sample) -> str:
    """What its results are named after."""
    return os.path.basename(sample[0]).partition(".")[0]


def require_distinct_stems(samples: list[Sample]) -> None:
    seen: dict[str, Sample] = {}
    for sample in samples:
        first = seen.setdefault(stem_of(sample), sample)
        if first != sample:
            raise InputError(
                f"the results of {sample[0]} would overwrite those of {first[0]}, since a result "
                "is named after its input up to the first dot: rename one"
            )


def has_shape(path: str) -> bool:
    return path.lower().endswith(".npy")


def data_bytes(path: str) -> int:
    return _open_npy(path, mapped=True).nbytes if has_shape(path) else os.path.getsize(path)


def read(path: str) -> np.ndarray:
    if not has_shape(path):
        return np.fromfile(path, np.uint8)
    array = _open_npy(path, mapped=False)
    return np.asarray(array, array.dtype.newbyteorder("="), order="C")


def _open_npy(path: str, mapped: bool) -> np.ndarray:
    try:
        array = np.load(path, mmap_mode="r" if mapped else None)
    except (ValueError, EOFError) as error:
        raise InputError(f"{path} is not an .npy file of numbers: {error}") from error
    if not isinstance(array, np.ndarray):
        raise InputError(f"{path} is an .npz archive, but must hold one array")
    return array


def joined(paths: Sequence[str]) -> np.ndarray:
    """The files' data, one after another. Arrays that stack keep their type and shape."""
    arrays = list(map(read, paths))
    if len(arrays) == 1:
        return arrays[0]
    if len({(array.dtype, array.shape) for array in arrays}) == 1 and arrays[0].ndim:
        return np.concatenate(arrays)
    return np.concatenate([array.reshape(-1).view(np.uint8) for array in arrays])


def made_up(dtype: np.dtype, shape: Sequence[int], kind: str) -> np.ndarray:
    """Random bytes would be NaN, or indices out of range. So these are numbers of the type."""
    if kind == "zero":
        return np.zeros(shape, dtype)
    random = np.random.default_rng(0)
    if dtype.kind in "biu":
        return random.integers(256 if dtype == np.uint8 else 2, size=shape).astype(dtype)
    return np.asarray(random.random(shape, np.float32)).astype(dtype)
