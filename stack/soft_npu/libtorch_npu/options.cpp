// libtorch_npu.so, which other people's extensions link.
//
// torch_npu's C++ interface is inline here, and reaches the device through torch's own tables. So
// this library needs no torch: it is in the wheel, and works from a read-only install. Linking it
// also brings in the toolkit's libraries, as linking the real one does.
#include "soft_npu/torch_options.h"

softNpuTorchOptions softNpuCurrentTorchOptions = {false, true, false, false, false, 0};
