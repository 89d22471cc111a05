"""Writes the aclnn function of an OpDef, as CANN's build does."""

from __future__ import annotations

from dataclasses import dataclass

from cann_toolkit._dtypes import AclDtype

from .definition import Attribute, Definition, Port
from .errors import Unsupported

# Each is the C type and the softNpuArgumentKind.
_ATTRIBUTES = {
    "int": ("int64_t", "INT"),
    "float": ("double", "FLOAT"),
    "bool": ("bool", "BOOL"),
    "str": ("char*", "STRING"),
    "int[]": ("const aclIntArray*", "INT_ARRAY"),
    "float[]": ("const aclFloatArray*", "FLOAT_ARRAY"),
    "bool[]": ("const aclBoolArray*", "BOOL_ARRAY"),
}
_ARRAYS = {AclDtype.BOOL: "bool[]", AclDtype.FLOAT: "float[]", AclDtype.FLOAT16: "float[]"}
_LAUNCH = "void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream"
_RESULTS = "uint64_t* workspaceSize, aclOpExecutor** executor"


@dataclass(frozen=True)
class _Parameter:
    name: str
    type: str
    kind: str

    @property
    def argument(self) -> str:
        return f"{{SOFT_NPU_ARGUMENT_{self.kind}, {'' if '*' in self.type else '&'}{self.name}}}"


@dataclass(frozen=True)
class Function:
    definition: Definition
    is_inner: bool = False  # ACLNNTYPE aclnn_inner

    @property
    def symbol(self) -> str:
        return f"aclnn{'Inner' if self.is_inner else ''}{self.definition.type}"

    @property
    def file_stem(self) -> str:
        return f"aclnn{'Inner' if self.is_inner else ''}_{self.definition.snake_name}"

    def header(self) -> str:
        return f"""\
// Written by the build, from the OpDef of {self.definition.type}.
#pragma once

#include "aclnn/aclnn_base.h"

#ifdef __cplusplus
extern "C" {{
#endif

__attribute__((visibility("default")))
{self._first_phase()};

__attribute__((visibility("default")))
aclnnStatus {self.symbol}({_LAUNCH});

#ifdef __cplusplus
}}
#endif
"""

    def source(self, folder: str) -> str:
        """`folder` is where the operator's sources will be, from the library's folder."""
        arguments = [parameter.argument for parameter in self._arguments()]
        return f"""\
#include "{self.file_stem}.h"

#include "soft_npu/ascendc_operator.h"
#include "soft_npu/operator.h"

{self._first_phase()} {{
  const softNpuArgument softNpuArguments[] = {{{", ".join(arguments)}}};
  return softNpuPlanPackagedOperator("{folder}", softNpuArguments, {len(arguments)},
                                     workspaceSize, executor);
}}

aclnnStatus {self.symbol}({_LAUNCH}) {{
  return softNpuLaunch(workspace, workspaceSize, executor, stream);
}}
"""

    def _first_phase(self) -> str:
        declared = [f"{each.type} {each.name}" for each in dict.fromkeys(self._arguments())]
        return f"aclnnStatus {self.symbol}GetWorkspaceSize({', '.join([*declared, _RESULTS])})"

    def _arguments(self) -> list[_Parameter]:
        """One for each input, attribute and output. An output may repeat an input's."""
        definition = self.definition
        inputs = {port.name: self._input(port) for port in definition.inputs}
        outputs = [inputs.get(port.name) or self._output(port) for port in definition.outputs]
        return [*inputs.values(), *map(_attribute, definition.attributes), *outputs]

    def _input(self, port: Port) -> _Parameter:
        name = _camel(port.name)
        if port.name in self.definition.overwritten:
            return _tensors(f"{name}Ref", port, "")
        name += "Optional" if port.is_optional else ""
        if port.form == "scalar_list":
            raise Unsupported(f"{port.name} needs an aclScalarList, which the software NPU lacks")
        if port.form == "scalar":
            return _Parameter(name, "const aclScalar*", "SCALAR")
        if port.form == "array":
            return _Parameter(name, *_ATTRIBUTES[_ARRAYS.get(AclDtype(port.types[0]), "int[]")])
        return _tensors(name, port, "const ")

    def _output(self, port: Port) -> _Parameter:
        name = "out" if len(self.definition.outputs) == 1 else f"{_camel(port.name)}Out"
        return _tensors(name + ("Optional" if port.is_optional else ""), port, "const ")


def _tensors(name: str, port: Port, qualifier: str) -> _Parameter:
    if port.is_list:
        return _Parameter(name, f"{qualifier}aclTensorList*", "TENSOR_LIST")
    return _Parameter(name, f"{qualifier}aclTensor*", "TENSOR")


def _attribute(attribute: Attribute) -> _Parameter:
    c_type, kind = _ATTRIBUTES[attribute.type]
    may_be_null = attribute.is_optional and "*" in c_type
    return _Parameter(_camel(attribute.name) + ("Optional" if may_be_null else ""), c_type, kind)


def _camel(name: str) -> str:
    first, *rest = name.split("_")
    return first[:1].lower() + first[1:] + "".join(word[:1].upper() + word[1:] for word in rest)
