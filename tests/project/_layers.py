"""What may import or include what, and the faults of one file against that."""

import ast
import importlib.util
import posixpath
import re
from pathlib import Path, PurePosixPath

from cann_toolkit._folders import find_folders

TREE = Path(__file__).resolve().parents[2]
STANDINS = {"torch_npu", "acl", "aclruntime", "ais_bench"}
FOLDERS = {
    "standins": "stack/standins",
    "cann_cli": "tools/cann_cli",
    "cann_ops_nn": "cann_ops_nn",
    "soft_npu": "stack/soft_npu",
    "cann_atc": "stack/cann_atc",
    "cann_ascendc": "stack/cann_ascendc",
    "_packaging": "tools/_packaging",
    "cann_toolkit": "stack/cann_toolkit",
}
MAY_IMPORT = {
    "standins": {"cann_ops_nn", "soft_npu", "cann_atc", "cann_toolkit", "torch", *STANDINS},
    "cann_cli": {"cann_ops_nn", "cann_ascendc", "soft_npu", "cann_toolkit", "torch"},
    "operators": {"cann_ops_nn", "torch"},
    "cann_ops_nn": {"soft_npu", "cann_ascendc", "cann_toolkit", "torch"},
    "soft_npu": {"cann_toolkit", "torch"},
    "cann_atc": {"cann_toolkit"},
    "cann_ascendc": {"cann_toolkit"},
    "_packaging": {"cann_ascendc", "cann_toolkit"},
    "cann_toolkit": set(),
}
WATCHED = {*FOLDERS, *STANDINS, "cann_standins", "torch", "tests", "benchmarks"}
EXCEPTIONS = {
    "cann_ops_nn/_platform.py": "torch_npu",  # Only a real one, or one that is imported already.
    "stack/cann_toolkit/_jit/_torch.py": "torch",  # On behalf of a caller that has imported it.
    "stack/cann_atc/_tools/exporting.py": "torch",  # Likewise.
    "tools/_packaging/files/vendor_init.py": "cann_ops_nn",  # Is copied into a vendor's wheel.
}

# Layers, lowest first. Neighbours in one layer may not use each other.
TOOLKIT = [
    *([name] for name in ("include", "common", "simd", "runtime", "descriptors", "opdev")),
    *([name] for name in ("cube", "kernels", "ops")),
    ["opapi", "model", "ascendc", "op_host"],
]
OPERATORS_MAY_INCLUDE = {"opdev", "simd", "cube", "kernels", "common"}
TORCH_HEADERS = {"torch", "torch_npu", "ATen", "c10", "pybind11"}
# The other private modules at the top of cann_atc are shared helpers, and lie below all these.
ATC = [["_onnx", "_om"], ["_compiler"], ["_tools", "_mlir"]]
ATC_COMMANDS = {"__init__", "_command", "_reports", "backend", "import_onnx"}
BUILDER = "cann_atc._compiler.building"
USERS_OF_BUILDER = [f"cann_atc._compiler.{name}" for name in ("lowering", "optimise", "precision")]


def sources():
    """The product's files, by their paths in the tree."""
    folders = [*(TREE / top for top in FOLDERS.values()), *(f.path for f in find_folders(TREE))]
    for path in (path.relative_to(TREE) for folder in folders for path in folder.rglob("*")):
        if path.suffix in (".py", ".h", ".cpp") and "tests" not in path.parts:
            yield path.as_posix()


def part_of(path):
    parts = (part for part, folder in FOLDERS.items() if path.startswith(f"{folder}/"))
    return next(parts, "operators")


def faults(path, text):
    if path.endswith(".py"):
        return [f"{path} imports {n}" for n in _imports(path, text) if not _may_import(path, n)]
    names = re.findall(r'#\s*include\s*["<]([^">]+)', text)
    return [f"{path} includes {name}" for name in names if not _may_include(path, name)]


def _may_import(path, name):
    part, package = part_of(path), name.partition(".")[0]
    if package in WATCHED - {part, EXCEPTIONS.get(path), *MAY_IMPORT[part]}:
        return False
    if part == "operators" and package == "cann_ops_nn":
        return not re.search(r"\._(?!_)", name)
    if part == package == "cann_atc":
        return _may_import_within_atc(_module_of(path), name)
    return True


def _may_import_within_atc(importer, name):
    if _is_within(importer, BUILDER) and any(_is_within(name, m) for m in USERS_OF_BUILDER):
        return False
    ours, theirs = importer.split(".")[1], [*name.split("."), "__init__"][1]
    if ours in ATC_COMMANDS or importer.endswith(".command"):
        return True
    # The importer to MLIR is one of the tools, and shares their helpers.
    if ours == theirs or {ours, theirs} == {"_tools", "_mlir"}:
        return True
    return _atc_rank(theirs) < max(_atc_rank(ours), 0)


def _atc_rank(name):
    if name in ATC_COMMANDS or not name.startswith("_"):
        return len(ATC)
    return _rank(ATC, name)


def _may_include(path, name):
    toolkit = f"{FOLDERS['cann_toolkit']}/"
    if name.startswith("."):
        name = posixpath.normpath(f"{posixpath.dirname(path)}/{name}").removeprefix(toolkit)
    theirs = name.partition("/")[0]
    if part_of(path) == "cann_toolkit":
        ours = path.removeprefix(toolkit).partition("/")[0]
        is_below = _rank(TOOLKIT, theirs) < max(_rank(TOOLKIT, ours), 0)
        return theirs not in TORCH_HEADERS and (theirs == ours or is_below)
    if part_of(path) == "operators":
        if "/torch_extension/" in path:  # A wrapper must also build against a real CANN.
            return _rank(TOOLKIT, theirs) < 0
        is_foreign = _rank(TOOLKIT, theirs) < 0 and theirs not in TORCH_HEADERS
        return is_foreign or theirs in OPERATORS_MAY_INCLUDE
    return True


def _rank(layers, name):
    return next((rank for rank, layer in enumerate(layers) if name in layer), -1)


def _is_within(name, package):
    return f"{name}.".startswith(f"{package}.")


def _module_of(path):
    """Its dotted name, which ends in `__init__` for a package."""
    inside = re.sub(r"^(stack/standins|stack|tools)/", "", path)
    return ".".join(PurePosixPath(inside).with_suffix("").parts)


def _imports(path, text):
    """The absolute dotted name of all that a file imports, by statement or by string."""
    module, nodes = _module_of(path), list(ast.walk(ast.parse(text)))
    package = module.rpartition(".")[0]
    known = {"__name__": module.removesuffix(".__init__"), "__package__": package}
    for node in nodes:
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant):
            known.update({ast.unparse(target): str(node.value.value) for target in node.targets})
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "cann_ops_nn":
            yield ast.unparse(node)
        elif isinstance(node, ast.Call) and _imports_by_string(node):
            arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
            name, anchor, *_ = [*(_text(argument, known) for argument in arguments), package]
            yield importlib.util.resolve_name(name, anchor)


def _imports_by_string(call):
    return ast.unparse(call.func).rpartition(".")[2] in ("import_module", "__import__")


def _text(node, known):
    """The string that an expression gives, with "?" for each part that only a run would tell."""
    if isinstance(node, ast.JoinedStr):
        return "".join(_text(value, known) for value in node.values)
    if isinstance(node, ast.FormattedValue):
        return _text(node.value, known)
    if isinstance(node, ast.BinOp):
        return _text(node.left, known) + _text(node.right, known)
    return str(node.value) if isinstance(node, ast.Constant) else known.get(ast.unparse(node), "?")
