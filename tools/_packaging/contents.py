"""Lays out what each kind of package holds."""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
import tempfile
from pathlib import Path

from cann_toolkit import _paths
from cann_toolkit._folders import OperatorFolder, symbols_of
from cann_toolkit._version import __version__

from . import FILES, TOOLKIT, TREE, UsageError, files_under, kernels, torch_npu_files
from .ascend_c import AscendC
from .selection import Selection, all_operators
from .sources import cpu_sources, declared_symbols

# Each package of the wheel, with its folder in the tree.
PACKAGES = {
    "cann_ascendc": "stack/cann_ascendc",
    "cann_atc": "stack/cann_atc",
    "cann_cli": "tools/cann_cli",
    "cann_ops_nn": "cann_ops_nn",
    "cann_standins": "stack/standins",
    "cann_toolkit": "stack/cann_toolkit",
    "soft_npu": "stack/soft_npu",
}
ATC_EXTRA = [
    "ml_dtypes",
    "msgpack",
    "numpy",
    "onnx>=1.19",
    "onnx-ir>=0.1.12",
    "onnxruntime",
    "onnxscript>=0.5",
    "tqdm",
]
STANDINS = "cann_standins"


def version(selection: Selection) -> str:
    if not selection.vendor:
        return __version__ + ("+experimental" if selection.experimental else "")
    # pip reads the version before anything is compiled, so this hashes what will be.
    contents = hashlib.sha256(repr(list(selection.folders.values())).encode())
    for root in (*(folder.path for folder in selection.folders), TOOLKIT, FILES):
        for path in _shipped(root):
            contents.update(os.fsencode(path.relative_to(TREE)) + b"\0" + path.read_bytes())
    flags = [os.environ.get(name, "") for name in ("CXX", "CXXFLAGS", "LDFLAGS")]
    contents.update(ascii(flags).encode())
    return f"{__version__}+h{contents.hexdigest()[:12]}"


def entry_points(selection: Selection) -> dict[str, list[str]]:
    if not selection.vendor:
        return {
            "console_scripts": [
                "atc = cann_atc._command:main",
                "bisheng = cann_ascendc._bisheng:main",
                "cann-onnx = cann_atc._tools.command:main",
                "cann-ops-nn = cann_cli._main:main",
                "npu-smi = soft_npu._smi:main",
            ],
            "torch.backends": ["soft_npu = cann_standins._cann_autoload:autoload"],
        }
    return {
        "cann_ops_nn.ops": [
            f"{name} = {folder.module_in(selection.package)}:{name}"
            for folder, operators in selection.folders.items()
            for name in operators
        ]
    }


def lay_out_full_wheel(selection: Selection, root: Path) -> None:
    home = root / "cann_toolkit" / "_home"
    kernels.install(selection.folders, home)
    for package, source in PACKAGES.items():
        for path in _shipped(TREE / source):
            if package != "cann_toolkit" or path.suffix == ".py":
                _copy(path, root / package / path.relative_to(TREE / source))
    torch_npu_files.move_to(root / STANDINS / "torch_npu", home)
    (root / f"{STANDINS}.pth").write_text(f"{STANDINS}\n")
    _collect_operators(selection, root / selection.package)
    left_out = {
        name: folder.experimental
        for folder, operators in all_operators().items()
        if folder not in selection.folders
        for name in operators
    }
    (root / selection.package / "ops" / "left_out.json").write_text(json.dumps(left_out))


def lay_out_vendor_wheel(selection: Selection, root: Path) -> None:
    package = root / selection.package
    ascend_c = _lay_out_op_api(selection, package)
    _copy(FILES / "vendor_init.py", package / "__init__.py")
    _collect_operators(selection, package)
    (package / "built_by.txt").write_text(f"{__version__}\n")
    symbols = dict(
        pair for folder in selection.folders for pair in _symbols(folder, ascend_c).items()
    )
    (package / "symbols.json").write_text(json.dumps(symbols))


def lay_out_kernel_package(selection: Selection, root: Path) -> None:
    for folder in selection.folders:
        if not cpu_sources(folder):
            raise UsageError(f"{folder.category}/{folder.name} has no CPU kernel to package")
    _lay_out_op_api(selection, root)
    for target in ("set_env.bash", "bin/set_env.bash", "install.sh"):
        _copy(FILES / Path(target).name, root / target)
    (root / "name").write_text(f"{selection.vendor}_nn\n")  # For install.sh, after any renaming.
    (root / "install.sh").chmod(0o755)


def source_files() -> list[str]:
    """What an sdist holds."""
    skipped = re.compile(r"\..*|build|build_out|dist|__pycache__|PKG-INFO|.*\.egg-info")
    tops = [path for path in sorted(TREE.iterdir()) if not skipped.fullmatch(path.name)]
    folders = [path for path in tops if path.is_dir() and not (path / "pyvenv.cfg").exists()]
    files = [*filter(Path.is_file, tops), *(path for top in folders for path in files_under(top))]
    return [str(path.relative_to(TREE)) for path in files]


def _lay_out_op_api(selection: Selection, root: Path) -> AscendC:
    with tempfile.TemporaryDirectory() as scratch:
        ascend_c = kernels.install(selection.folders, Path(scratch), vendor=True)
        for library in Path(scratch).glob("lib64/*.so"):
            _copy(library, root / "op_api/lib" / library.name)
        for header in Path(scratch).glob("include/aclnnop/*.h"):
            _copy(header, root / "op_api/include" / header.name)
            _copy(header, root / "op_api/include/aclnnop" / header.name)
        for source in files_under(Path(scratch, _paths.ASCEND_C)):
            _copy(source, root / "op_api" / source.relative_to(scratch))
    return ascend_c


def _collect_operators(selection: Selection, package: Path) -> None:
    for folder in selection.folders:
        sources = files_under(folder.python / "csrc")
        # A folder with more than `<op>.cpp` gets a subfolder, where its names clash with none.
        alone = [path.name for path in sources] == [f"{folder.name}.cpp"]
        csrc = package / "csrc" / folder.category / ("" if alone else folder.name)
        for path in sources:
            _copy(path, csrc / path.relative_to(folder.python / "csrc"))
        target = package / folder.root / folder.category / folder.name
        for path in set(_shipped(folder.python)) - set(sources):
            _copy(path, target / path.relative_to(folder.python))
        if target.is_dir():
            for level in (target, target.parent, package / folder.root):
                (level / "__init__.py").touch()


def _symbols(folder: OperatorFolder, ascend_c: AscendC) -> dict[str, list[str]]:
    """What the folder's kernels define for each of its operators."""
    symbols = declared_symbols(folder) if cpu_sources(folder) else []
    if folder in ascend_c.functions:
        symbols = [ascend_c.functions[folder].symbol]
    operators = folder.operators()
    return {name: symbols_of(name, operators, symbols) for name in operators}


def _shipped(folder: Path) -> list[Path]:
    return [path for path in files_under(folder) if path.relative_to(folder).parts[0] != "tests"]


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
