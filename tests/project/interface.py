"""What programs may rely on: the Python names, arguments, flags and C symbols that the docs show.

`python -m tests.project.interface` adds what is new to interface.txt. It never removes anything.
"""

import enum
import functools
import importlib
import inspect
import re
import subprocess
import sys
from pathlib import Path

TREE = Path(__file__).resolve().parents[2]
RECORD = Path(__file__).with_suffix(".txt")
MODULES = """
    acl acl.mdl acl.rt acl.util ais_bench.infer.interface cann_atc cann_atc.backend cann_ops_nn
    cann_ops_nn.op_builder cann_ops_nn.ops torch_npu torch_npu.distributed torch_npu.npu
    torch_npu.npu.amp torch_npu.optim torch_npu.profiler torch_npu.testing.common_utils
    torch_npu.testing.testcase torch_npu.utils
""".split()  # noqa: SIM905
COMMANDS = ["atc", "cann-onnx", "cann-ops-nn", "npu-smi", "build.sh"]
PAGES = ["README.md", "docs/*.md", "cann_ops_nn/docs/*.md", "[!b]*/*/README.md"]
PAGES += ["stack/npu_ops/*/*/README.md"]
# The docs show these modules as a whole, as counterparts of pyACL and torch.cuda.
SHOWN_WHOLE = ("acl.", "torch_npu.npu.")
# Helpers that those modules import, and experimental operators, which carry no promise.
UNPROMISED = re.compile(
    r"[.:](missing_attribute|direct|filling|filling_last|interruptible|byref|FROM_ACL|"
    r"Batch|HW|IODims|IODimsRange|"
    + "|".join(folder.name for folder in TREE.glob("experimental/*/*"))
    + r")\b"
)
OUR_PACKAGES = ("acl", "ais_bench", "cann_", "soft_npu", "torch_npu")


def _is_ours(value):
    return (getattr(value, "__module__", None) or "").startswith(OUR_PACKAGES)


def _arguments(value):
    """Those that can be given by position, in order; then `*` and the others."""
    if not callable(value) or not _is_ours(value) or _has_foreign_constructor(value):
        return []
    try:
        parameters = inspect.signature(value).parameters.values()
    except ValueError:
        return []
    ordered = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
    return _joined(ordered, [p.name for p in parameters if p.kind == p.KEYWORD_ONLY])


def _has_foreign_constructor(value):
    """Its arguments, such as those of Enum, change with the version of Python or torch."""
    if not inspect.isclass(value):
        return False
    maker = next(base for base in value.__mro__ if {"__init__", "__new__"} & set(vars(base)))
    calls_through_ours = _is_ours(type(value))
    return issubclass(value, enum.Enum) or not (_is_ours(maker) or calls_through_ours)


def _joined(ordered, named):
    return [name for name in ordered if name != "self"] + (["*", *sorted(named)] if named else [])


def _python_names(module):
    for name in dir(module):
        value = None if name.startswith("_") else getattr(module, name)
        if name.startswith("_") or name == "annotations" or _is_import(module, value):
            continue
        yield f"{module.__name__}.{name}", value
        if inspect.isclass(value) and _is_ours(value):
            members = {key for base in filter(_is_ours, value.__mro__) for key in vars(base)}
            for member in (member for member in members if not member.startswith("_")):
                yield f"{module.__name__}.{name}.{member}", getattr(value, member)


def _is_import(module, value):
    """A module, or something of the standard library or of torch that this one merely uses."""
    home = (getattr(value, "__module__", None) or "").partition(".")[0]
    standard = home in ("typing", "collections", "pathlib", "ctypes", "contextlib", "dataclasses")
    return inspect.ismodule(value) or standard or (home == "torch" and value.__name__ == "Tensor")


def python():
    found = {}
    for path in MODULES:
        module = importlib.import_module(path)
        for name, value in _python_names(module):
            found[path + name.removeprefix(module.__name__)] = _arguments(value)
    return found


def operators():
    import torch

    import cann_ops_nn  # noqa: F401

    found = {}
    for schema in torch._C._jit_get_all_schemas():
        if re.match(r"(cann_ops_nn|npu)::[^_]", schema.name):
            name = ".".join(filter(None, (schema.name, schema.overload_name)))
            ordered = [argument.name for argument in schema.arguments if not argument.kwarg_only]
            found[name] = _joined(ordered, {a.name for a in schema.arguments} - set(ordered))
    return found


def commands():
    found, pending = {}, [[command] for command in COMMANDS]
    while pending:
        first, *rest = words = pending.pop()
        start = ["bash", TREE / first] if "." in first else [Path(sys.executable).with_name(first)]
        text = subprocess.check_output([*start, *rest, "--help"], text=True)
        listed = re.findall(r"^  (-\S.*?)(?:  |$)", text, re.MULTILINE)
        found["/".join(words)] = [
            "*",
            *sorted(set(re.findall(r"(?<![\w-])--?\w[\w-]*", " ".join(listed)))),
        ]
        if not rest:
            pending += [
                [first, name]
                for name in re.findall(r"^    ([a-z][\w-]+)(?:  |$)", text, re.MULTILINE)
            ]
    return found


def symbols():
    from cann_toolkit import _paths

    found = {}
    for library in sorted((_paths.home() / "lib64").glob("*.so")):
        if library.name == "libacl_mdl.so":  # A linker script, which names libascendcl.
            continue
        table = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
        for name in re.findall(r" T (acl\w+)", table):
            found[f"{library.name}:{name}"] = []
    return found


KINDS = {"python": python, "operator": operators, "command": commands, "symbol": symbols}


def present(kind):
    return {name: words for name, words in KINDS[kind]().items() if not UNPROMISED.search(name)}


@functools.cache
def _words_of_the_docs():
    pages = [page for pattern in PAGES for page in TREE.glob(pattern)]
    code = (re.findall(r"```.*?```|`[^`]+`", page.read_text("utf-8"), re.DOTALL) for page in pages)
    return {word for spans in code for span in spans for word in re.findall(r"\w+", span)}


def is_shown(kind, name):
    """Commands are shown by their --help, and C functions by the headers that the docs list."""
    if kind in ("command", "symbol") or name.startswith(SHOWN_WHOLE):
        return True
    if kind == "operator":
        return name.partition("::")[2].partition(".")[0] in _words_of_the_docs()
    return name.rpartition(".")[2] in _words_of_the_docs()


def lost(record, found):
    return [name for name in record if not still_holds(record[name], found.get(name))]


def unrecorded(kind, record, found):
    return [name for name in found if is_shown(kind, name) and found[name] != record.get(name)]


def recorded(kind):
    lines = (line.split() for line in RECORD.read_text().splitlines())
    return {words[1]: words[2:] for words in lines if words[0] == kind}


def still_holds(before, now):
    """Whether every call that fitted the arguments `before` fits those of `now`."""
    ordered = before[: before.index("*")] if "*" in before else before
    return now is not None and now[: len(ordered)] == ordered and set(before) <= {"*", *now}


def main():
    lines = ["# Each line: a kind, a name, and its arguments or flags. See interface.py."]
    for kind in KINDS:
        entries = recorded(kind)
        entries |= {
            name: now
            for name, now in present(kind).items()
            if is_shown(kind, name) and still_holds(entries.get(name, []), now)
        }
        lines += [" ".join([kind, name, *entries[name]]) for name in sorted(entries)]
    RECORD.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
