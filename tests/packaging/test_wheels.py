"""Real wheels, kernel packages and the operator guide, in a small copy of the project.

They share one copy, and so one file, because each copy must compile the toolkit.
"""

import re
import shlex
import shutil
import tarfile
import zipfile

import pytest

from cann_toolkit._folders import find_folders
from cann_toolkit._version import __version__
from tests.packaging._scratch import BLOCK, KERNEL, ROOT, Environment, copy_project

pytestmark = pytest.mark.thorough

FOLDER = """
from cann_ops_nn.op_builder import Folder
@Folder(__name__).operator("{name}(Tensor x) -> Tensor")
def {name}(x):
    return x.new_empty(5)
"""
# Prints the forward's result and gradient over those of the plain formula.
RATIOS = """
import torch, cann_ops_nn
x = torch.tensor([[1.0, 2.0]]).npu().requires_grad_()
plain = torch.nn.functional.silu(x[0, 0]) * x[0, 1]
for owner in cann_ops_nn, cann_ops_nn.ops, torch.ops.cann_ops_nn:
    y = owner.swiglu_group(x).sum()
    grads = [torch.autograd.grad(value, x, retain_graph=True)[0][0, 0] for value in (y, plain)]
    print(f"ratios {y / plain:.2f} {grads[0] / grads[1]:.2f}")
"""


def ratios(environment, first="", before=""):
    output = environment.python(first + RATIOS, before)
    (found,) = set(re.findall("ratios (.*)", output))
    return found


