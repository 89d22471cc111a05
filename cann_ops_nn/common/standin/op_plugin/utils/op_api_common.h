// Stands in for torch_npu's header of this name, as far as aclnn_common.h covers it.
#pragma once

#include "aclnn_common.h"
