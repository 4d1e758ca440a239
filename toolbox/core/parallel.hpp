// Host threads.
#pragma once

#include <chrono>
#include <functional>

#include "partition.hpp"

namespace beamcl {

// Runs work(0) on this thread and the rest on one thread each. Rethrows the first exception.
void run_threads(std::size_t count, const std::function<void(std::size_t)>& work);

// Spreads [0, count) over the cores.
void parallel_for(std::size_t count, const std::function<void(Range)>& work);

class Stopwatch {
 public:
  // Seconds since the start or the last lap.
  double lap() {
    const auto before = start_;
    start_ = std::chrono::steady_clock::now();
    return std::chrono::duration<double>(start_ - before).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace beamcl
