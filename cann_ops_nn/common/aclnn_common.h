// What the wrapper of an OpBuilder includes, in this package and in Huawei's.
#pragma once

#include "cann_ops_nn/aclnn.h"
#include "cann_ops_nn/hifloat4.h"
#include "cann_ops_nn/phases.h"