def files_of(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return set(archive.namelist())


def sources_of(tree):
    outputs = {"build", "build_out", "dist", "__pycache__"}
    return {path for path in tree.rglob("*") if not outputs & set(path.relative_to(tree).parts)}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """After a full, a two-operator and an experimental build, and two with a changed kernel."""
    root = tmp_path_factory.mktemp("wheels") / "a bé"
    tree, environment = copy_project(root / "clone"), Environment(root / "venv")
    for place, name in {"experimental": "trial", "stack/npu_ops": "unprefixed"}.items():
        module = tree / place / f"activation/{name}/torch_extension/{name}.py"
        module.parent.mkdir(parents=True)
        module.write_text(FOLDER.format(name=name))
    sources = sources_of(tree)
    output = environment.run("bash build.sh --torch_extension --vendor_name=unused", tree)
    assert "--vendor_name (TORCH_EXTENSION_VENDOR) has no effect" in output
    environment.run(
        "bash build.sh --torch_extension '--ops=swiglu_group, swiglu_group_grad,'", tree
    )
    environment.run("bash build.sh --torch_extension --experimental", tree)
    kernel = (tree / KERNEL).read_text()
    doubled = kernel.replace("(row) : 1.0f", "(row) : 2.0f")
    assert kernel.count("(row) : 1.0f") == 2  # The default weight, forward and backward.
    (tree / KERNEL).write_text(doubled)
    environment.run("bash build.sh --torch_extension --ops=swiglu_group", tree)
    environment.run("bash build.sh --pkg --ops=swiglu_group --vendor_name=v", tree)
    assert sources_of(tree) == sources
    return tree, environment


@pytest.fixture
def installed(built, tmp_path):
    environment = Environment(tmp_path / "venv")
    environment.run("pip install --no-compile dist/cann_ops_nn-*.whl", built[0])
    return environment


def test_each_wheel_holds_only_its_own(built):
    tree, _ = built
    wheels = sorted(path.relative_to(tree / "dist") for path in tree.glob("dist/**/*.whl"))
    copies = tree.glob("build_out/**/*.whl")
    assert wheels == sorted(path.relative_to(tree / "build_out") for path in copies)
    full, vendor, experimental = (files_of(tree / "dist" / wheel) for wheel in wheels)
    assert re.fullmatch(r"experimental/cann_ops_nn-.*\+experimental-py3-none-.*", str(wheels[2]))
    assert "cann_ops_nn/csrc/activation/swiglu_group.cpp" in full
    assert "cann_ops_nn/ops/activation/swiglu_group/graph_convert_swiglu_group.py" in full
    assert not [name for name in full if re.search("trial|cases.py|^torch_npu|_packaging", name)]
    assert all(name.startswith("cann_ops_nn_custom") and "grad" not in name for name in vendor)
    assert "cann_ops_nn/ops/activation/trial/trial.py" in experimental
    assert not [name for name in experimental if "swiglu_group" in name]
    assert "cann_ops_nn/npu_ops/activation/unprefixed/unprefixed.py" in full & experimental
    with zipfile.ZipFile(tree / "dist" / wheels[1]) as archive:
        assert archive.read("cann_ops_nn_custom/built_by.txt").decode() == f"{__version__}\n"


def test_the_quick_start_works_in_the_root_of_the_clone(built, installed):
    blocks = BLOCK.findall((ROOT / "README.md").read_text())
    code = next(text for _, language, text in blocks if language == "python")
    code += "assert torch.ops.npu.unprefixed(x.to('meta')).shape == (5,)\n"
    code += "print(cann_ops_nn.__file__)"
    # With -c, as in an interactive session, the current folder comes first on the path.
    output = installed.run(f"SOFT_NPU_AUTOLOAD=1 python -c {shlex.quote(code)}", built[0])
    assert output.splitlines()[-1] == str(installed.site / "cann_ops_nn/__init__.py")
    first = "from cann_ops_nn.ops import swiglu_group"
    installed.run(f"python -c '{first}'", built[0])


def test_a_vendor_wheel_overrides_until_it_is_uninstalled(built, installed):
    installed.run("pip install dist/cann_ops_nn-*.whl dist/cann_ops_nn_custom-*.whl", built[0])
    first = "import cann_ops_nn_custom.ops.activation.swiglu_group\n"
    assert ratios(installed, first) == "2.00 1.00"
    status = installed.run("cann-ops-nn status")
    assert re.search(r"swiglu_group +cann_ops_nn_custom +built +\S+/libcust_opapi.so", status)
    assert re.search(r"swiglu_group_backward +cann_ops_nn +built +\S+/libopapi_nn.so", status)
    assert ratios(installed, before="export CANN_OPS_NN_VENDORS=cann_ops_nn") == "1.00 1.00"
    installed.run("pip uninstall --yes cann-ops-nn-custom")
    assert ratios(installed, "import torch_npu\n") == "1.00 1.00"


def test_a_kernel_package_overrides_wherever_it_is_installed(built, installed, tmp_path):
    moved = shutil.copytree(built[0] / "build_out/vendors/v_nn", tmp_path / "moved here")
    installed.run(f"bash '{moved}/install.sh' --install-path='{tmp_path}/o p p'")
    shutil.rmtree(moved)
    vendor = tmp_path / "o p p/vendors/v_nn"
    assert ratios(installed, before=f"source '{vendor}/bin/set_env.bash'") == "2.00 1.00"
    show = 'echo "$ASCEND_CUSTOM_OPP_PATH|$LD_LIBRARY_PATH"'
    unset = "unset ASCEND_CUSTOM_OPP_PATH; LD_LIBRARY_PATH="
    output = installed.run(f"{unset}; source '{vendor}/set_env.bash'; {show}")
    assert output == f"{vendor}|{vendor}/op_api/lib\n"
    assert (vendor / "op_api/include/aclnnop/aclnn_swiglu_group.h").is_file()


def test_an_experimental_operator_says_how_to_get_it_and_that_works(built, installed, tmp_path):
    code = "import torch, cann_ops_nn; print(cann_ops_nn.trial(torch.ones(1).to('meta')).shape)"
    for asking in code, "from cann_ops_nn.ops import trial":
        assert "--experimental --ops=trial" in installed.python(asking, check=False)
    settings = (
        "TORCH_EXTENSION_EXPERIMENTAL=TRUE TORCH_EXTENSION_OPS=trial TORCH_EXTENSION_VENDOR=x"
    )
    installed.run(f"{settings} python3 -m build --wheel -n -o {tmp_path}", built[0])
    installed.run(f"pip install {tmp_path}/cann_ops_nn_x-*.whl")
    assert "torch.Size([5])" in installed.python(code)


def test_restoring_an_older_file_recompiles_it_and_replaces_the_wheel(built):
    tree, environment = built

    def build():
        environment.run("TORCH_EXTENSION_OPS=swiglu_group python3 -m build --wheel -n", tree)
        (wheel,) = tree.glob("dist/cann_ops_nn_custom-*.whl")
        with zipfile.ZipFile(wheel) as archive:
            return archive.read("cann_ops_nn_custom/op_api/lib/libcust_opapi.so")

    changed = build()
    kept = (tree / KERNEL).rename(tree.parent / "kept.cpp")
    shutil.copy2(ROOT / KERNEL, tree / KERNEL)
    assert build() != changed
    kept.replace(tree / KERNEL)
    assert build() == changed


def test_a_vendor_wheel_alone_says_what_is_missing(built, tmp_path):
    environment = Environment(tmp_path / "venv")
    environment.run("pip install --no-deps dist/cann_ops_nn_custom-*.whl", built[0])
    needs = "from importlib.metadata import requires; print(requires('cann_ops_nn_custom'))"
    assert "cann_ops_nn" in environment.python(needs).replace("-", "_")
    output = environment.python("import cann_ops_nn_custom", check=False)
    assert "needs the full cann_ops_nn package" in output


def test_a_vendors_version_follows_its_contents(built):
    tree, environment = built
    version = "TORCH_EXTENSION_OPS=swiglu_group python setup.py --version 2>/dev/null"
    before = environment.run(version, tree).strip()
    assert list(tree.glob(f"dist/cann_ops_nn_custom-{before}-*.whl"))
    notes = tree / "activation/swiglu_group/torch_extension/notes.txt"
    notes.touch()
    assert environment.run(version, tree).strip() != before
    notes.unlink()


def test_installing_and_removing_never_touches_a_real_torch_npu(built, tmp_path):
    environment = Environment(tmp_path / "venv")
    real = environment.site / "torch_npu/__init__.py"
    real.parent.mkdir()
    real.write_text("print('real')")
    environment.run("pip install --no-compile dist/cann_ops_nn-*.whl", built[0])
    assert environment.python("import torch_npu") == "real\n"
    environment.run("pip uninstall --yes cann-ops-nn")
    assert environment.python("import torch_npu") == "real\n"


def test_the_sdist_holds_every_source(built, tmp_path):
    tree, environment = built
    environment.run(f"python -m build --sdist -n -o {tmp_path}", tree)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as archive:
        packed = {member.name.partition("/")[2] for member in archive if member.isfile()}
    sources = {str(path.relative_to(tree)) for path in sources_of(tree) if path.is_file()}
    assert packed - {"PKG-INFO", "setup.cfg"} == sources


@pytest.fixture(scope="module")
def guided(built, tmp_path_factory):
    """After the operator guide, which makes an editable install of the same copy."""
    tree, environment = built[0], Environment(tmp_path_factory.mktemp("guide") / "a bé")
    output = environment.follow(ROOT / "cann_ops_nn/docs/torch_extension_guidelines.md", tree)
    for wheel in tree.glob("*/cann_ops_nn_mine-*.whl"):
        wheel.unlink()
    return tree, environment, output


def test_the_guide_runs_as_printed(guided):
    _, environment, output = guided
    where = "from importlib.util import find_spec; print(find_spec('torch_npu').origin)"
    assert "/clone/stack/standins/" in environment.python(where)
    assert re.search(r"new_operator +cann_ops_nn_mine +built +\S.*/libcust_opapi.so", output)
    assert "failed to load" not in output


def test_a_folder_of_two_files_takes_its_header_and_symbol_from_a_vendor_path(guided):
    tree, environment, _ = guided
    environment.run("bash build.sh --pkg --ops=new_operator", tree)
    folder = tree / "my_cat/new_operator"
    (folder / "op_api").rename(tree.parent / "op_api")
    (folder / "op_host").mkdir()
    (folder / "op_kernel").mkdir()
    (folder / "op_kernel/new_operator.cpp").write_text('#include "kernel_operator.h"\n')
    assert "skipping the Ascend C in my_cat/new_operator" in environment.run("bash build.sh", tree)
    code = "import torch, cann_ops_nn; print(cann_ops_nn.new_operator(*torch.ones(2).npu()).item())"
    source = f"source '{tree}/build_out/vendors/custom_nn/set_env.bash'"
    assert environment.python(code, source).splitlines()[-1] == "2.0"
    assert not (tree / "build/home/include/aclnnop/aclnn_new_operator.h").exists()


def test_new_writes_a_working_folder_and_an_edit_rebuilds_only_its_wrapper(guided):
    tree, environment, _ = guided
    environment.run("cann-ops-nn new fresh/scale_2d && bash build.sh", tree)
    assert re.search(
        r"\b\d+ passed in",
        environment.run("python -m pytest -q -p no:cacheprovider fresh/scale_2d", tree),
    )
    environment.run("cann-ops-nn build swiglu_group")
    (tree / "fresh/scale_2d/torch_extension/csrc/scale_2d.cpp").write_text("#error edited\n")
    output = environment.run("cann-ops-nn build swiglu_group scale_2d", check=False)
    assert re.findall("building (.*);", output) == ["the wrapper of scale_2d"]
    assert "#error edited" in output


@pytest.mark.full
def test_pip_installs_the_whole_project_from_git_with_no_torch_in_the_build(tmp_path):
    everything = [folder.name for folder in find_folders(ROOT)]
    tree, environment = copy_project(tmp_path / "clone", everything), Environment(tmp_path / "venv")
    commit = "git -c user.name=test -c user.email=test@example.com commit -qm all"
    environment.run(f"git init -q && git add -A && {commit}", tree)
    environment.run(
        f"unset CANN_INSTRUCTION_SETS PIP_NO_INDEX; pip install --no-deps git+file://{tree}"
    )
    assert ratios(environment) == "1.00 1.00"
    assert "none:" not in environment.run("cann-ops-nn status")


@pytest.mark.full
def test_every_folder_links_as_a_package_of_its_own(tmp_path):
    folders = [folder for folder in find_folders(ROOT) if any(folder.path.glob("op_api/*.cpp"))]
    tree = copy_project(tmp_path / "clone", [folder.name for folder in folders])
    environment = Environment(tmp_path / "venv")
    for folder in folders:
        flag = "--experimental" if folder.experimental else ""
        environment.run(f"bash build.sh --pkg {flag} --ops={folder.name}", tree)
        headers = (tree / "build_out/vendors/custom_nn/op_api/include").glob("*.h")
        assert {h.name for h in headers} == {h.name for h in folder.path.glob("op_api/aclnn_*.h")}


def test_an_ascend_c_folder_ships_with_its_generated_function(guided):
    tree, environment, _ = guided
    environment.run("cann-ops-nn new --ascend-c experimental/mine/scale", tree)
    by_hand = shutil.copytree(tree / "experimental/mine/scale", tree / "experimental/mine/by_hand")
    shutil.rmtree(by_hand / "torch_extension")
    (by_hand / "op_api").mkdir()
    (by_hand / "op_api/aclnn_by_hand.cpp").write_text('#include "opdev/op_executor.h"\n')
    (by_hand / "op_host/CMakeLists.txt").unlink()
    build = "bash build.sh --torch_extension --experimental --ops=scale,by_hand --vendor_name=ac"
    assert "mine/by_hand: its aclnn function is written by hand" in environment.run(build, tree)
    shutil.rmtree(tree / "experimental/mine")
    environment.run("pip install dist/cann_ops_nn_ac-*.whl && rm dist/cann_ops_nn_ac-*.whl", tree)
    code = "import torch, cann_ops_nn; print(cann_ops_nn.scale(torch.ones(2).npu(), 3.0).tolist())"
    assert environment.python(code).splitlines()[-1] == "[3.0, 3.0]"
    environment.run("pip uninstall --yes cann-ops-nn-ac")
