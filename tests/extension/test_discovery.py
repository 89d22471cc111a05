"""Vendors, torchair and a real torch_npu, as small pure-Python packages on the path."""

import os
import subprocess
import sys
import textwrap

import pytest

from cann_toolkit._version import __version__

FOLDER = """
import torch, torch_npu
from torch.library import impl
from cann_ops_nn.op_builder import OpBuilder, get_as_library

class Builder(OpBuilder):
    def sources(self):
        return []
    def schema(self):
        return "{name}(Tensor x, *, int shift=0) -> Tensor"
    def register_meta(self):
        impl(get_as_library(), self.name, "Meta")(lambda x, shift=0: x.new_empty({value}))

Builder("{name}")._ensure_initialized()

@impl(get_as_library(), "{name}", "PrivateUse1")
def {name}(tensor, shift=0):
    return torch.full_like(tensor, {value} + shift)

torch.library.register_autograd(
    "cann_ops_nn::{name}", lambda ctx, grad: grad * {value}, lib=get_as_library()
)
{after}
"""


PLAIN_FOLDER = """
from cann_ops_nn.op_builder import Folder

@Folder(__name__).operator("{name}(Tensor x) -> Tensor")
def {name}(x):
    return x.new_empty({value})
"""


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text))


@pytest.fixture
def site(tmp_path):
    return tmp_path


def add_vendor(site, vendor, name, value, after="", root="ops", text=FOLDER):
    package = f"cann_ops_nn_{vendor}"
    write(site / package / "__init__.py")
    write(
        site / package / f"{root}/activation/{name}/__init__.py",
        text.format(name=name, value=value, after=after),
    )
    write(site / f"{package}-1.dist-info/METADATA", f"Name: {package}\nVersion: 1\n")
    write(
        site / f"{package}-1.dist-info/entry_points.txt",
        f"[cann_ops_nn.ops]\n{name} = {package}.{root}.activation.{name}\n",
    )


def run(site, code, **variables):
    result = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env={**os.environ, "PYTHONPATH": str(site), **variables},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return result.stderr


def everything_is_from(value):
    return f"""
        import torch, cann_ops_nn
        x = torch.ones(1, 2).npu().requires_grad_()
        for owner in cann_ops_nn, cann_ops_nn.ops, torch.ops.cann_ops_nn:
            y = owner.swiglu_group(x)
            assert y[0, 0] == torch.autograd.grad(y.sum(), x)[0][0, 0] == {value}
            assert owner.swiglu_group(x.to("meta")).shape == ({value},)
        assert cann_ops_nn.swiglu_group_backward(x[:, :1], x)[0].shape == (1, 2)
    """


def test_the_first_vendor_by_name_that_loads_wins(site):
    add_vendor(site, "c", "swiglu_group", 3)
    add_vendor(site, "b", "swiglu_group", 2)
    add_vendor(site, "a", "swiglu_group", 1, after="import a_missing_module")
    add_vendor(site, "d", "brand_new", 4, after="1 / 0")
    losers_change_nothing = """
        import cann_ops_nn_c.ops.activation.swiglu_group, cann_ops_nn.ops.activation.swiglu_group
        assert cann_ops_nn.ops.swiglu_group(x, 10)[0, 0] == 12
        assert cann_ops_nn.ops.swiglu_group(tensor=x)[0, 0] == 2
        assert not hasattr(torch.ops.cann_ops_nn, "brand_new")
        try:
            cann_ops_nn.ops.swiglu_group(x.cpu())
        except RuntimeError as error:
            assert str(error).startswith("swiglu_group: x is on cpu"), error
        else:
            assert False
    """
    warnings = run(site, everything_is_from(2) + losers_change_nothing)
    assert "cann_ops_nn_a failed to load swiglu_group: ModuleNotFoundError" in warnings
    assert "cann_ops_nn_d failed to load brand_new: ZeroDivisionError" in warnings
    assert "cann_ops_nn_b and cann_ops_nn_c each override swiglu_group" in warnings


def test_the_setting_chooses_even_if_a_folder_is_imported_first(site):
    add_vendor(site, "a", "swiglu_group", 1)
    add_vendor(site, "b", "swiglu_group", 2)
    first = "\n        import cann_ops_nn_b.ops.activation.swiglu_group"
    assert "override" not in run(site, first + everything_is_from(2), CANN_OPS_NN_VENDORS="b")


