"""Compiled models against the faster of ONNX Runtime and OpenVINO, at each precision."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import _runtimes, _section
from benchmarks._figures import OURS, Row
from benchmarks._measure import has_native_bfloat16, make_malloc_keep_memory, take_turns
from benchmarks._models import MODELS, fetch, sample_inputs
from benchmarks._zoo import HELD_OUT

_SECONDS = 1.5  # For each model and batch.
_ORT, _OPENVINO, _OPENVINO_BFLOAT16 = "ONNX Runtime", "OpenVINO", "OpenVINO, bfloat16"
_FLAGS: dict[str, dict[str, str]] = {
    "float32": {"precision_mode_v2": "origin"},
    "int8": {"precision_mode_v2": "origin"},
    "float16": {},
    "bfloat16": {"precision_mode_v2": "mixed_bfloat16"},
}


def _precisions(name: str, with_default: bool) -> list[str]:
    if "int8" in name:
        return ["int8"]
    return ["float32"] + ["float16"] * with_default + ["bfloat16"] * has_native_bfloat16()


def _rows(name: str, batch: int, folder: Path, options: _section.Options) -> Iterator[Row]:
    feeds = sample_inputs(name, batch)
    precisions = _precisions(name, with_default=batch == 1 and not options.brief)
    contenders = {
        _ORT: _runtimes.onnx_runtime(fetch(name), feeds),
        _OPENVINO: _runtimes.openvino_runtime(fetch(name), feeds),
    }
    if "bfloat16" in precisions:
        contenders[_OPENVINO_BFLOAT16] = _runtimes.openvino_runtime(fetch(name), feeds, "bf16")
    expected = contenders[_ORT]()
    errors = {}
    for precision in precisions:
        path = _runtimes.compile_model(name, folder / precision, batch, **_FLAGS[precision])
        contenders[precision] = _runtimes.ours(path, feeds)
        pairs = zip(contenders[precision](), expected)
        errors[precision] = max(float(abs(a - b).max() / abs(b).max()) for a, b in pairs)

    turns = take_turns(contenders, _SECONDS * options.patience)
    for precision in precisions:
        peers = [_ORT, _OPENVINO] + [_OPENVINO_BFLOAT16] * (precision == "bfloat16")
        yield {
            "table": "models",
            "label": f"{name}, batch {batch}, {precision}",
            "precision": precision,
            "is_held_out": name in HELD_OUT,
            "turns": {OURS: turns[precision], **{peer: turns[peer] for peer in peers}},
            "error": errors[precision],
        }


def measure(options: _section.Options) -> Iterator[Row]:
    make_malloc_keep_memory()
    for name in filter(options.wants, MODELS):
        for batch in (1,) if options.brief else (1, 8):
            with tempfile.TemporaryDirectory() as folder:
                yield from _rows(name, batch, Path(folder), options)


if __name__ == "__main__":
    _section.main(measure, __doc__)
