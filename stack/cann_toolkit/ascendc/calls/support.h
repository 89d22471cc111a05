// The types and casts that each chip's vector unit has.
#pragma once

#include "ascendc/engine/formula.h"
#include "ascendc/machine/call.h"

namespace softnpu {

// Fails the core if the chip has no such instruction.
void require_instruction(const Call& call, Formula formula, aclDataType to, aclDataType from);

}  // namespace softnpu
