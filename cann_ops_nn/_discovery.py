"""Imports every operator folder: the vendors', best first, and ours."""

from __future__ import annotations

import importlib
import sys
import warnings
from contextlib import suppress
from pathlib import Path

from cann_toolkit._folders import OperatorFolder, place_of

from . import _bridge, _catalogue, _exports, _platform, _registry, _symbols, _vendors
from ._vendors import BUILT_IN, Vendor


def discover() -> None:
    _platform.register_device(_bridge.spec)
    _bridge.load_with_device()
    vendors = _vendors.installed_vendors()
    _registry.vendors.update({v.package: v for v in vendors if v.package != BUILT_IN})
    contested = _contested_folders(vendors)
    ours = {name for names in contested.values() for name in names}
    _choose_winners(vendors, ours)
    for vendor in vendors:
        for module in dict.fromkeys(map(_module_of, vendor.claims.values())):
            _load_vendor_folder(vendor, module)
            _choose_winners(vendors, ours)
    _warn_of_rivals(vendors)
    for folder in _catalogue.folders():
        if folder not in contested or BUILT_IN in map(_registry.winners.get, contested[folder]):
            _load_own_folder(folder)
    sys.meta_path.append(_exports.MissingOperatorFinder())


def _module_of(target: str) -> str:
    return target.partition(":")[0].strip()


def _contested_folders(vendors: list[Vendor]) -> dict[OperatorFolder, list[str]]:
    """Those of our folders that a vendor has a version of, with their operators."""
    claims = [claim for vendor in vendors for claim in vendor.claims.items()]
    names = {word for name, target in claims for word in (name, *_module_of(target).split("."))}
    return {folder: _names(folder) for folder in _catalogue.folders() if folder.name in names}


def _names(folder: OperatorFolder) -> list[str]:
    with suppress(SyntaxError, ValueError, OSError):  # Importing it will report that.
        return folder.operators()
    return [folder.name]


def _choose_winners(vendors: list[Vendor], ours: set[str]) -> None:
    _registry.winners.clear()
    for vendor in vendors:
        for name in ours if vendor.package == BUILT_IN else vendor.claims:
            _registry.winners.setdefault(name, vendor.package)


def _warn_of_rivals(vendors: list[Vendor]) -> None:
    for name, winner in _registry.winners.items():
        rivals = [vendor.package for vendor in vendors if name in vendor.claims]
        if len(rivals) > 1 and winner not in _vendors.preferred():
            warnings.warn(
                f"{' and '.join(rivals)} each override {name}; {winner} wins, "
                f"as the first by name. To choose, set {_vendors.SETTING}={rivals[1]}",
                stacklevel=1,
            )


def _load_vendor_folder(vendor: Vendor, module: str) -> None:
    claims = {name: to for name, to in vendor.claims.items() if _module_of(to) == module}
    won = [name for name in claims if _registry.winners[name] == vendor.package]
    if not won:
        return
    try:
        vendor.check_version()
        _import_folder(module, {name: to.partition(":")[2].strip() for name, to in claims.items()})
        defined = [operator.name for operator in _exports.operators_of(module)]
        _check_defined(module, won)
        for name, symbols in vendor.symbols().items():
            if name in defined:
                _symbols.vendor_of_symbol.update(dict.fromkeys(symbols, vendor))
    except _vendors.VersionError as error:
        # It keeps its claims. So its operators raise, and ours do not answer in their place.
        _report(f"the vendor package {vendor.package}", module, won, error)
    except Exception as error:
        _report(f"the vendor package {vendor.package}", module, won, error)
        for name in claims:
            del vendor.claims[name]


def _check_defined(module: str, names: list[str]) -> None:
    # It is still running if it was imported first, and so began this discovery.
    if getattr(sys.modules[module].__spec__, "_initializing", False):
        return
    place = place_of(module)
    if place and _platform.stands_down(place.namespace):
        return
    for name in names:
        if name not in _registry.operators:
            raise ImportError(f"it does not define the operator {name}")


def _load_own_folder(folder: OperatorFolder) -> None:
    module = _catalogue.module_name(folder)
    try:
        _import_folder(module, {})
    except Exception as error:
        _report(
            f"the operator folder {folder.category}/{folder.name}", module, _names(folder), error
        )


def _import_folder(module: str, targets: dict[str, str]) -> None:
    folders = getattr(importlib.import_module(module), "__path__", [])
    files = sorted(path.stem for folder in folders for path in Path(folder).glob("[!._]*.py"))
    converters = [name for name in files if name.startswith("graph_convert_")]
    if not _exports.operators_of(module):  # Its __init__.py is empty or missing.
        for name in files:
            if name not in converters:
                importlib.import_module(f"{module}.{name}")
    _exports.publish(module, targets)
    for name in converters if _exports.operators_of(module) else []:
        try:
            importlib.import_module(f"{module}.{name}")
        except Exception as error:  # The operator still works outside torchair's graphs.
            if not _lacks_torchair(error):
                warnings.warn(f"{module}.{name} failed to load: {error!r}", stacklevel=1)


def _lacks_torchair(error: Exception) -> bool:
    """Also true of the software NPU's torchair, which has nothing for converters."""
    return isinstance(error, ImportError) and (error.name or "").partition(".")[0] == "torchair"


def _report(who: str, module: str, names: list[str], error: Exception) -> None:
    """Withdraw whatever a failed folder had registered, and say so."""
    for operator in _exports.operators_of(module):
        _exports.retract(operator.name)
        operator.withdraw()
    message = f"{who} failed to load {', '.join(names)}: {type(error).__name__}: {error}"
    _exports.failures.update(dict.fromkeys(names, message))
    warnings.warn(message, stacklevel=1)
