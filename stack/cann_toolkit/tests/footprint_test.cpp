// No operator touches memory outside the aclrtMalloc blocks of its arguments.
#include <random>

#include "aclnnop/aclnn_npu_format_cast.h"
#include "device_tensor.h"
#include "soft_npu/operator.h"

namespace {

using Dims = std::vector<int64_t>;

char* allocate(size_t bytes) {
  void* block = nullptr;
  EXPECT(aclrtMalloc(&block, bytes, ACL_MEM_MALLOC_HUGE_FIRST) == 0);
  EXPECT(aclrtMemset(block, bytes, 0, bytes) == 0);
  return static_cast<char*>(block);
}

struct View {
  View(void* data, const Dims& shape, const Dims& strides, int64_t offset = 0)
      : tensor(aclCreateTensor(shape.data(), shape.size(), ACL_FLOAT, strides.data(), offset,
                               ACL_FORMAT_ND, nullptr, 0, data)) {}
  View(const View&) = delete;
  ~View() { aclDestroyTensor(tensor); }
  operator aclTensor*() const { return tensor; }
  aclTensor* tensor;
};

// The expected answer comes from visiting every element.
void test_a_view_is_refused_exactly_when_it_leaves_its_block() {
  constexpr int64_t kElements = 24;
  char* block = allocate(kElements * sizeof(float));
  std::mt19937 generator(0);
  const auto draw = [&](int64_t least, int64_t most) {
    return std::uniform_int_distribution<int64_t>(least, most)(generator);
  };
  int accepted = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    const Dims shape{draw(1, 4), draw(1, 4)};
    const Dims strides{draw(0, 1) ? draw(4, 6) : -4, draw(0, 1) ? 1 : -1};
    const int64_t start = draw(0, kElements - 1), offset = draw(0, 5);
    bool fits = true;
    for (int64_t i = 0; i < shape[0] * shape[1]; ++i) {
      const int64_t at = start + offset + i / shape[1] * strides[0] + i % shape[1] * strides[1];
      fits = fits && at >= 0 && at < kElements;
    }
    const View view(block + start * sizeof(float), shape, strides, offset);
    DeviceTensor<float> other(std::vector<float>(shape[0] * shape[1]), shape, ACL_FLOAT);
    const aclnnStatus expected = fits ? ACLNN_SUCCESS : ACLNN_ERR_PARAM_INVALID;
    EXPECT(RUN(aclnnNpuFormatCast, view, other) == expected);
    EXPECT(fits || last_error_has("srcTensor"));
    EXPECT(RUN(aclnnNpuFormatCast, other, view) == expected);
    EXPECT(fits || last_error_has("dstTensor"));
    accepted += fits;
  }
  EXPECT(accepted > 200 && accepted < 800);

  DeviceTensor<float> other(std::vector<float>(5), {5}, ACL_FLOAT);
  const View wrapping(block, {5}, {int64_t{1} << 62});
  EXPECT(RUN(aclnnNpuFormatCast, other, wrapping) == ACLNN_ERR_PARAM_INVALID);
  EXPECT(aclrtFree(block) == 0);
}

void test_a_tiled_output_needs_room_for_its_padding() {
  const int64_t shape[] = {2, 2}, storage[] = {1, 1, 16, 8};
  DeviceTensor<float> plain(std::vector<float>(4), {2, 2}, ACL_FLOAT);
  for (const size_t bytes : {511, 512}) {
    char* block = allocate(bytes);
    aclTensor* tiled =
        aclCreateTensor(shape, 2, ACL_FLOAT, nullptr, 0, ACL_FORMAT_FRACTAL_NZ, storage, 4, block);
    EXPECT((RUN(aclnnNpuFormatCast, plain, tiled) == 0) == (bytes == 512));
    EXPECT(aclDestroyTensor(tiled) == 0 && aclrtFree(block) == 0);
  }
}

void test_a_repeated_launch_notices_a_freed_block() {
  DeviceTensor<float> source(std::vector<float>(4), {4}, ACL_FLOAT);
  char* block = allocate(4 * sizeof(float));
  uint64_t size;
  aclOpExecutor* executor;
  EXPECT(aclnnNpuFormatCastGetWorkspaceSize(source, View(block, {4}, {1}), &size, &executor) == 0);
  EXPECT(aclSetAclOpExecutorRepeatable(executor) == 0);
  EXPECT(aclnnNpuFormatCast(nullptr, 0, executor, nullptr) == 0);
  EXPECT(aclrtSynchronizeStream(nullptr) == 0 && aclrtFree(block) == 0);
  EXPECT(aclnnNpuFormatCast(nullptr, 0, executor, nullptr) == ACLNN_ERR_PARAM_INVALID);
  EXPECT(last_error_has("dstTensor was freed"));
  EXPECT(aclDestroyAclOpExecutor(executor) == 0);
}

void test_the_workspace_must_be_as_large_as_claimed() {
  const softNpuPlan plan{nullptr, 100, [](void*, void*) -> aclnnStatus { return 0; }, [](void*) {}};
  for (const size_t bytes : {99, 100}) {
    char* block = allocate(bytes);
    aclOpExecutor* executor = softNpuCreateExecutor(SOFT_NPU_ABI_VERSION, &plan);
    EXPECT((softNpuLaunch(block, 100, executor, nullptr) == 0) == (bytes == 100));
    EXPECT(bytes == 100 || last_error_has("workspace runs past the end"));
    EXPECT(aclrtSynchronizeStream(nullptr) == 0 && aclrtFree(block) == 0);
  }
}

}  // namespace

int main() {
  Session session;
  test_a_view_is_refused_exactly_when_it_leaves_its_block();
  test_a_tiled_output_needs_room_for_its_padding();
  test_a_repeated_launch_notices_a_freed_block();
  test_the_workspace_must_be_as_large_as_claimed();
}
