"""The setuptools commands. Each build gets new folders, so nothing of one reaches the next."""

from __future__ import annotations

import atexit
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from setuptools import Distribution
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py
from setuptools.command.sdist import sdist

from cann_toolkit import _paths

from . import TREE, UsageError, contents, kernels
from .outputs import remove_older_wheels
from .selection import Selection


class _BinaryDistribution(Distribution):
    selection: Selection

    def has_ext_modules(self) -> bool:
        return True


class _BuildEverything(build_py):
    distribution: _BinaryDistribution

    def run(self) -> None:
        selection = self.distribution.selection
        try:
            if self.editable_mode:
                self._build_in_place(selection)
            elif selection.vendor:
                contents.lay_out_vendor_wheel(selection, Path(self.build_lib))
            else:
                contents.lay_out_full_wheel(selection, Path(self.build_lib))
        except UsageError as error:
            sys.exit(f"error: {error}")

    def _build_in_place(self, selection: Selection) -> None:
        if selection.vendor or selection.experimental:
            raise UsageError("a vendor or experimental package cannot be editable: build a wheel")
        kernels.build_for_this_cpu()
        kernels.install(selection.folders, _paths.home())
        install: Any = self.get_finalized_command("install")
        pth = Path(install.install_lib, f"{contents.STANDINS}.pth")
        pth.write_bytes(os.fsencode(_paths.standins()) + b"\n")


class _AnyPythonWheel(bdist_wheel):
    distribution: _BinaryDistribution

    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]  # Nothing in it links Python.

    def run(self) -> None:
        super().run()
        # `python -m build` has the wheel written to a folder of its own within dist/.
        if self.distribution.selection.vendor and Path(str(self.dist_dir)).parent == TREE / "dist":
            for wheel in Path(str(self.dist_dir)).glob("*.whl"):
                remove_older_wheels(TREE / "dist", wheel.name)


class _WholeTreeSdist(sdist):
    def make_release_tree(self, base_dir: Any, files: Any) -> None:
        super().make_release_tree(base_dir, contents.source_files())


def setup_arguments(selection: Selection) -> dict[str, Any]:
    scratch = tempfile.mkdtemp(prefix="cann_ops_nn-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    _BinaryDistribution.selection = selection
    arguments = {
        "name": selection.package,
        "version": contents.version(selection),
        "entry_points": contents.entry_points(selection),
        "packages": [selection.package] if selection.vendor else list(contents.PACKAGES),
        "distclass": _BinaryDistribution,
        "cmdclass": {
            "build_py": _BuildEverything,
            "bdist_wheel": _AnyPythonWheel,
            "sdist": _WholeTreeSdist,
        },
        "options": {"build": {"build_base": scratch}, "egg_info": {"egg_base": scratch}},
    }
    if selection.vendor:
        # No version: pip would go to an index for it, where an import says to rebuild this wheel.
        needs = {"install_requires": ["cann_ops_nn"]}
        return {**arguments, **needs, "package_dir": {selection.package: "cann_ops_nn"}}
    readme = TREE / "README.md"
    return {
        **arguments,
        "package_dir": contents.PACKAGES,
        "install_requires": ["torch>=2.6", "ninja"],
        "extras_require": {"atc": contents.ATC_EXTRA},
        "long_description": readme.read_text(encoding="utf-8") if readme.exists() else "",
        "long_description_content_type": "text/markdown",
    }
