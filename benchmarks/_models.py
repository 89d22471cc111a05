"""The models that atc is measured and tested on, fetched or exported once into a cache folder.

`python -m benchmarks._models [NAME...]` fills the cache, which CANN_MODEL_CACHE names.
"""

from __future__ import annotations

import functools
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import _zoo

TOKENS = 128
_TEXT_INPUTS = ("input_ids", "attention_mask", "token_type_ids")
_INPUT_SHAPES = {
    "resnet50": (3, 224, 224),
    "vit": (3, 224, 224),
    "yolov5": (3, 640, 640),
    **{name: architecture.input_shape for name, architecture in _zoo.ARCHITECTURES.items()},
}


def fetch(name: str) -> Path:
    """The path of the model's ONNX file."""
    cache = Path(os.environ.get("CANN_MODEL_CACHE") or Path.home() / ".cache/cann_ops_nn/models")
    if not (cache / name).is_dir():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            (draft := Path(scratch, name)).mkdir()
            MODELS[name](draft / "model.onnx")
            draft.rename(cache / name)
    return cache / name / "model.onnx"


def sample_inputs(name: str, batch: int) -> dict[str, np.ndarray]:
    random = np.random.default_rng(0)
    if shape := _INPUT_SHAPES.get(name):
        return {"input": random.standard_normal((batch, *shape), dtype=np.float32)}
    ids = random.integers(1000, 20000, (batch, TOKENS))
    mask = np.ones_like(ids)
    mask[-1, -TOKENS // 8 :] = 0
    return dict(zip(_TEXT_INPUTS, (ids, mask, np.zeros_like(ids))))


def _download(file: str) -> Callable[[Path], object]:
    def download(path: Path) -> None:
        from huggingface_hub import hf_hub_download

        shutil.copyfile(hf_hub_download("Xenova/all-MiniLM-L6-v2", file), path)

    return download


def _export(name: str, model: Any, path: Path, **options: Any) -> None:
    import torch

    torch.onnx.export(
        model.eval(),
        (torch.from_numpy(sample_inputs(name, 1)["input"]),),
        str(path),
        input_names=["input"],
        output_names=["output"],
        dynamic_axes={"input": {0: "batch"}, "output": {0: "batch"}},
        dynamo=False,
        **options,
    )


def _classifier(repository: str) -> Any:
    from transformers import AutoModelForImageClassification

    return AutoModelForImageClassification.from_pretrained(repository)


def _resnet50(path: Path) -> None:
    model = _classifier("microsoft/resnet-50")  # Its BatchNorm nodes are left for atc to fuse.
    _export("resnet50", model, path, opset_version=11, do_constant_folding=False)


def _vit(path: Path) -> None:
    _export("vit", _classifier("google/vit-base-patch16-224"), path, opset_version=17)


def _yolov5(path: Path) -> None:
    from benchmarks._yolo import detector

    _export("yolov5", detector(), path, opset_version=13)


def _from_zoo(name: str, path: Path) -> None:
    _export(name, _zoo.build(name), path, opset_version=17)


def _bert(path: Path) -> None:
    import torch
    from transformers import AutoModel

    inputs = {key: torch.from_numpy(value) for key, value in sample_inputs("bert", 2).items()}
    dims = {0: torch.export.Dim("batch"), 1: torch.export.Dim("tokens", max=512)}
    torch.onnx.export(
        AutoModel.from_pretrained("google-bert/bert-base-uncased").eval(),
        (),
        str(path),
        kwargs=inputs,
        dynamic_shapes=dict.fromkeys(inputs, dims),
        output_names=["last_hidden_state", "pooler_output"],
    )


MODELS: dict[str, Callable[[Path], object]] = {
    "minilm": _download("onnx/model.onnx"),
    "minilm-int8": _download("onnx/model_quantized.onnx"),
    "resnet50": _resnet50,
    "yolov5": _yolov5,
    "bert": _bert,
    "vit": _vit,
    **{name: functools.partial(_from_zoo, name) for name in _zoo.ARCHITECTURES},
}

if __name__ == "__main__":
    for model_name in sys.argv[1:] or MODELS:
        print(fetch(model_name))