def test_a_wheel_loads_into_the_namespace_of_its_root_if_this_version_built_it(site):
    add_vendor(site, "old", "swiglu_group", 1, text="import cann_ops_nn._builtin")
    add_vendor(site, "other", "npu_swiglu", 2, root="npu_ops", text=PLAIN_FOLDER)
    add_vendor(site, "same", "unprefixed", 3, root="npu_ops", text=PLAIN_FOLDER)
    add_vendor(site, "too", "npu_prefixed", 4, text=PLAIN_FOLDER)
    for vendor, version in {"old": None, "other": "0.0.7", "same": __version__}.items():
        write(site / f"cann_ops_nn_{vendor}/symbols.json", "{}")
        if version:
            write(site / f"cann_ops_nn_{vendor}/built_by.txt", version)
    code = """
        import pytest, torch, torch_npu, cann_ops_nn
        x = torch.ones(2, device="meta")
        assert torch.ops.npu.unprefixed(x).shape == (3,)
        assert cann_ops_nn.npu_prefixed(x).shape == (4,)
        with pytest.raises(AttributeError, match="_old .* an earlier .* must be rebuilt"):
            cann_ops_nn.swiglu_group
        with pytest.raises(AttributeError, match="_other .* cann_ops_nn 0.0.7, .* must be rebuilt"):
            torch_npu.npu_swiglu
    """
    assert "pip uninstall cann_ops_nn_old" in run(site, code)


def test_the_converter_is_registered_with_torchair(site):
    write(site / "torchair/ge.py", "class attr: Float = float")
    write(
        site / "torchair/_ge_concrete_graph/compat_ir.py",
        "from unittest.mock import Mock\nIrDef, ge_op = Mock(), dict",
    )
    write(
        site / "torchair/_ge_concrete_graph/fx2ge_converter.py",
        """
        converters = {}
        register_fx_node_ge_converter = lambda op: lambda f: converters.setdefault(op, f)
        """,
    )
    code = """
        import sys, cann_ops_nn
        assert "torch_npu" not in sys.modules
        from torchair._ge_concrete_graph.fx2ge_converter import converters
        node = converters[cann_ops_nn.swiglu_group.default]("x", None, "counts", clamp_limit=2)
        assert node["op_type"] == "SwigluGroup" and node["attrs"] == {"clamp_limit": 2.0}
        assert node["inputs"] == {"x": "x", "group_index": "counts"}
    """
    run(site, code)


def test_beside_a_real_torch_npu_nothing_of_the_software_npu_loads(site):
    write(site / "torch_npu/__init__.py", "__version__ = '2.0'")
    code = """
        import sys, torch, cann_ops_nn
        assert cann_ops_nn.swiglu_group(torch.ones(2, 4, device="meta")).shape == (2, 2)
        assert not hasattr(torch.ops.npu, "npu_rms_norm")
        assert "soft_npu._backend" not in sys.modules
        assert "libsoft_npu_core" not in open("/proc/self/maps").read()
    """
    assert "failed to load" not in run(site, code)


def test_what_a_folder_exports(site):
    add_vendor(site, "a", "swiglu_group", 5)
    wrapped = FOLDER.replace("{name}", "{name}_launch")
    function = "def twice(x): return torch.ops.cann_ops_nn.twice_launch(x)"
    add_vendor(site, "b", "twice", 2, after=function, text=wrapped)
    write(
        site / "cann_ops_nn_b-1.dist-info/entry_points.txt",
        "[cann_ops_nn.ops]\ntwice_launch = cann_ops_nn_b.ops.activation.twice\n",
    )
    code = """
        import torch, cann_ops_nn, cann_ops_nn_a, cann_ops_nn_b
        from cann_ops_nn.ops.activation import situ_glu, swiglu_group, twice
        from cann_ops_nn.ops.quant import swiglu_group_backward
        x = torch.ones(2).npu()
        assert situ_glu is cann_ops_nn.ops.situ_glu
        for f in swiglu_group, cann_ops_nn_a.swiglu_group, cann_ops_nn_a.ops.swiglu_group:
            assert f(x).tolist() == [5, 5]
        for f in twice, cann_ops_nn.twice, cann_ops_nn.ops.twice, cann_ops_nn_b.twice:
            assert f(x).tolist() == [2, 2]
        assert not hasattr(cann_ops_nn_a, "situ_glu")
    """
    assert "failed" not in run(site, code)
