// The latest curve or cake, and a waterfall of the curves before it, for a browser.
#pragma once

#include <deque>
#include <mutex>

#include "azint/files/files.hpp"

namespace beamcl::azint {

// One thread adds while another draws.
class RecentCurves {
 public:
  explicit RecentCurves(const Record& record);

  void add(Range rows, const Arrays& arrays);
  Panels panels() const;

 private:
  Panel::Axis radial_, second_;
  bool is_cake_;
  mutable std::mutex mutex_;
  // They end before the frame `end_`.
  std::deque<Array> curves_;
  std::size_t end_ = 0;
};

}  // namespace beamcl::azint
