// Addresses and physical memory that are allocated apart, and access between devices.
#include "runtime/api/checks.h"

using namespace cann;
using namespace cann::runtime;

namespace {

aclError check_zero(const char* who, const char* name, uint64_t value) {
  if (value == 0) return ACL_SUCCESS;
  return report(ACL_ERROR_INVALID_PARAM, who, name, " is ", value, ", but it must be 0");
}

aclError check_properties(const char* who, const aclrtPhysicalMemProp* prop) {
  if (prop == nullptr) return report(ACL_ERROR_INVALID_PARAM, who, "prop is null");
  if (prop->location.type != ACL_MEM_LOCATION_TYPE_DEVICE) {
    return report(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, who,
                  "only the location ACL_MEM_LOCATION_TYPE_DEVICE is implemented");
  }
  if (prop->handleType != ACL_MEM_HANDLE_TYPE_NONE) {
    return report(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, who,
                  "only the handleType ACL_MEM_HANDLE_TYPE_NONE is implemented");
  }
  return check_device(who, prop->location.id);
}

aclError check_peer(const char* who, int32_t peer) {
  const Context* const context = current_context();
  if (context == nullptr) return report_no_context(who);
  if (peer == context->device) {
    return report(ACL_ERROR_INVALID_PARAM, who, "peerDeviceId is ", peer, ", this thread's device");
  }
  return check_device(who, peer);
}

}  // namespace

aclError aclrtMemGetAllocationGranularity(aclrtPhysicalMemProp* prop,
                                          aclrtMemGranularityOptions option, size_t* granularity) {
  RETURN_IF_NULL(granularity);
  if (const aclError status = check_properties(__func__, prop)) return status;
  if (static_cast<unsigned>(option) > ACL_RT_MEM_ALLOC_GRANULARITY_RECOMMENDED) {
    return report(ACL_ERROR_INVALID_PARAM, __func__, "option is not an aclrtMemGranularityOptions");
  }
  *granularity = kGranule;
  return ACL_SUCCESS;
}

aclError aclrtReserveMemAddress(void** virPtr, size_t size, size_t alignment, void* expectPtr,
                                uint64_t) {
  RETURN_IF_NULL(virPtr);
  if (size == 0) return report(ACL_ERROR_INVALID_PARAM, __func__, "size is 0");
  if (const aclError status = check_zero(__func__, "alignment", alignment)) return status;
  return reserve_addresses(__func__, size, expectPtr, virPtr);
}

aclError aclrtReleaseMemAddress(void* virPtr) {
  RETURN_IF_NULL(virPtr);
  return release_addresses(__func__, virPtr);
}

aclError aclrtMallocPhysical(aclrtDrvMemHandle* handle, size_t size,
                             const aclrtPhysicalMemProp* prop, uint64_t flags) {
  RETURN_IF_NULL(handle);
  if (size == 0) return report(ACL_ERROR_INVALID_PARAM, __func__, "size is 0");
  if (const aclError status = check_zero(__func__, "flags", flags)) return status;
  if (const aclError status = check_properties(__func__, prop)) return status;
  return allocate_physical(__func__, prop->location.id, size, handle);
}

aclError aclrtFreePhysical(aclrtDrvMemHandle handle) {
  RETURN_IF_NULL(handle);
  return free_physical(__func__, handle);
}

aclError aclrtMapMem(void* virPtr, size_t size, size_t offset, aclrtDrvMemHandle handle,
                     uint64_t flags) {
  RETURN_IF_NULL(virPtr);
  RETURN_IF_NULL(handle);
  if (const aclError status = check_zero(__func__, "offset", offset)) return status;
  if (const aclError status = check_zero(__func__, "flags", flags)) return status;
  return map_physical(__func__, virPtr, size, handle);
}

aclError aclrtUnmapMem(void* virPtr) {
  RETURN_IF_NULL(virPtr);
  return unmap_physical(__func__, virPtr);
}

aclError aclrtDeviceCanAccessPeer(int32_t* canAccessPeer, int32_t deviceId, int32_t peerDeviceId) {
  RETURN_IF_NULL(canAccessPeer);
  if (const aclError status = check_device(__func__, deviceId)) return status;
  if (const aclError status = check_device(__func__, peerDeviceId)) return status;
  *canAccessPeer = deviceId != peerDeviceId;
  return ACL_SUCCESS;
}

aclError aclrtDeviceEnablePeerAccess(int32_t peerDeviceId, uint32_t flags) {
  if (const aclError status = check_zero(__func__, "flags", flags)) return status;
  return check_peer(__func__, peerDeviceId);
}

aclError aclrtDeviceDisablePeerAccess(int32_t peerDeviceId) {
  return check_peer(__func__, peerDeviceId);
}
