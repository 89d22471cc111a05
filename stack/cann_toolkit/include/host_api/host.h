// All that an operator's op_host/ is written against. Each of CANN's header names for the host side
// leads here (see cmake/op_host.cmake). The compiled half is libsoft_npu_op_host.so.
#pragma once

// Hosts rely on CANN's headers for these.
#include <algorithm>
#include <array>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstring>
#include <functional>
#include <iostream>
#include <limits>
#include <map>
#include <memory>
#include <numeric>
#include <set>
#include <sstream>
#include <unordered_map>
#include <unordered_set>

#include "context.h"
#include "definition.h"
#include "graph.h"
#include "library_sizes.h"
#include "log.h"
#include "platform_ascendc.h"
#include "platform_info.h"
#include "registry.h"
#include "securec.h"
#include "tiling_data.h"
#include "utilities.h"

// They also name these without `std::`.
using std::map;
using std::string;
using std::vector;
