// Stands in for torch_npu's header of this name: EXEC_NPU_CMD_EXT and its helpers.
#pragma once

#include "cann_ops_nn/aclnn.h"
#include "cann_ops_nn/phases.h"
