// The Cube unit: a cache-blocked, threaded matrix product.
#pragma once

#include "cube/pack.h"
#include "opdev/function_ref.h"

namespace cann::CANN_ISA::cube {

struct Sizes {
  int64_t rows, columns, depth;  // M, N, K
};

// Finished sums, still in the cache. The epilogue may overwrite them.
struct Result {
  Span rows, columns;  // columns.start is a multiple of 64; by tile, of kPanelWidth.
  Word* sums;
  int64_t stride;

  // float, or int32_t for the integer engines; `row` counts from rows.start.
  template <class T = float>
  T* row(int64_t row) const {
    return reinterpret_cast<T*>(sums + row * stride);
  }
};

// Called once for each part of the product, from any thread.
using Epilogue = FunctionRef<void(const Result&)>;

// left is [M, K] and right is [N, K]. Each sum is made by one thread, in the order of K, so its
// bits depend on neither the number of threads nor the other rows and columns.
// `places` says what the epilogue touches. That is then fetched while the sums are made.
void multiply(Engine engine, const Operand& left, const Operand& right, Sizes sizes,
              Epilogue epilogue, const Places& places = {});
void multiply(const Operand& left, const PackedWeights& right, Sizes sizes, Epilogue epilogue,
              const Places& places = {});

// The same for a left operand that lies in parts, one after another along the depth. Their depths
// are whole words, above zero, and add up to K.
struct LeftPart {
  const Operand* operand;
  int64_t depth;
};
void multiply(const LeftPart* left, const PackedWeights& right, Sizes sizes, Epilogue epilogue,
              const Places& places = {});

// Calls product(i) for a batch of products. Those that are a small part of the work get a thread
// each, and the others all threads in turn.
void for_each_product(int64_t count, FunctionRef<Sizes(int64_t)> sizes_of,
                      FunctionRef<void(int64_t)> product);

// For an epilogue that writes this matrix, a strip at a time.
Places places_of(const Matrix& out);

// The plainest epilogue: rounds float sums into a matrix of float32, float16 or bfloat16.
void store_result(const Result& result, const Matrix& out);

}  // namespace cann::CANN_ISA::cube
