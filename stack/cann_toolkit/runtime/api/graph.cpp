// Capturing, updating and replaying graphs.
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "runtime/api/checks.h"

using namespace cann;
using namespace cann::runtime;

namespace {

aclError check_mode(const char* who, aclmdlRICaptureMode mode) {
  if (static_cast<unsigned>(mode) <= ACL_MODEL_RI_CAPTURE_MODE_RELAXED) return ACL_SUCCESS;
  return report(ACL_ERROR_INVALID_PARAM, who, "mode is not an aclmdlRICaptureMode");
}

bool write_file(const std::string& path, const std::string& contents) {
  FILE* const file = std::fopen(path.c_str(), "wb");
  if (file == nullptr) return false;
  const bool is_whole = std::fwrite(contents.data(), 1, contents.size(), file) == contents.size();
  return std::fclose(file) == 0 && is_whole;
}

}  // namespace

aclError aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode mode) {
  RETURN_IF_NULL(stream);
  RETURN_IF_INVALID_STREAM(stream);
  if (const aclError status = check_mode(__func__, mode)) return status;
  return begin_capture(__func__, stream, mode);
}

aclError aclmdlRICaptureEnd(aclrtStream stream, aclmdlRI* modelRI) {
  RETURN_IF_NULL(modelRI);
  RETURN_IF_INVALID_STREAM(stream);
  return end_capture(__func__, stream, *modelRI);
}

aclError aclmdlRICaptureGetInfo(aclrtStream stream, aclmdlRICaptureStatus* status,
                                aclmdlRI* modelRI) {
  if (status == nullptr && modelRI == nullptr) {
    return report(ACL_ERROR_INVALID_PARAM, __func__, "status and modelRI are both null");
  }
  RETURN_IF_INVALID_STREAM(stream);
  const CaptureInfo info = capture_info(stream);
  if (status != nullptr) *status = info.status;
  if (modelRI != nullptr) *modelRI = info.graph;
  return ACL_SUCCESS;
}

aclError aclmdlRICaptureThreadExchangeMode(aclmdlRICaptureMode* mode) {
  RETURN_IF_NULL(mode);
  if (const aclError status = check_mode(__func__, *mode)) return status;
  *mode = exchange_capture_mode(*mode);
  return ACL_SUCCESS;
}

aclError aclmdlRIExecuteAsync(aclmdlRI modelRI, aclrtStream stream) {
  RETURN_IF_NULL(modelRI);
  RETURN_IF_INVALID_STREAM(stream);
  return replay_graph(__func__, modelRI, stream);
}

aclError aclmdlRIDestroy(aclmdlRI modelRI) {
  RETURN_IF_NULL(modelRI);
  return destroy_graph(__func__, modelRI);
}

aclError aclmdlRIDebugJsonPrint(aclmdlRI modelRI, const char* path, uint32_t flags) {
  RETURN_IF_NULL(modelRI);
  RETURN_IF_NULL(path);
  if (flags != 0) return report(ACL_ERROR_INVALID_PARAM, __func__, "flags is ", flags, ", not 0");
  std::string json;
  if (const aclError status = describe_graph(__func__, modelRI, json)) return status;
  const std::string draft = text(path, ".partial");
  if (write_file(draft, json) && std::rename(draft.c_str(), path) == 0) return ACL_SUCCESS;
  const char* const cause = std::strerror(errno);
  std::remove(draft.c_str());
  return report(ACL_ERROR_INVALID_PARAM, __func__, "cannot write '", path, "': ", cause);
}

aclError aclmdlRICaptureTaskGrpBegin(aclrtStream stream) {
  RETURN_IF_INVALID_STREAM(stream);
  return begin_group(__func__, stream);
}

aclError aclmdlRICaptureTaskGrpEnd(aclrtStream stream, aclrtTaskGrp* handle) {
  RETURN_IF_NULL(handle);
  RETURN_IF_INVALID_STREAM(stream);
  return end_group(__func__, stream, *handle);
}

aclError aclmdlRICaptureTaskUpdateBegin(aclrtStream stream, aclrtTaskGrp handle) {
  RETURN_IF_NULL(handle);
  RETURN_IF_INVALID_STREAM(stream);
  return begin_update(__func__, stream, handle);
}

aclError aclmdlRICaptureTaskUpdateEnd(aclrtStream stream) {
  RETURN_IF_INVALID_STREAM(stream);
  return end_update(__func__, stream);
}
