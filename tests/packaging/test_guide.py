"""The operator guide and `cann-ops-nn new`, followed in a copy of the project."""

import re

import pytest

from tests.packaging._scratch import ROOT, Environment, copy_project

GUIDE = ROOT / "cann_ops_nn/docs/torch_extension_guidelines.md"
BLOCK = re.compile(r"(?:^`([^`\n]+)`:\n\n)?^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    root = tmp_path_factory.mktemp("guide") / "a bé"
    tree, environment = copy_project(root / "clone"), Environment(root / "venv")
    outputs = []
    for path, language, text in BLOCK.findall(GUIDE.read_text()):
        if path:
            (tree / path).parent.mkdir(parents=True, exist_ok=True)
            (tree / path).write_text(text)
        elif language == "bash":
            outputs.append(environment.run(text, tree))
        else:
            assert language == "python"
            outputs.append(environment.python(text))
    return tree, environment, "".join(outputs)


def test_the_guide_runs_as_printed(clone):
    _, environment, output = clone
    where = "from importlib.util import find_spec; print(find_spec('torch_npu').origin)"
    assert "/clone/standins/" in environment.python(where)
    assert re.search(r"new_operator +cann_ops_nn_mine +built +\S.*/libcust_opapi.so", output)
    assert "failed to load" not in output


def test_a_folder_of_two_files_takes_its_header_and_symbol_from_a_vendor_path(clone):
    tree, environment, _ = clone
    environment.run("bash build.sh --pkg --ops=new_operator", tree)
    folder = tree / "my_cat/new_operator"
    (folder / "op_api").rename(tree.parent / "op_api")
    (folder / "op_kernel").mkdir()
    (folder / "op_kernel/new_operator.cpp").write_text('#include "kernel_operator.h"\n')
    assert "skipping the Ascend C in my_cat/new_operator" in environment.run("bash build.sh", tree)
    code = "import torch, cann_ops_nn; print(cann_ops_nn.new_operator(*torch.ones(2).npu()).item())"
    source = f"source '{tree}/build_out/vendors/custom_nn/set_env.bash'"
    assert environment.python(code, source).splitlines()[-1] == "2.0"
    assert not (tree / "build/home/include/aclnnop/aclnn_new_operator.h").exists()


def test_new_writes_a_working_folder_and_an_edit_rebuilds_only_its_wrapper(clone):
    tree, environment, _ = clone
    environment.run("cann-ops-nn new fresh/scale_2d && bash build.sh", tree)
    assert re.search(
        r"\b\d+ passed in", environment.run("python -m pytest -q fresh/scale_2d", tree)
    )
    environment.run("cann-ops-nn build swiglu_group")
    (tree / "fresh/scale_2d/torch_extension/csrc/scale_2d.cpp").write_text("#error edited\n")
    output = environment.run("cann-ops-nn build swiglu_group scale_2d", check=False)
    assert re.findall("building (.*);", output) == ["the wrapper of scale_2d"]
    assert "#error edited" in output
