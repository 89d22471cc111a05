// The shapes and types of an operator's outputs.
#pragma once

#include "op_host/arguments.h"

namespace softnpu::host {

// Fills `arguments.outputs`, from the operator's shape function and type function. With no type
// function, the types are those of the column that fits the inputs.
void infer_outputs(const Signature& signature, Arguments& arguments);

}  // namespace softnpu::host
