"""A small copy of the project, and environments to install it in."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from cann_toolkit._folders import find_folders
from cann_toolkit._jit._tools import find_ninja

ROOT = Path(__file__).parents[2]
KEPT_OPERATORS = ("swiglu_group", "swiglu_group_grad")
KERNEL = "stack/cann_toolkit/kernels/swiglu.cpp"
# A page's fenced block: the path above it if it is a file, its language, and its text.
BLOCK = re.compile(r"(?:^`([^`\n]+)`:\n\n)?^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
_OURS = ("cann_", "soft_npu", "__editable__", "__pycache__")


def copy_project(target, operators=KEPT_OPERATORS):
    dropped = {folder.path for folder in find_folders(ROOT) if folder.name not in operators}
    if operators is KEPT_OPERATORS:
        # The general operators and their two users, which take minutes to compile.
        slow = "ops", "model", "opapi/standard"
        dropped |= {ROOT / "stack/cann_toolkit" / name for name in slow}

    def ignore(folder, names):
        junk = shutil.ignore_patterns(".*", "__pycache__", "build", "build_out", "dist")
        return [*junk(folder, names), *(name for name in names if Path(folder, name) in dropped)]

    return shutil.copytree(ROOT, target, ignore=ignore)


class Environment:
    """A virtual environment with every package of this one but ours, and no index."""

    def __init__(self, root):
        self.root = root
        venv.create(root, symlinks=True)
        self.site = root / f"lib/python{sysconfig.get_python_version()}/site-packages"
        sites = [Path(folder) for folder in sys.path if folder.endswith("-packages")]
        for path in (path for folder in sites for path in folder.glob("*")):
            link = self.site / path.name
            if not (path.name.startswith(_OURS) or path.suffix == ".pth" or link.exists()):
                link.symlink_to(path.resolve())
        (root / "bin/ninja").symlink_to(find_ninja())
        (root / "bin/pip").write_text('#!/bin/sh\nexec python -m pip "$@"\n')
        (root / "bin/pip").chmod(0o755)

    def run(self, script, cwd=None, check=True):
        """Run shell commands. Returns their output, both streams together."""
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        variables.update(PATH=f"{self.root}/bin:{os.environ['PATH']}", PIP_NO_INDEX="1")
        variables.update(PIP_DISABLE_PIP_VERSION_CHECK="1", PYTEST_ADDOPTS="")
        variables.update(CANN_INSTRUCTION_SETS="native")  # What is built here runs only here.
        result = subprocess.run(
            ["bash", "-euc", script],
            cwd=cwd or self.root,
            env=variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert (result.returncode == 0) == check, result.stdout
        return result.stdout

    def python(self, code, before="", check=True):
        (self.root / "script.py").write_text(code)
        return self.run(f"{before}\npython script.py", check=check)

    def follow(self, page, tree):
        """Write a page's files into the tree and run its other blocks. Returns their output."""
        outputs = []
        for path, language, text in BLOCK.findall(page.read_text()):
            if path:
                (tree / path).parent.mkdir(parents=True, exist_ok=True)
                (tree / path).write_text(text)
            elif language == "bash":
                outputs.append(self.run(text, tree))
            else:
                assert language == "python"
                outputs.append(self.python(text))
        return "".join(outputs)
