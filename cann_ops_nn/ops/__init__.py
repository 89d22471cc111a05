"""The operators' Python functions. Importing this registers every operator."""

from typing import Any as _Any

from .. import _discovery, _exports, _onnx, _sharding


def __getattr__(name: str) -> _Any:
    return _exports.function(name)


_discovery.discover()
_sharding.register_once_dtensor_is_imported()
_onnx.extend_exporters_once_imported()
