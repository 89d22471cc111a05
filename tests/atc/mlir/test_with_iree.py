"""IREE compiles and runs what we import, and ONNX Runtime says what must come out."""

import functools
import io
import re

import numpy as np
import onnx
import pytest

from benchmarks._models import fetch, sample_inputs
from cann_atc import AtcError
from cann_atc._mlir.importer import import_mlir
from tests.atc._onnx import assert_close, model, normal, reference
from tests.atc.mlir._awkward import CASES, HOSTILE, resize_of_opset_10, softmax_of_opset_11

pytestmark = pytest.mark.full
compiler = pytest.importorskip("iree.compiler", reason="`bash .ci/full iree` installs IREE")
mlir = pytest.importorskip("iree.compiler.ir")
runtime = pytest.importorskip("iree.runtime")

both_places = pytest.mark.parametrize("outside", [False, True], ids=["inside", "outside"])


def compiled():
    return compiler.compile_file(
        "m.mlir",
        extra_args=[
            "--iree-hal-target-device=local",
            "--iree-hal-local-target-device-backends=llvm-cpu",
            "--iree-llvmcpu-target-cpu=generic",
        ],
    )


def run(summary, inputs, scope="model", supplied=None):
    config = runtime.Config("local-sync")
    instance, index = config.vm_instance, runtime.ParameterIndex()
    if summary["archive"]:
        index.load(summary["archive"])
    for key, array in (supplied or {}).items():
        index.add_buffer(key, array)
    module = runtime.VmModule.copy_buffer(instance, compiled())
    loaded = runtime.load_vm_modules(
        runtime.create_io_parameters_module(instance, index.create_provider(scope=scope)),
        runtime.create_hal_module(instance, config.device),
        module,
        config=config,
    )
    results = loaded[-1][summary["function"]](*inputs)
    return [np.asarray(r).copy() for r in (results if isinstance(results, tuple) else [results])]


@both_places
@pytest.mark.parametrize("make", CASES)
def test_awkward_models(make, outside):
    proto, feeds, options = make()
    summary = import_mlir(
        proto, "m.mlir", externalize_params=outside, num_elements_threshold=2, **options
    )
    assert summary["warnings"] == []
    assert_close(run(summary, feeds.values()), reference(proto, feeds))


@both_places
@pytest.mark.parametrize("name", ["resnet50", "minilm"])
def test_real_models(name, outside):
    path, feeds = fetch(name), sample_inputs(name, 2)
    summary = import_mlir(path, "m.mlir", externalize_params=outside, opset_version=17)
    assert_close(run(summary, feeds.values()), reference(path, feeds), 1e-4)


def test_inputs_as_parameters_in_another_scope():
    proto = model("(float[2,3] x, float[3,4] w) => (float[2,4] y) { y = MatMul(x, w) }")
    feeds = {"x": normal(2, 3), "w": normal(3, 4)}
    summary = import_mlir(
        proto, "m.mlir", externalize_params=True, externalize_inputs_threshold=1, params_scope="s"
    )
    assert_close(run(summary, [feeds["x"]], "s", {"w": feeds["w"]}), reference(proto, feeds))


@pytest.mark.parametrize("make", [softmax_of_opset_11, resize_of_opset_10])
def test_the_advice_is_needed(make):
    (warning,) = import_mlir(make().model, "m.mlir")["warnings"]
    assert "--opset-version 17" in warning
    with pytest.raises(compiler.CompilerToolError):
        compiled()


def test_mlir_reads_a_hostile_name_as_it_was():
    node = onnx.helper.make_node(HOSTILE, ["x"], ["y"], domain=HOSTILE, **{HOSTILE: HOSTILE})
    proto = model("(float[2] x) => (float[2] y) { y = Neg(x) }")
    proto.graph.node[0].CopyFrom(node)
    proto.graph.name = HOSTILE
    proto.opset_import.add(domain=HOSTILE, version=1)
    module = parsed(proto)
    (function,) = module.body.operations
    operator = function.regions[0].blocks[0].operations[1]
    assert function.attributes["sym_name"].value == HOSTILE
    assert operator.attributes["name"].value == f"onnx.{HOSTILE}"
    assert operator.attributes[f"torch.onnx.{HOSTILE}"].value == HOSTILE


def test_mlir_accepts_every_node_test_of_onnx():
    """But for the element types of 2 and 6 bits, which the dialect lacks."""
    from onnx.backend.test.loader import load_model_tests

    for case in load_model_tests(kind="node"):
        try:
            parsed(case.model)
        except AtcError as error:
            assert re.search(r"element type (U?INT2|FLOAT6)", str(error)), case.name


def parsed(proto):
    import_mlir(proto, text := io.StringIO())
    return mlir.Module.parse(text.getvalue(), context())


@functools.cache
def context():
    return mlir.Context()
