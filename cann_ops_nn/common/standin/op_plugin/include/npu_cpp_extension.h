// Stands in for torch_npu's header of this name, which an NpuExtension includes.
#pragma once

#include "op_plugin/utils/op_api_common.h"
