// Ascend C for the software NPU. docs/ascend-c-kernels.md says what it covers.
//
// api/ holds the language, as thin templates. They describe each call with the plain values of
// engine/, and a compiled library does the work and the checks. So a kernel builds in seconds.
#ifndef SOFT_NPU_KERNEL_OPERATOR_H_
#define SOFT_NPU_KERNEL_OPERATOR_H_

#include "api/arithmetic.h"
#include "api/builtins.h"
#include "api/cast.h"
#include "api/compare.h"
#include "api/copies.h"
#include "api/debugging.h"
#include "api/events.h"
#include "api/launch.h"
#include "api/movement.h"
#include "api/queues.h"
#include "api/reductions.h"
#include "api/scalars.h"
#include "api/system.h"
#include "api/tensor_lists.h"
#include "api/undocumented.h"
#include "library/filling.h"
#include "library/maths.h"
#include "library/normalisation.h"
#include "library/reductions.h"
#include "library/sorting.h"

#if __NPU_ARCH__ == 3510
#include "registers/arithmetic.h"
#include "registers/memory.h"
#include "registers/movement.h"
#include "registers/undocumented.h"
#include "simt/atomics.h"
#include "simt/maths.h"
#include "simt/threads.h"
#endif

#endif  // SOFT_NPU_KERNEL_OPERATOR_H_
