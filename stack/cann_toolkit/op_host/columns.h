// Finds the column of an OpDef that the arguments of a call belong to.
#pragma once

#include "op_host/arguments.h"

namespace softnpu::host {

// The column that fits best. If none fits, it fails and names the first tensor that cannot.
size_t choose_column(const Signature& signature, const Arguments& arguments);

// Gives each tensor the column's format, and its type if it had none.
void adopt_column(const Signature& signature, size_t column, Arguments& arguments);

}  // namespace softnpu::host
