#include "ascendc/engine/rows.h"

#include <cmath>
#include <numeric>

#include "ascendc/calls/repeats.h"

namespace softnpu {
namespace {

using Reals = std::vector<double>;

bool is_wanted(const Operand& operand) { return operand.local.address != nullptr; }

double sum_of(const Reals& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

// A call that works in double. All that it stores for a row is undefined if anything that it has
// read for that row is.
class RowCall : public LibraryCall {
 public:
  using LibraryCall::LibraryCall;

  void start_row() { undefined_.reset(); }

  Reals load(const Operand& from, int64_t first, int64_t count) {
    const Elements source = read_elements(*this, from, first, count);
    if (!undefined_) undefined_ = core.undefined.first_reader(bits_of(source, count), caller);
    Reals values(count);
    for (int64_t i = 0; i < count; ++i) values[i] = real_of(source.get(i), source.type);
    return values;
  }

  void save(const Operand& to, int64_t first, const Reals& values) {
    if (!is_wanted(to)) return;
    const int bytes = width_of(to.type) / 8;
    std::vector<uint8_t> encoded(values.size() * bytes);
    const Elements elements(encoded.data(), to.type);
    for (size_t i = 0; i < values.size(); ++i) elements.set(i, bits_of_real(values[i], to.type));
    store(to.local, first * bytes, encoded.data(), encoded.size(), undefined_);
  }

  void fill_block(const Operand& to, int64_t block, double value) {
    if (!is_wanted(to)) return;
    const int64_t count = kBlockBytes * 8 / width_of(to.type);
    save(to, block * count, Reals(count, value));
  }

 private:
  std::optional<Caller> undefined_;
};

}  // namespace

void softmax(const Caller& caller, const Operand& to, const Operand& from, const Operand& sums,
             const Operand& maxima, Rows rows) {
  RowCall call(caller);
  for (int64_t row = 0; row < rows.count; ++row) {
    call.start_row();
    Reals values = call.load(from, row * rows.stride, rows.length);
    double maximum = -INFINITY;
    for (const double value : values) maximum = std::max(maximum, value);
    for (double& value : values) value = std::exp(value - maximum);
    const double sum = sum_of(values);
    for (double& value : values) value /= sum;
    call.save(to, row * rows.stride, values);
    call.fill_block(sums, row, sum);
    call.fill_block(maxima, row, maximum);
  }
}

void softmax_gradient(const Caller& caller, const Operand& to, const Operand& gradient,
                      const Operand& y, bool only_sums, Rows rows) {
  RowCall call(caller);
  for (int64_t row = 0; row < rows.count; ++row) {
    call.start_row();
    Reals values = call.load(gradient, row * rows.stride, rows.length);
    const Reals weights = call.load(y, row * rows.stride, rows.length);
    const double sum = std::inner_product(values.begin(), values.end(), weights.begin(), 0.0);
    for (int64_t i = 0; i < rows.length; ++i) values[i] = (values[i] - sum) * weights[i];
    only_sums ? call.fill_block(to, row, sum) : call.save(to, row * rows.stride, values);
  }
}

void running_sums(const Caller& caller, const Operand& to, const Operand& last_row,
                  const Operand& from, bool along_rows, Rows rows) {
  RowCall call(caller);
  Reals sums;
  for (int64_t row = 0; row < rows.count; ++row) {
    if (along_rows) call.start_row();
    const Reals values = call.load(from, row * rows.stride, rows.length);
    sums.resize(values.size());
    for (int64_t i = 0; i < rows.length; ++i) {
      sums[i] = values[i] + (!along_rows ? sums[i] : i > 0 ? sums[i - 1] : 0);
    }
    call.save(to, row * rows.stride, sums);
  }
  call.save(last_row, 0, sums);
}

void normalise(const Caller& caller, const Normalisation& norm, Rows rows) {
  RowCall call(caller);
  for (int64_t row = 0; row < rows.count; ++row) {
    call.start_row();
    Reals values = call.load(norm.x, row * rows.stride, rows.length);
    double mean = sum_of(values) / rows.length, variance = 0;
    if (norm.reads_moments) {
      mean = call.load(norm.means, row, 1)[0];
      variance = call.load(norm.variances, row, 1)[0];
    } else {
      for (const double value : values) variance += (value - mean) * (value - mean) / rows.length;
      call.save(norm.means, row, {mean});
      call.save(norm.variances, row, {variance});
    }
    const double scale = 1 / std::sqrt(variance + norm.epsilon);
    if (norm.stores_deviations) call.save(norm.reciprocal_deviations, row, {scale});

    const auto load_or = [&](const Operand& operand, double otherwise) {
      return is_wanted(operand) ? call.load(operand, 0, rows.length)
                                : Reals(rows.length, otherwise);
    };
    const Reals gamma = load_or(norm.gamma, 1), beta = load_or(norm.beta, 0);
    for (int64_t i = 0; i < rows.length; ++i) {
      values[i] = (values[i] - mean) * scale * gamma[i] + beta[i];
    }
    call.save(norm.to, row * rows.stride, values);
  }
}

void update_moments(const Caller& caller, const Moments& to, const Moments& from, const Operand& x,
                    int64_t length, float weight) {
  RowCall call(caller);
  const Reals values = call.load(x, 0, length);
  Reals means = call.load(from.means, 0, length), squares = call.load(from.squares, 0, length);
  for (int64_t i = 0; i < length; ++i) {
    const double deviation = values[i] - means[i];
    means[i] += deviation * weight;
    squares[i] += deviation * (values[i] - means[i]);
  }
  call.save(to.means, 0, means);
  call.save(to.squares, 0, squares);
}

void merge_moments(const Caller& caller, const Moments& to, const Moments& from,
                   const LaneCounts& lanes) {
  RowCall call(caller);
  const Reals means = call.load(from.means, 0, lanes.lanes);
  const Reals squares = call.load(from.squares, 0, lanes.lanes);
  Reals counts(lanes.lanes, lanes.in_tail);
  std::fill_n(counts.begin(), std::min(lanes.head, lanes.lanes), lanes.in_head);
  if (is_wanted(lanes.tensor)) counts = call.load(lanes.tensor, 0, lanes.lanes);

  const double total = sum_of(counts);
  const double mean = std::inner_product(means.begin(), means.end(), counts.begin(), 0.0) / total;
  double spread = sum_of(squares);
  for (int64_t i = 0; i < lanes.lanes; ++i) spread += counts[i] * std::pow(means[i] - mean, 2);
  call.save(to.means, 0, {mean});
  call.save(to.squares, 0, {spread / total});
}

}  // namespace softnpu
