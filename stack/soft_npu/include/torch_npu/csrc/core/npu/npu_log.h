// torch_npu's log. The software NPU keeps none, so these write nothing.
#pragma once

#define ASCEND_LOGE(...) static_cast<void>(0)
#define ASCEND_LOGW(...) static_cast<void>(0)
#define ASCEND_LOGI(...) static_cast<void>(0)
#define ASCEND_LOGD(...) static_cast<void>(0)
