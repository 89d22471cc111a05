"""Classifies a picture with ResNet-50: PyTorch to ONNX, ONNX to .om, and a run.

    python examples/classify.py [PICTURE]

It needs the extra [atc], transformers and pillow, and downloads microsoft/resnet-50. Without a
picture it draws a pattern.
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps
from transformers import AutoModelForImageClassification

import cann_atc

MEAN, DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


def pixels(picture: Image.Image) -> np.ndarray:
    centre = ImageOps.fit(ImageOps.exif_transpose(picture).convert("RGB"), (256, 256))
    values = np.asarray(centre.crop((16, 16, 240, 240)), np.float32) / 255
    return ((values - MEAN) / DEVIATION).transpose(2, 0, 1)[None]


def main() -> None:
    parser = argparse.ArgumentParser(description="Classifies a picture with ResNet-50.")
    parser.add_argument("picture", nargs="?")
    path = parser.parse_args().picture
    try:
        pattern = (-2, -1.5, 1, 1.5)
        x = pixels(Image.open(path) if path else Image.effect_mandelbrot((256, 256), pattern, 50))
    except OSError as error:
        parser.error(str(error))

    network = AutoModelForImageClassification.from_pretrained("microsoft/resnet-50").eval()
    with tempfile.TemporaryDirectory() as folder:
        exported = Path(folder, "resnet50.onnx")
        torch.onnx.export(network, (torch.from_numpy(x),), str(exported), dynamo=False)
        model = cann_atc.load(cann_atc.compile(exported, Path(folder, "resnet50")))

    probabilities, classes = torch.from_numpy(model(x)[0]).softmax(0).topk(5)
    for probability, index in zip(probabilities.tolist(), classes.tolist()):
        print(f"{probability:6.1%}  {network.config.id2label[index]}")


if __name__ == "__main__":
    main()
