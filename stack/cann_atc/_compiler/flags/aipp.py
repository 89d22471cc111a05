"""Static AIPP: image preprocessing, compiled into the model as ordinary nodes."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from ..._dtypes import FLOAT32
from ..._errors import AtcError, nearest
from ..building.builder import Builder
from ..graph import Value
from .aipp_file import FLAG, MOST_SIDE, SIDES, read_blocks
from .options import Options, bad_value

_CHANNELS = {"RGB888_U8": 3, "XRGB8888_U8": 4, "YUV400_U8": 1, "YUV420SP_U8": 3}
_MOST_PADDED_WIDTH = 1080  # On the chips that the next line matches.
_PADS_LESS = re.compile(r"(?i)Ascend(310P\d*|910(Pro|Premium)?[AB]?)")


def read_aipp(options: Options, inputs: list[Value]) -> dict[int, Aipp]:
    """By the index of the input."""
    path, found = options.insert_op_conf, {}
    names = [value.name for value in inputs]
    for settings in read_blocks(path):
        aipp = Aipp(path, settings, options.soc_version)
        name, index = aipp["related_input_name"], aipp["related_input_rank"]
        if name and name not in names:
            raise aipp.refuse(f"the model has no input {name!r}: {nearest(name, names)}")
        index = names.index(name) if name else index
        if index >= len(inputs) or index in found:
            raise aipp.refuse(f"input {index} does not exist, or has two aipp_op blocks")
        found[index] = aipp
    if not found:
        raise bad_value(FLAG, path, "it has no aipp_op { ... } block")
    return found


class Aipp:
    def __init__(self, path: Any, settings: dict[str, Any], chip: str) -> None:
        self._path, self._settings, self._chip = path, settings, chip
        self._format = self["input_format"].upper()
        if self["aipp_mode"].lower() != "static":
            raise self.refuse(f"aipp_mode is {self['aipp_mode']!r}, but only static is supported")
        if self._format not in _CHANNELS:
            raise self.refuse(
                f"input_format is {self._format!r}; choose from {', '.join(_CHANNELS)}"
            )
        if self["csc_switch"] and self._format == "YUV400_U8":
            raise self.refuse("csc_switch needs three channels, and YUV400_U8 has one")
        for key in ("crop", "padding"):
            if self[key] and not (self["src_image_size_w"] and self["src_image_size_h"]):
                raise self.refuse(f"{key} needs src_image_size_w and src_image_size_h")
        if self["src_image_size_w"] == 1:
            raise self.refuse("src_image_size_w is 1, but must be at least 2")
        starts_odd = self["crop"] and (self["load_start_pos_w"] % 2 or self["load_start_pos_h"] % 2)
        if starts_odd and self.is_nv12 and "950" not in chip:
            raise self.refuse(f"on {chip}, a crop of YUV420SP_U8 must start at even positions")

    @property
    def is_nv12(self) -> bool:
        return self._format == "YUV420SP_U8"

    def __getitem__(self, key: str) -> Any:
        return self._settings[key]

    def refuse(self, cause: str) -> AtcError:
        return bad_value(FLAG, self._path, cause)

    def attach(self, b: Builder, target: Value) -> tuple[Value, Value]:
        """The uint8 input, and the value to use in place of `target`."""
        if target.rank != 4 or str in map(type, target.shape[1:]):
            raise self.refuse(
                f"input {target.name!r} must be NCHW, with sizes or gears for C, H, W"
            )
        b.name = f"{target.name}/aipp"
        batch, channels, *size = target.shape
        pads = [self[f"{side}_padding_size"] * self["padding"] for side in SIDES]
        kept = [size[0] - pads[0] - pads[2], size[1] - pads[1] - pads[3]]
        starts = [self[f"load_start_pos_{axis}"] * self["crop"] for axis in "hw"]
        source = [
            self[f"src_image_size_{axis}"] or n + at for axis, n, at in zip("hw", kept, starts)
        ]
        cropped = (
            [self[f"crop_size_{axis}"] or n for axis, n in zip("hw", kept)]
            if self["crop"]
            else source
        )
        ends = [at + n for at, n in zip(starts, cropped)]
        if cropped != kept or min(kept) < 1:
            made = f"{cropped[0] + pads[0] + pads[2]}x{cropped[1] + pads[1] + pads[3]}"
            raise self.refuse(
                f"it makes images of {made}, but {target.name!r} takes {size[0]}x{size[1]}"
            )
        if ends[0] > source[0] or ends[1] > source[1]:
            raise self.refuse(f"the crop leaves the source image of {source[0]}x{source[1]}")
        if max(source) > MOST_SIDE:
            raise self.refuse(
                f"the source image of {source[0]}x{source[1]} has a side over {MOST_SIDE}"
            )
        widest = _MOST_PADDED_WIDTH if _PADS_LESS.fullmatch(self._chip) else MOST_SIDE
        if any(pads) and size[1] > widest:
            raise self.refuse(f"on {self._chip}, the padded width of {size[1]} is over {widest}")
        made_channels = min(3, _CHANNELS[self._format])
        if channels != made_channels and not (
            channels == 1 and (self["csc_switch"] or "YUV" in self._format)
        ):
            raise self.refuse(
                f"it makes {made_channels} channels, but {target.name!r} takes {channels}"
            )

        image, x = self._pixels(b, target.name, batch, *source)
        if cropped != source:
            x = b.op("Slice", x, starts, ends, [1, 2])
        x = b.cast(x, FLOAT32)
        if self["csc_switch"]:
            x = self._convert_colours(b, x)
        if channels < made_channels:  # Grey is the first channel.
            x = b.op("Slice", x, [0], [1], [3])
        shift = self._row("mean_chn", channels) + self._row("min_chn", channels)
        x = b.op(
            "Mul",
            b.op("Sub", x, b.constant(shift)),
            b.constant(self._row("var_reci_chn", channels)),
        )
        if any(pads):
            fill = b.constant(self["padding_value"], FLOAT32)
            x = b.op("Pad", x, [0, *pads[:2], 0, 0, *pads[2:], 0], fill)
        return image, b.op("Transpose", b.cast(x, target.dtype), perm=[0, 3, 1, 2])

    def _row(self, key: str, count: int = 3) -> np.ndarray:
        return np.array([self[f"{key}_{index}"] for index in range(count)], FLOAT32)

    def _pixels(self, b: Builder, name: str, batch: Any, h: int, w: int) -> tuple[Value, Value]:
        """The input, and its pixels as [N, H, W, C] after any swap."""
        swap = self["rbuv_swap_switch"]
        if not self.is_nv12:
            image = Value(name, np.dtype("uint8"), (batch, h, w, _CHANNELS[self._format]))
            first = self._format == "XRGB8888_U8" and self["ax_swap_switch"]  # X comes first.
            if self._format == "YUV400_U8" or (self._format == "RGB888_U8" and not swap):
                return image, image
            order = [first + channel for channel in range(3)]
            return image, b.op("Gather", image, order[::-1] if swap else order, axis=3)
        if h % 2 or w % 2:
            raise self.refuse(f"YUV420SP_U8 needs even sizes, not {h}x{w}")
        image = Value(name, np.dtype("uint8"), (batch, h * 3 // 2, w, 1))
        luma, chroma = b.ops("Split", 2, image, [h, h // 2], axis=1)
        chroma = b.op("Reshape", chroma, [0, h // 2, w // 2, 2])
        if swap:
            chroma = b.op("Gather", chroma, [1, 0], axis=3)
        for axis, size in (2, w), (1, h):
            chroma = b.op("Gather", chroma, np.arange(size) // 2, axis=axis)
        return image, b.op("Concat", luma, chroma, axis=3)

    def _convert_colours(self, b: Builder, x: Value) -> Value:
        # Every sum is a whole number of 256ths that float32 holds, so this equals `>> 8`.
        matrix = np.array([[self[f"matrix_r{r}c{c}"] for r in range(3)] for c in range(3)], FLOAT32)
        from_yuv = self._format.startswith("YUV")
        bias = -self._row("input_bias") @ matrix / 256 if from_yuv else self._row("output_bias")
        x = b.kernel("MatMul", [x, b.constant(matrix / 256), b.constant(bias)], FLOAT32, x.shape)
        return b.op("Clip", b.op("Floor", x), b.constant(0, FLOAT32), b.constant(255, FLOAT32))
