#pragma once

#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace beamcl {

// What a run has warned of so far, for its output and its report. Any thread may use it.
class Warnings {
 public:
  static constexpr std::size_t most_kept = 1000;

  void add(const std::string& text) {
    const std::lock_guard lock(mutex_);
    if (texts_.size() < most_kept) texts_.push_back(text);
  }
  std::vector<std::string> texts() const {
    const std::lock_guard lock(mutex_);
    return texts_;
  }

  std::vector<std::string> take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(texts_, {});
  }

 private:
  mutable std::mutex mutex_;
  std::vector<std::string> texts_;
};

}  // namespace beamcl
