// The codes of HiFloat4 and of its scales, for wrappers that name them. ACLNN_CMD refuses a tensor
// of HiFloat4.
#pragma once

#include "acl/acl_base.h"

// Given as numbers, since aclDataType may end before them.
constexpr auto ACL_HIFLOAT4_NUM = static_cast<aclDataType>(42);
constexpr auto ACL_HIFLOAT4_SCALE_NUM = static_cast<aclDataType>(43);
