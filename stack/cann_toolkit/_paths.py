"""Where the toolkit's headers and libraries are."""

from __future__ import annotations

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
SIGNATURES = "signatures.json"
# The folder with the sources of a kernel library's Ascend C operators, beside the library's folder.
ASCEND_C = "ascend_c"
REFUSED = "refused.json"  # In that folder: why the library lacks each of some symbols.


def source_tree() -> Path | None:
    """The clone that an editable install runs from, or None for a wheel."""
    return None if (_PACKAGE / "_home").is_dir() else _PACKAGE.parents[1]


def home() -> Path:
    """The folder with `include/` and `lib64/`: our `ASCEND_HOME_PATH`."""
    tree = source_tree()
    return _PACKAGE / "_home" if tree is None else tree / "build" / "home"


def library(name: str) -> Path:
    """The path of one of the toolkit's libraries, such as "ascendcl"."""
    return _built(home() / "lib64" / f"lib{name}.so")


def signatures() -> Path:
    """The table of the C functions' types, which the build makes from the headers."""
    return _built(home() / SIGNATURES)


def _built(path: Path) -> Path:
    if not path.is_file():
        remedy = "run `bash build.sh` in the clone" if source_tree() else "reinstall cann_ops_nn"
        raise FileNotFoundError(f"the toolkit's file {path} is missing: {remedy}")
    return path


def beside_toolkit(package: str) -> Path:
    """A package of our wheel or, in a clone, of `stack/`."""
    return _PACKAGE.parent / package


def device_headers() -> Path:
    """What a wrapper includes in place of torch_npu's headers."""
    return beside_toolkit("soft_npu") / "include"


def torch_npu_package() -> Path:
    """Our `torch_npu`. As in the real one, `include/` and `lib/` are for C++ extensions."""
    return standins() / "torch_npu"


def torch_npu_library() -> Path:
    return _built(torch_npu_package() / "lib/libtorch_npu.so")


def standins() -> Path:
    """The folder of our `torch_npu`, which a `.pth` file puts on the path."""
    return beside_toolkit("standins" if source_tree() else "cann_standins")
