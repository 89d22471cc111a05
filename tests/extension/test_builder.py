"""The members of `OpBuilder` that folders for Huawei's package use."""

import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
import torch_npu

from cann_ops_nn.op_builder import OpBuilder


class Builder(OpBuilder):
    source = ""

    def sources(self):
        return [self.source]

    def schema(self):
        return f"{self.name}(Tensor x) -> Tensor"

    def register_meta(self):
        pass


def test_its_folders():
    builder = Builder("folders")
    assert Path(builder.cann_path, "include/acl/acl.h").is_file()
    assert builder.get_cann_path() == builder.cann_path
    assert builder.torch_npu_path == str(Path(torch_npu.__file__).parent)
    assert builder.get_absolute_paths(["probe", "/usr"]) == [
        str(Path(__file__).parent / "probe"),
        "/usr",
    ]


@pytest.mark.parametrize(
    "python, csrc",
    [
        ("index/pick/torch_extension", "index/pick/torch_extension/csrc"),  # A clone.
        ("wheel/ops/index/pick", "wheel/csrc/index"),
        ("wheel/ops/index/pick", "wheel/csrc/index/pick"),  # A folder with several sources.
    ],
)
def test_a_relative_source_is_found_in_a_clone_and_in_a_wheel(python, csrc, tmp_path, monkeypatch):
    module = SimpleNamespace(__file__=str(tmp_path / python / "pick.py"))
    monkeypatch.setitem(sys.modules, "pick_module", module)
    builder = type("PickBuilder", (Builder,), {"__module__": "pick_module"})("pick")
    own, nested = tmp_path / csrc / "pick.cpp", tmp_path / csrc / "parts/pick.cpp"
    nested.parent.mkdir(parents=True)
    own.touch()
    nested.touch()
    for source in "pick.cpp", "csrc/pick.cpp", "csrc/index/pick.cpp":
        assert builder.get_absolute_paths([source]) == [str(own)]
    for source in "parts/pick.cpp", "csrc/parts/pick.cpp":
        assert builder.get_absolute_paths([source]) == [str(nested)]


def test_more_schemas():
    Builder("schemas").register_schema(["one_more(Tensor x) -> Tensor", "and_more(int n) -> int"])
    assert str(torch.ops.cann_ops_nn.and_more.default._schema).endswith("(int n) -> int")


def test_a_missing_kernel_library_is_named(tmp_path):
    builder = Builder("no_kernel")
    builder.source = tmp_path / "no_kernel.cpp"
    builder.source.write_text('#include "aclnnop/aclnn_no_kernel.h"\n')
    with pytest.raises(RuntimeError, match=r"kernel library is not installed.*aclnn_no_kernel\.h"):
        builder.load()
