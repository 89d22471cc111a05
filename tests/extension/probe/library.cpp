#include <cstring>
#include <sstream>

#include "acl/acl.h"
#include "aclnn_probe.h"
#include "soft_npu/host.h"

namespace {

constexpr uint64_t kWorkspaceBytes = 1 << 20;

void print(std::ostream& out, const aclTensor* tensor, decltype(aclGetViewShape) get) {
  int64_t* values = nullptr;
  uint64_t count = 0;
  get(tensor, &values, &count);
  out << '[';
  for (uint64_t i = 0; i < count; ++i) out << values[i] << ',';
  out << "],";
  delete[] values;
}

}  // namespace

aclnnStatus aclnnProbeGetWorkspaceSize(const aclTensor* tensor, const aclTensor* optional,
                                       const aclTensorList* list, const aclScalar* scalar,
                                       const aclIntArray* integers, const aclBoolArray* flags,
                                       char* text, aclDataType dtype, float number,
                                       uint64_t* workspaceSize, aclOpExecutor**) {
  *workspaceSize = kWorkspaceBytes;
  if (std::strcmp(text, "succeed") == 0) return ACLNN_SUCCESS;
  int64_t offset = 0, deterministic = -1;
  int32_t device = -1;
  aclDataType type = ACL_DT_UNDEFINED;
  aclGetViewOffset(tensor, &offset);
  aclGetDataType(tensor, &type);
  aclrtGetDevice(&device);
  aclrtCtxGetSysParamOpt(ACL_OPT_DETERMINISTIC, &deterministic);
  std::ostringstream out;
  print(out << "{'shape':", tensor, aclGetViewShape);
  print(out << "'strides':", tensor, aclGetViewStrides);
  print(out << "'storage':", tensor, aclGetStorageShape);
  out << "'offset':" << offset << ",'type':" << type << ",'address':" << tensor << ",'present':["
      << !!optional << ',' << !!list << ',' << !!scalar << ',' << !!integers << ',' << !!flags
      << "],'text':'" << text << "','dtype':" << dtype << ",'number':" << number
      << ",'device':" << device << ",'deterministic':" << deterministic << '}';
  softNpuSetError(out.str().c_str());
  return ACLNN_ERR_PARAM_INVALID;
}

aclnnStatus aclnnProbe(void* workspace, uint64_t workspaceSize, aclOpExecutor*, aclrtStream) {
  if (workspaceSize != kWorkspaceBytes) return ACLNN_ERR_INNER;
  std::memset(workspace, 1, workspaceSize);
  return ACLNN_SUCCESS;
}
