// Addresses and physical memory that are allocated apart, and access between devices.
#include "device_tensor.h"

namespace {

constexpr aclError kRefused = ACL_ERROR_RT_PARAM_INVALID;

aclrtPhysicalMemProp on_device(uint32_t device) {
  return {ACL_MEM_HANDLE_TYPE_NONE,
          ACL_MEM_ALLOCATION_TYPE_PINNED,
          ACL_HBM_MEM_HUGE,
          {device, ACL_MEM_LOCATION_TYPE_DEVICE},
          0};
}

size_t free_bytes() {
  size_t free, total;
  EXPECT(aclrtGetMemInfo(ACL_HBM_MEM, &free, &total) == 0);
  return free;
}

char byte_at(const char* address) {
  char value;
  EXPECT(aclrtMemcpy(&value, 1, address, 1, ACL_MEMCPY_DEVICE_TO_HOST) == 0);
  return value;
}

void test_mappings() {
  aclrtPhysicalMemProp prop = on_device(0);
  size_t unit = 0;
  EXPECT(aclrtMemGetAllocationGranularity(&prop, ACL_RT_MEM_ALLOC_GRANULARITY_MINIMUM, &unit) == 0);
  const size_t at_first = free_bytes();
  void* range;
  aclrtDrvMemHandle first, second;
  EXPECT(aclrtReserveMemAddress(&range, 4 * unit, 0, nullptr, 0) == 0);
  EXPECT(aclrtMallocPhysical(&first, unit, &prop, 0) == 0);
  EXPECT(aclrtMallocPhysical(&second, 1, &prop, 0) == 0 && free_bytes() == at_first - 2 * unit);
  char* const base = static_cast<char*>(range);

  // A range may cross from one mapping to the next, but not into a gap.
  EXPECT(aclrtMapMem(base, unit, 0, first, 0) == 0);
  EXPECT(aclrtMemset(base + unit - 1, 2, 7, 2) == kRefused && last_error_has("not all mapped"));
  EXPECT(aclrtMapMem(base + unit, unit, 0, second, 0) == 0);
  EXPECT(aclrtMemset(base + unit - 1, 2, 7, 2) == 0 && byte_at(base + unit) == 7);

  EXPECT(aclrtMapMem(base, unit, 0, second, 0) == kRefused && last_error_has("already mapped"));
  EXPECT(aclrtMapMem(base + 4 * unit, unit, 0, second, 0) == kRefused);
  EXPECT(aclrtMapMem(base + 2 * unit + 1, unit, 0, second, 0) == kRefused);
  EXPECT(aclrtMapMem(base + 2 * unit, 2 * unit, 0, second, 0) == kRefused);
  EXPECT(aclrtReleaseMemAddress(base) == kRefused && last_error_has("still has memory mapped"));

  // The contents follow the handle, and a mapping keeps them after the handle has gone.
  EXPECT(aclrtUnmapMem(base + unit) == 0 && aclrtUnmapMem(base + unit) == kRefused);
  EXPECT(aclrtMapMem(base + 3 * unit, unit, 0, second, 0) == 0);
  EXPECT(aclrtFreePhysical(second) == 0 && aclrtFreePhysical(second) == kRefused);
  EXPECT(byte_at(base + 3 * unit) == 7 && free_bytes() == at_first - 2 * unit);
  EXPECT(aclrtUnmapMem(base + 3 * unit) == 0 && free_bytes() == at_first - unit);

  EXPECT(aclrtMemsetAsync(base, 1, 0, 1, nullptr) == 0);
  EXPECT(aclrtUnmapMem(base) == SOFT_NPU_ERROR_MISSING_WAIT);
  EXPECT(aclrtSynchronizeStream(nullptr) == 0 && aclrtUnmapMem(base) == 0);
  EXPECT(aclrtFreePhysical(first) == 0 && free_bytes() == at_first);
  EXPECT(aclrtReleaseMemAddress(base) == 0 && aclrtReleaseMemAddress(base) == kRefused);
}

void test_bad_sizes_and_places() {
  aclrtPhysicalMemProp prop = on_device(0), elsewhere = on_device(63);
  void* result;
  EXPECT(aclrtMallocPhysical(&result, SIZE_MAX, &prop, 0) == ACL_ERROR_RT_MEMORY_ALLOCATION);
  EXPECT(aclrtReserveMemAddress(&result, SIZE_MAX, 0, nullptr, 0) ==
         ACL_ERROR_RT_MEMORY_ALLOCATION);
  EXPECT(aclrtMallocPhysical(&result, 1, &elsewhere, 0) == ACL_ERROR_RT_INVALID_DEVICEID);
  prop.location.type = ACL_MEM_LOCATION_TYPE_HOST;
  EXPECT(aclrtMallocPhysical(&result, 1, &prop, 0) == ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
}

void test_alignment() {
  for (size_t size = 1; size < 10000; size *= 3) {
    void* block;
    EXPECT(aclrtMalloc(&block, size, ACL_MEM_MALLOC_HUGE_FIRST) == 0);
    EXPECT(reinterpret_cast<uintptr_t>(block) % 512 == 0 && aclrtFree(block) == 0);
  }
}

void test_peers() {
  int32_t can = -1;
  EXPECT(aclrtDeviceCanAccessPeer(&can, 0, 0) == 0 && can == 0);
  EXPECT(aclrtDeviceCanAccessPeer(&can, 0, 1) == 0 && can == 1);
  EXPECT(aclrtDeviceEnablePeerAccess(1, 0) == 0 && aclrtDeviceDisablePeerAccess(1) == 0);
  EXPECT(aclrtDeviceEnablePeerAccess(0, 0) == ACL_ERROR_INVALID_PARAM);
  EXPECT(aclrtDeviceEnablePeerAccess(63, 0) == ACL_ERROR_RT_INVALID_DEVICEID);
}

}  // namespace

int main() {
  setenv("SOFT_NPU_DEVICE_COUNT", "2", 1);
  const Session session;
  test_mappings();
  test_bad_sizes_and_places();
  test_alignment();
  test_peers();
}
