"""A dozen public architectures, as transformers defines them, with seeded weights."""

from __future__ import annotations

from typing import Any, NamedTuple


class Architecture(NamedTuple):
    model_class: str
    input_shape: tuple[int, ...]  # Without the batch.
    settings: dict[str, Any]  # Where the configuration departs from its defaults.
    part: str = ""  # The submodule that is exported.


_IMAGE = (3, 224, 224)
_IMAGENET = {"num_labels": 1000}
_EFFICIENTNET_B0 = {"width_coefficient": 1.0, "depth_coefficient": 1.0, "hidden_dim": 1280}
_DINOV2_SMALL = {"hidden_size": 384, "num_attention_heads": 6}

TUNED = {
    "mobilenet-v2": Architecture("MobileNetV2ForImageClassification", _IMAGE, _IMAGENET),
    "pp-lcnet": Architecture("PPLCNetForImageClassification", _IMAGE, _IMAGENET),
    "efficientnet-b0": Architecture(
        "EfficientNetForImageClassification", _IMAGE, {**_IMAGENET, **_EFFICIENTNET_B0}
    ),
    "pp-ocr-detector": Architecture("PPOCRV5MobileDetForObjectDetection", (3, 320, 320), {}),
    "segformer-b0": Architecture(
        "SegformerForSemanticSegmentation", (3, 256, 256), {"num_labels": 150}
    ),
    "wav2vec2": Architecture("Wav2Vec2ForCTC", (16000,), {}),
    "whisper-tiny": Architecture("WhisperModel", (80, 3000), {}, part="encoder"),
    "dinov2-small": Architecture("Dinov2Model", _IMAGE, _DINOV2_SMALL),
}
# No kernel was tuned on these, so they show whether gains carry over. Keep it that way.
HELD_OUT = {
    "regnet-y": Architecture("RegNetForImageClassification", _IMAGE, _IMAGENET),
    "mobilevit-deeplab": Architecture(
        "MobileViTForSemanticSegmentation", (3, 256, 256), {"num_labels": 21, "output_stride": 16}
    ),
    "hifigan": Architecture("SpeechT5HifiGan", (32, 80), {"initializer_range": 0.03}),
    "swin-tiny": Architecture("SwinForImageClassification", _IMAGE, _IMAGENET),
}
ARCHITECTURES = {**TUNED, **HELD_OUT}


def build(name: str) -> Any:
    import torch
    import transformers

    architecture = ARCHITECTURES[name]
    model_class = getattr(transformers, architecture.model_class)
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.manual_seed(0)
        whole = model_class(model_class.config_class(**architecture.settings))
        model = whole.get_submodule(architecture.part).eval()
        if hasattr(model, "efficientnet"):  # OpenVINO refuses a window that exceeds the image.
            model.efficientnet.pooler = torch.nn.AdaptiveAvgPool2d(1)
        # Without statistics, activations would fade to subnormal numbers, which are slow.
        for layer in model.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.reset_parameters()
                layer.momentum = 1.0
                layer.train()
        model(torch.randn(4, *architecture.input_shape))
    return model.eval()
