#pragma once

#include "base/partition.hpp"
#include "device/program.hpp"

namespace beamcl {

// Reductions of floats that stay on the device, and repeat bit for bit.
class Reducer {
 public:
  explicit Reducer(Device& device, std::size_t most_rows = 1);

  // results[slot] += the sum of the values
  void add_sum(const Buffer& values, Range range, const Buffer& results, std::size_t slot);
  // results[slot] = the largest value
  void find_max(const Buffer& values, Range range, const Buffer& results, std::size_t slot);

  // One result for each row of (rows, length).
  void sum_rows(const Buffer& values, std::size_t rows, std::size_t length, const Buffer& results);
  void find_row_maxima(const Buffer& values, std::size_t rows, std::size_t length,
                       const Buffer& results);
  // From results[slot] on, for any number of rows. A row takes one group.
  void sum_short_rows(const Buffer& values, std::size_t rows, std::size_t length,
                      const Buffer& results, std::size_t slot);

 private:
  void reduce(Kernel& kernel, const Buffer& values, Range range, const Buffer& results,
              std::size_t slot, bool accumulate, std::size_t rows = 1);

  std::size_t group_size_;
  Program program_;
  Kernel sum_;
  Kernel max_;
  Buffer partials_;
};

}  // namespace beamcl
