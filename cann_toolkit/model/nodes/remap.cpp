#include "model/nodes/remap.h"

#include <cstring>
#include <numeric>

#include "opdev/parallel.h"

namespace cann::model {
namespace {

// Copies a block for each source. The common sizes are constants, so that they need no call.
template <size_t kBytes>
void copy_blocks(const std::vector<int64_t>& sources, const char* from, const char* filler,
                 size_t bytes, char* to) {
  if (kBytes > 0) bytes = kBytes;
  for (int64_t source : sources) {
    std::memcpy(to, from == nullptr || source < 0 ? filler : from + source * bytes, bytes);
    to += bytes;
  }
}

}  // namespace

Sources identity_sources(const Shape& shape) {
  Sources sources;
  for (int64_t size : shape) {
    require(size <= INT32_MAX, kInvalid, "the size ", size, " is too large");
    sources.emplace_back(size);
    std::iota(sources.back().begin(), sources.back().end(), 0);
  }
  return sources;
}

void remap(Node& node, const Sources& all, int filler_index, double otherwise) {
  const Tensor &x = node.input(0), &given = node.optional_input(filler_index);
  given.require_dtype_of(x);
  given.require_numel(1);
  Shape shape;
  for (const auto& axis : all) shape.push_back(axis.size());
  const Tensor& y = node.output(0, shape, x.dtype);
  if (y.numel() == 0) return;

  // The unchanged dimensions at the end make one block.
  Sources sources = all;
  for (const Sources same = identity_sources(x.shape);
       !sources.empty() && sources.back() == same[sources.size() - 1];)
    sources.pop_back();
  const int outer = sources.size();
  if (sources.empty()) sources.push_back({0});
  const size_t size = x.element_size(), bytes = shape.from(outer).numel() * size;
  const auto copy = bytes == 1   ? copy_blocks<1>
                    : bytes == 2 ? copy_blocks<2>
                    : bytes == 4 ? copy_blocks<4>
                                 : copy_blocks<0>;
  node.run([=, &x, &y, &given, filler = std::vector<char>(bytes)]() mutable {
    set_element(Tensor::over(filler.data(), x.dtype, {}), 0, otherwise);
    for (size_t at = 0; at < bytes; at += size)
      std::memmove(&filler[at], given ? given.data() : filler.data(), size);
    const size_t row_bytes = sources.back().size() * bytes;
    parallel_rows(bytes_of(y) / row_bytes, row_bytes / size, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        const char* from = x.data();
        for (int64_t dim = outer - 1, rest = row; dim-- > 0 && from; rest /= shape[dim]) {
          const int64_t source = sources[dim][rest % shape[dim]];
          from = source < 0 ? nullptr : from + source * x.strides[dim] * size;
        }
        copy(sources.back(), from, filler.data(), bytes, y.data() + row * row_bytes);
      }
    });
  });
}

}  // namespace cann::model
