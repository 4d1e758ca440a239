// Host threads.
#pragma once

#include <chrono>
#include <functional>

#include "base/partition.hpp"

namespace beamcl {

// Runs work(0) on this thread and the rest on one thread each. Rethrows the first exception.
void run_threads(std::size_t count, const std::function<void(std::size_t)>& work);

// The cores that this process may use.
std::size_t core_count();

// Runs work(0), work(1), ... on threads that wait between calls, each taking the next index when
// it is free. Callers take turns, and a call from inside runs alone. Rethrows the first exception.
void parallel_each(std::size_t count, const std::function<void(std::size_t)>& work);
// On this thread alone if another has the cores, so it is safe under any lock.
void parallel_each_without_waiting(std::size_t count, const std::function<void(std::size_t)>& work);

// Calls from inside `work` stay on this thread, and leave the cores to more urgent callers.
void run_on_one_core(const std::function<void()>& work);
// As parallel_each(), with one part of [0, count) for each core.
void parallel_for(std::size_t count, const std::function<void(Range)>& work);

// Likewise, in pieces of at most `limit`. A single piece wakes no thread.
void parallel_pieces(std::size_t count, std::size_t limit, const std::function<void(Range)>& work);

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
