// Consecutive groups of rows, read from the device once, so that they are known to be in bounds.
#pragma once

#include "opdev/matrix.h"

namespace cann {

// The sum of a column of int64 row counts, cut to [0, rows]; all rows without counts.
inline int64_t live_rows(const Matrix& counts, int64_t rows) {
  if (!counts) return rows;
  int64_t sum = 0;
  for (int64_t i = 0; i < counts.rows(); ++i) {
    if (__builtin_add_overflow(sum, counts.at<int64_t>(i), &sum)) return rows;
  }
  return sum < 0 ? 0 : sum < rows ? sum : rows;
}

class RowGroups {
 public:
  // From a column of int64 counts. A negative one is 0, and the groups are cut off at `rows`.
  // Without counts, all rows are one group.
  static RowGroups from_counts(const Matrix& counts, int64_t rows) {
    RowGroups groups(counts, rows);
    for (int64_t g = 0; g < counts.rows(); ++g) {
      const int64_t count = counts.at<int64_t>(g), start = groups.start(g), left = rows - start;
      groups.ends_[g] = start + (count < 0 ? 0 : count < left ? count : left);
    }
    return groups;
  }

  // From a column of int32 or int64 running totals, which must rise and stay within `rows`.
  static RowGroups from_ends(const Matrix& ends, int64_t rows, const char* name = "group_index") {
    RowGroups groups(ends, rows);
    groups.name_ = name;
    for (int64_t g = 0; g < ends.rows(); ++g) {
      const int64_t end = ends.dtype() == ACL_INT32 ? ends.at<int32_t>(g) : ends.at<int64_t>(g);
      require(groups.start(g) <= end && end <= rows, kInvalid, name, "[", g, "] is ", end,
              ", but as a running total of rows it must be from ", groups.start(g), " to ", rows);
      groups.ends_[g] = end;
    }
    return groups;
  }

  int64_t count() const { return count_; }
  int64_t start(int64_t group) const { return group == 0 ? 0 : ends_[group - 1]; }
  int64_t end(int64_t group) const { return ends_[group]; }
  int64_t covered_rows() const { return start(count_); }

  void require_to_cover(int64_t rows) const {
    require(covered_rows() == rows, kInvalid, name_, " ends at ", covered_rows(),
            ", but it must end at the number of rows, ", rows);
  }

  // The first group for which `holds`, which stays true from there on; count() if there is none.
  template <class F>
  int64_t first_where(F holds) const {
    int64_t low = 0, high = count_;
    while (low < high) {
      const int64_t middle = low + (high - low) / 2;
      holds(middle) ? high = middle : low = middle + 1;
    }
    return low;
  }
  int64_t group_of(int64_t row) const {
    return first_where([&](int64_t group) { return end(group) > row; });
  }

 private:
  RowGroups(const Matrix& list, int64_t rows) : count_(list ? list.rows() : 1), ends_(count_) {
    if (!list) ends_[0] = rows;
  }

  const char* name_ = "group_index";
  int64_t count_;
  Scratch<int64_t> ends_;
};

}  // namespace cann
