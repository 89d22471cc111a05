"""DVPP, a card's unit for decoding and resizing images and video. There is none here."""

from typing import Any


def __getattr__(name: str) -> Any:
    raise AttributeError(
        f"acl.media has no {name!r}: the software NPU has no DVPP. "
        "Decode and resize on the host, with Pillow or OpenCV for example"
    )
