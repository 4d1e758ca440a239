#include "parallel.hpp"

#include <algorithm>
#include <mutex>
#include <thread>

namespace beamcl {

void run_threads(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::mutex mutex;
  std::exception_ptr first_failure;
  const auto guarded = [&](std::size_t index) {
    try {
      work(index);
    } catch (...) {
      const std::lock_guard lock(mutex);
      if (!first_failure) first_failure = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> threads;
    for (std::size_t index = 1; index < count; ++index) threads.emplace_back(guarded, index);
    if (count > 0) guarded(0);
  }
  if (first_failure) std::rethrow_exception(first_failure);
}

void parallel_for(std::size_t count, const std::function<void(Range)>& work) {
  const std::size_t cores = std::max(1U, std::thread::hardware_concurrency());
  const std::size_t parts = std::min(count, cores);
  run_threads(parts, [&](std::size_t index) { work(even_part(count, parts, index)); });
}

}  // namespace beamcl
